import json
import os
import shutil
import string

import pytest
import torch
from commands import mixlingual, train
from projects import Project
from stored_models import STORED

from fairseq_mixlingual import InputError, LanguageModel, Summarizer
from fairseq_mixlingual.importing.encoders import load_bert
from fairseq_mixlingual.importing.public_vocabulary import read_encoder_vocabulary
from fairseq_mixlingual.models.shape import UniLMShape
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.unilm import Mode
from fairseq_mixlingual.preparation.add_language import with_symbols_for
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

transformers = import_transformers()

LETTERS = string.ascii_letters + string.digits
TOKENS = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", *LETTERS]
TOKENS += [f"##{letter}" for letter in LETTERS]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    config = transformers.BertConfig(
        vocab_size=len(TOKENS), num_hidden_layers=3, max_position_embeddings=40, **sizes
    )
    torch.manual_seed(0)
    model = transformers.BertForPreTraining(config)
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(TOKENS))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    return str(folder)


def imported(name, shape):
    vocabulary = with_symbols_for(read_encoder_vocabulary(name), ["en"])
    model = UniLM(shape, len(vocabulary), vocabulary.pad).eval()
    load_bert(model, vocabulary, name)
    return model, vocabulary


@torch.no_grad()
def assert_matches_transformers(name, shape):
    ours, vocabulary = imported(name, shape)
    theirs = transformers.BertForPreTraining.from_pretrained(
        name, num_hidden_layers=shape.encoder_layers
    )
    first = [
        vocabulary.bos,
        *vocabulary.encode("Paris is in", "en"),
        vocabulary.mask,
        vocabulary.eos,
    ]
    row = [*first, *vocabulary.encode("It is big.", "en"), vocabulary.eos]
    tokens = torch.tensor([row, first + [vocabulary.pad] * (len(row) - len(first))])
    rows, real = (
        torch.from_numpy(vocabulary.rows_in(read_encoder_vocabulary(name))),
        tokens != vocabulary.pad,
    )
    segments = (torch.arange(len(row)) >= len(first)).long().expand(2, -1)
    expected = theirs.eval()(rows[tokens], real, segments, output_hidden_states=True)

    per_row = (torch.full((2,), int(n)) for n in (Mode.BIDIRECTIONAL, len(first), vocabulary.pad))
    states, packing = ours.states(tokens, *per_row)
    logits = ours.before_output(states) @ ours.embedding.T + ours.output_bias

    masked, close = tokens == vocabulary.mask, {"atol": 1e-4, "rtol": 0}
    torch.testing.assert_close(states, expected.hidden_states[-1][real], **close)
    torch.testing.assert_close(
        logits[masked[real]][:, rows >= 0],
        expected.prediction_logits[masked][:, rows[rows >= 0]],
        **close,
    )
    verdicts = ours.next_sentence_logits(states[packing.positions == 0])
    torch.testing.assert_close(verdicts, expected.seq_relationship_logits, **close)


@pytest.mark.parametrize("layers", [3, 2])
def test_an_imported_bert_matches_transformers(bert, layers):
    assert_matches_transformers(bert, UniLMShape(layers, 64, 128, 4, 40))


@pytest.mark.skipif(
    not os.environ.get("MIXLINGUAL_DOWNLOAD"), reason="MIXLINGUAL_DOWNLOAD=1 runs it"
)
def test_bert_base_cased_matches_transformers():
    assert_matches_transformers("google-bert/bert-base-cased", UniLMShape(12, 768, 3072, 12, 512))


def test_new_segments_copy_berts_and_positions_are_tiled(bert):
    model, _ = imported(bert, UniLMShape(1, 64, 128, 4, 100))
    segments, positions = model.embed_segments.weight, model.embed_positions.weight
    assert torch.equal(segments[2:], segments[[0, 0, 0, 1]])
    assert not torch.equal(segments[0], segments[1])
    assert torch.equal(positions[40:], positions[:60])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "electra"}, "not shaped like BERT: its model_type is electra"),
        ({"hidden_act": "relu"}, "not shaped like BERT"),
        ({"num_attention_heads": 8}, "add --encoder-attention-heads 8"),
        ({"num_hidden_layers": 1}, "add --encoder-layers 1"),
    ],
)
def test_another_kind_of_model_is_refused(bert, tmp_path, change, message):
    config = shutil.copytree(bert, tmp_path / "other") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        imported(str(config.parent), UniLMShape(2, 64, 128, 4, 40))


def test_data_with_another_vocabulary_is_refused(bert, data_bin, tmp_path):
    result = train(
        data_bin, tmp_path, "--objectives", "ms", "--bert", bert, task="unilm", check=False
    )
    assert "the data does not have the vocabulary of" in result.error


def test_a_stored_data_bin_still_starts_from_its_bert_and_can_be_prepared_again(bert, tmp_path):
    stored = Vocabulary.load(STORED / "format1/bert-bin")
    tokens, folder = stored.wordpieces.bert["tokens"], tmp_path / "bert"
    config = transformers.BertConfig.from_pretrained(bert, vocab_size=len(tokens))
    (theirs := transformers.BertForPreTraining(config)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens))
    model = UniLM(UniLMShape(2, 64, 128, 4, 40), len(stored), stored.pad)
    load_bert(model, stored, str(folder))
    for symbol, token in (("</s>", "[SEP]"), ("##ing", "##ing")):
        row = theirs.get_input_embeddings().weight[tokens.index(token)]
        assert model.embedding[stored.index(symbol)].equal(row)

    project = Project(tmp_path)
    shutil.copytree(STORED / "format1/bert-bin", project.data_bin)
    corpus = project.pairs("more", "summaries", ("en", "en"), test=[("the school", "school")])
    project.prepare(corpus, vocabulary="bert", languages=["en"])
    assert project.vocabulary.hash == stored.hash


def test_a_checkpoint_from_bert_needs_the_bert_no_longer(bert, corpus, tmp_path):
    copy, text = shutil.copytree(bert, tmp_path / "bert"), corpus / "synthetic.en-en.valid"
    entry = {
        "kind": "summaries",
        "langs": ["en", "en"],
        "train": [f"{text}.source", f"{text}.target"],
    }
    manifest = {"languages": ["en"], "vocabulary": "bert", "corpora": [entry]}
    (tmp_path / "corpora.yaml").write_text(json.dumps(manifest))
    mixlingual("prepare", tmp_path / "corpora.yaml", tmp_path / "bin", "--workers", 1)
    train(
        tmp_path / "bin",
        tmp_path,
        "--objectives",
        "ms",
        "--bert",
        copy,
        "--lr",
        1e-30,
        task="unilm",
    )
    shutil.rmtree(copy)
    checkpoint = tmp_path / "checkpoint_last.pt"

    _, features = LanguageModel.load(checkpoint).features(["a longer text", "a b"], "en")
    ids = torch.tensor([[TOKENS.index(token) for token in ("[CLS]", "a", "b", "[SEP]")]])
    expected = transformers.BertModel.from_pretrained(bert, num_hidden_layers=2)(ids)[0][0]
    torch.testing.assert_close(features, expected, atol=1e-4, rtol=0)
    (summary,) = Summarizer.load(checkpoint).summarize(["Sales grew."], max_len=8, raw=True)
    assert summary
    assert "##" not in summary and "[" not in summary
