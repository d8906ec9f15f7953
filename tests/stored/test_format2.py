"""Files of format 2, from a tiny BART with added sentinels. Never regenerate them."""

import json
from pathlib import Path

import pytest

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.databin.integrity import verify

STORED = Path(__file__).parent / "format2"


@pytest.mark.parametrize("model", ["pretrained.pt", "transformers"])
def test_a_stored_model_gives_its_old_summaries(model):
    then = json.loads((STORED / "summaries.json").read_text())
    assert Summarizer.load(STORED / model).summarize(list(then), raw=True) == list(then.values())


def test_a_stored_data_bin_fits_its_checkpoint():
    data = DataBin.open(STORED / "data-bin")
    assert data.vocabulary.hash == Checkpoint(STORED / "pretrained.pt").task.vocabulary.hash
    (corpus,) = data.corpora
    verify(corpus, "train", data.vocabulary)
    assert data.vocabulary.decode(corpus.open("train")[1][0]) in ("Sales", "Buses", "Rivals")
