import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from commands import mixlingual

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.engines.ctranslate2_engine import ExportedEngine
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.exporting.ctranslate2_export import export_to_ctranslate2
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.models.padding import pad_rows
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route

ROUTE = Route("cls", "en", "zh")


@pytest.fixture(scope="module")
def exported(tmp_path_factory, finetuned):
    folder = tmp_path_factory.mktemp("exports") / "new" / "model"
    mixlingual("export", finetuned, folder)
    return folder


@pytest.fixture(scope="module")
def articles(corpus):
    lines = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    return ["", *lines, "  ", "</s> <lang_1> 2"]


@pytest.fixture
def sources(finetuned, articles):
    return [Checkpoint(finetuned).task.vocabulary.encode(text, "en") for text in articles[1:9]]


def best_tokens(engine, sources, *search):
    return [best.tokens for best, *_ in engine.searcher(*search)(sources)]


def engine_of(model, task, folder):
    export_to_ctranslate2(model, task, folder / "model", "float32")
    return ExportedEngine(folder / "model", "cpu")


@pytest.mark.parametrize("search", [{}, {"beam": 1}, {"shortlist": True}, {"lenpen": 0}])
def test_an_export_writes_what_its_checkpoint_does(finetuned, exported, articles, search):
    ours, theirs = (
        Summarizer.load(p).summarize(articles, **search, raw=True) for p in (exported, finetuned)
    )
    assert ours[:-1] == theirs[:-1]
    assert ours[0] == ours[-2] == "" and all(ours[1:-2]) and ours[-1]


def test_int8_is_smaller_and_nearly_the_same(tmp_path, finetuned, exported, articles):
    folder = shutil.copytree(exported, tmp_path / "model")  # an earlier export is replaced
    mixlingual("export", finetuned, folder, "--precision", "int8")
    small, full = (
        Summarizer.load(path).summarize(articles, raw=True) for path in (folder, exported)
    )
    # Rounding may turn a near tie, such as the tiny model's between 79 and 97, but nothing else.
    found = Summarizer.load(finetuned).candidates(articles, nbest=2, raw=True)
    clear = [
        n for n, (best, *rest) in enumerate(found) if not rest or best.score > rest[0].score + 0.03
    ]
    assert len(clear) >= 12 and [small[n] for n in clear] == [full[n] for n in clear]
    assert (folder / "model.bin").stat().st_size < (exported / "model.bin").stat().st_size / 2
    assert list(tmp_path.iterdir()) == [folder]

    without_vnni = {**os.environ, "CT2_USE_MKL": "0", "ONEDNN_MAX_CPU_ISA": "AVX2"}
    command = [sys.executable, "-m", "fairseq_mixlingual", "summarize", folder, "--quiet", "--raw"]
    text = "".join(f"{articles[n]}\n" for n in clear)
    printed = subprocess.check_output(command, input=text, text=True, env=without_vnni)
    assert printed.splitlines() == [full[n] for n in clear]


def test_summarize_runs_an_export_without_torch(finetuned, exported, articles):
    program = """import sys
from fairseq_mixlingual.cli import main
sys.exit(main(sys.argv[1:]) or ", ".join({"torch", "fairseq"} & set(sys.modules)) or 0)"""
    command = [sys.executable, "-c", program, "summarize", exported, "--quiet"]
    printed = subprocess.check_output(command, input="\n".join(articles[:4]), text=True)
    assert printed.splitlines() == Summarizer.load(finetuned).summarize(articles[:4])


@pytest.mark.parametrize("pre_norm", [True, False])
def test_both_layer_orders_give_the_models_tokens(tmp_path, finetuned, sources, pre_norm):
    checkpoint = Checkpoint(finetuned)
    vocabulary = checkpoint.task.vocabulary
    shape = replace(checkpoint.shape, normalize_before=pre_norm, decoder_layers=3)
    torch.manual_seed(0)
    model = Transformer(shape, len(vocabulary), vocabulary.pad).eval()
    for name, weight in model.named_parameters():  # or a forgotten bias would not show
        weight.data += torch.randn_like(weight) * (0 if "embed" in name else 0.2)
    settings = SearchSettings().changed(beam=1, min_len=12, max_len=12, no_repeat_ngram_size=2)

    found = best_tokens(engine_of(model, checkpoint.task, tmp_path), sources, ROUTE, settings, None)
    generator = Generator([model], vocabulary, ROUTE, settings)
    expected = generator(pad_rows(sources, vocabulary.pad, after=[vocabulary.eos]))
    assert found == [best.tokens[:-1] for best, *_ in expected]
    assert len(set(map(tuple, found))) > 1


def test_lengths_count_only_text_and_ngrams_are_blocked(exported, sources):
    engine = ExportedEngine(exported, "cpu")

    def texts(**settings):
        found = best_tokens(engine, sources, ROUTE, SearchSettings().changed(**settings), None)
        return [[i for i in each if i != engine.task.vocabulary.eos] for each in found]

    assert {len(each) for each in texts(max_len=3)} == {3}
    assert {len(each) for each in texts(min_len=30, max_len=30)} == {30}
    shortest = min(map(len, texts(beam=1)))
    assert texts(beam=1, min_len=shortest) == texts(beam=1)
    assert min(map(len, texts(beam=1, min_len=shortest + 1))) > shortest
    assert all(len(set(each)) == len(each) for each in texts(min_len=30, no_repeat_ngram_size=1))
    with pytest.raises(InputError, match="at most 1024"):
        texts(max_len=1025, is_max_len_given=True)


@pytest.mark.parametrize("shortlist", [False, True])
def test_only_the_languages_own_text_is_written(tmp_path, grown, sources, shortlist):
    """The model is made to prefer control symbols, and the pieces that German brought."""
    checkpoint = Checkpoint(grown)
    model, task, vocabulary = load_network(checkpoint), checkpoint.task, checkpoint.task.vocabulary
    old = np.arange(len(vocabulary)) < vocabulary.output_size("zh")
    model.decoder.layer_norm.bias.data += 1
    model.embedding.data[torch.from_numpy(~vocabulary.is_text | ~old)] += 2
    engine, settings = (
        engine_of(model, task, tmp_path),
        SearchSettings().changed(min_len=5, max_len=5),
    )

    ids = task.shortlist("zh")[::2] if shortlist else None
    chinese = np.array(best_tokens(engine, sources, ROUTE, settings, ids))
    assert (vocabulary.is_text & old)[chinese].all()
    assert not shortlist or np.isin(chinese, ids).all()
    german = np.array(best_tokens(engine, sources, Route("cls", "en", "de"), settings, None))
    assert (vocabulary.is_text & ~old)[german].all()


def test_a_summary_is_more_than_a_space(exported, sources):
    engine = ExportedEngine(exported, "cpu")
    vocabulary = engine.task.vocabulary
    ids = np.array([vocabulary.eos, vocabulary.index("▁")])
    found = best_tokens(engine, sources, ROUTE, SearchSettings().changed(beam=1, max_len=4), ids)
    assert found == [[vocabulary.index("▁")] * 4] * len(sources)  # it was never allowed to end


def test_an_export_gives_candidates_and_refuses_other_controls_by_name(
    finetuned, exported, articles
):
    export, texts = Summarizer.load(exported), articles[1:4]
    expected = Summarizer.load(finetuned).candidates(texts, nbest=2, raw=True)
    for ours, theirs in zip(export.candidates(texts, nbest=2, raw=True), expected, strict=True):
        assert len(ours) == 2 and ours[0] == (
            theirs[0].text,
            pytest.approx(theirs[0].score, abs=0.01),
        )
    assert export.summarize([" ".join(articles) * 9], long="condense", raw=True)[0]
    refused = {
        "min_words": 2,
        "max_words": 5,
        "prefix": "红叶",
        "require": ["红叶"],
        "forbid": ["红叶"],
    }
    refused |= {
        "keep_language": True,
        "sampling": True,
        "temperature": 2,
        "glossary": {"Cairo": "开罗"},
    }
    for name, value in refused.items():
        with pytest.raises(InputError, match=f"cannot do `{name}`;"):
            export.summarize(texts, **{name: value}, raw=True)


def test_a_unilm_is_refused_by_name(tmp_path, unilm):
    assert (
        "cannot run this UniLM"
        in mixlingual("export", unilm, tmp_path / "model", check=False).error
    )
    assert not list(tmp_path.iterdir())


def test_a_folder_with_other_files_is_neither_replaced_nor_loaded(tmp_path, finetuned):
    (tmp_path / "config.json").write_text("mine")
    assert "name a new folder" in mixlingual("export", finetuned, tmp_path, check=False).error
    assert "not a folder from" in mixlingual("summarize", "--raw", tmp_path, check=False).error
    assert (tmp_path / "config.json").read_text() == "mine"


@pytest.mark.parametrize("name", ["model.bin", "config.json", "mixlingual.json"])
def test_a_damaged_export_is_refused(tmp_path, exported, name):
    path = shutil.copytree(exported, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:-9] + bytes(9))
    with pytest.raises(InputError, match="export the checkpoint again"):
        Summarizer.load(path.parent)


def test_a_later_format_and_a_missing_device_are_refused(tmp_path, exported):
    with pytest.raises(InputError, match="no device 'cuda:99'"):
        Summarizer.load(exported, "cuda:99")
    (tmp_path / "mixlingual.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="upgrade"):
        Summarizer.load(tmp_path)
