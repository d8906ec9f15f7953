"""Trimming, and UniLM from the kin of BERT."""

import string

import pytest
import torch
from commands import mixlingual, train
from projects import Project
from public_models import load, transformers

from fairseq_mixlingual import InputError, LanguageModel, Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.exporting import transformers_export
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.importing.trimming import trim
from fairseq_mixlingual.models.padding import pad_sources
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

TESTED = "Pupils received computers at schools"  # with pieces that only the test set has


@pytest.fixture(scope="module")
def english(corpus, tmp_path_factory):
    """A project with a little English text, and that text."""
    project = Project(tmp_path_factory.mktemp("english"))
    sides = (corpus / f"synthetic.en-en.train.{side}" for side in ("source", "target"))
    rows = list(zip(*(path.read_text().splitlines()[:3] for path in sides), strict=True))
    splits = {"train": rows, "valid": [("A storm", "Storms")], "test": [(TESTED, "Flights")]}
    project.list(project.pairs("news", "summaries", ("en", "en"), **splits), languages=["en"])
    return project, [text for row in rows for text in row]


def pieces(vocabulary, text):
    return [vocabulary.symbols[index] for index in vocabulary.encode(text, "en")]


@pytest.mark.parametrize("family", ["flan-t5", "bart", "mbart50", "m2m100", "nllb", "marian"])
def test_a_trimmed_model_splits_and_scores_its_corpus_as_before(public, english, tmp_path, family):
    (project, texts), whole = english, open_checkpoint(public(family))
    trimmed = trim(whole, Manifest.load(project.manifest))
    old, new = whole.task.vocabulary, trimmed.task.vocabulary
    assert len(new) < len(old) - 100 and trimmed.parameters < whole.parameters
    assert [pieces(new, text) for text in texts] == [pieces(old, text) for text in texts]
    assert not set(pieces(old, TESTED)) <= set(new.symbols)
    unseen = "Zola vexed Kyiv"  # a new word is spelt out, as well as it ever could be
    assert new.decode(new.encode(unseen, "en")) == old.decode(old.encode(unseen, "en"))

    def logits(checkpoint):
        vocabulary, model = checkpoint.task.vocabulary, load_network(checkpoint)
        frame = framing_of(vocabulary)(Route("ms", "en", "en"))
        sources = [vocabulary.encode(text, "en")[:60] for text in texts]
        batch = pad_sources(sources, [frame] * len(texts), vocabulary.pad)
        states, _ = model.states(batch, torch.tensor([frame.prompt] * len(texts)))
        return torch.nn.functional.linear(states, model.embedding, model.output_bias)

    kept = [old.index(symbol) for symbol in new.symbols]
    torch.testing.assert_close(logits(trimmed), logits(whole)[:, kept])

    transformers_export.export_to_transformers(
        load_network(trimmed), trimmed.task, tmp_path / "out"
    )
    tokenizer, _ = load(tmp_path / "out")
    for text in texts:
        assert tokenizer(text)["input_ids"][-1] == new.eos
        assert (
            tokenizer(text, add_special_tokens=False)["input_ids"]
            == new.encode(text, "en").tolist()
        )


@pytest.fixture(scope="module")
def encoder(public, tmp_path_factory):
    def make(kind):
        folder = tmp_path_factory.mktemp(kind)
        if kind == "roberta":
            tokenizer = transformers.AutoTokenizer.from_pretrained(public("bart"))
        elif kind == "bert":
            letters = string.ascii_letters + string.digits + "销售额"
            tokens = [
                "[PAD]",
                "[UNK]",
                "[CLS]",
                "[SEP]",
                "[MASK]",
                ".",
                ",",
                *letters,
                "Lima",
                "Oslo",
            ]
            rows = enumerate([*tokens, *(f"##{letter}" for letter in letters)])
            tokenizer = transformers.BertTokenizer({t: n for n, t in rows}, do_lower_case=False)
        else:
            import json

            vocab = json.loads((public("mbart50") / "tokenizer.json").read_text())["model"]["vocab"]
            tokenizer = transformers.XLMRobertaTokenizer(vocab=list(map(tuple, vocab)))
        sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
        sizes |= {
            "vocab_size": len(tokenizer),
            "num_hidden_layers": 2,
            "max_position_embeddings": 514,
        }
        torch.manual_seed(0)
        if kind in ("bert", "minilm"):
            model = transformers.BertModel(transformers.BertConfig(**sizes))
        else:
            config = transformers.AutoConfig.for_model(
                kind, **sizes, type_vocab_size=1, layer_norm_eps=1e-5
            )
            model = transformers.AutoModelForMaskedLM.from_config(config)
        for weight in model.parameters():
            weight.data += 0.05 * torch.randn_like(weight)
        model.save_pretrained(folder, max_shard_size="200KB")
        tokenizer.save_pretrained(folder)
        return folder

    return make


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "minilm"])
def test_a_trimmed_encoder_has_the_states_of_transformers(encoder, english, tmp_path, kind):
    (project, texts), folder = english, encoder(kind)
    whole = open_checkpoint(folder, encoders=True)
    trimmed = trim(whole, Manifest.load(project.manifest))
    torch.save(trimmed.state, tmp_path / "trimmed.pt")
    assert trimmed.parameters < whole.parameters

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    theirs = transformers.AutoModel.from_pretrained(folder).eval()
    found = LanguageModel.load(tmp_path / "trimmed.pt").features(texts, "en")
    for text, states in zip(texts, found, strict=True):
        expected = theirs(**tokenizer(text, return_tensors="pt")).last_hidden_state[0]
        torch.testing.assert_close(states, expected, atol=1e-4, rtol=0)
    with pytest.raises(InputError, match="--bert"):
        Summarizer.load(folder)


def test_unilm_trains_from_xlm_r_imported_or_by_name(encoder, corpus, tmp_path):
    folder, manifest, data_bin = (
        encoder("xlm-roberta"),
        corpus / "corpora.yaml",
        tmp_path / "data-bin",
    )
    mixlingual("import", folder, tmp_path / "start.pt")
    mixlingual("prepare", manifest, data_bin, "--vocabulary", folder, "--workers", 1)
    flags = ["--objectives", "cls", "-s", "en", "-t", "zh", "--disable-validation", "--lr", 0]
    imported = ["--arch", "unilm_base", "--finetune-from-model", tmp_path / "start.pt"]
    train(data_bin, tmp_path / "a", *flags, *imported, task="unilm")
    train(data_bin, tmp_path / "b", *flags, "--bert", folder, task="unilm")

    first, second = (Checkpoint(tmp_path / f"{run}/checkpoint_last.pt") for run in "ab")
    assert first.shape == second.shape and first.shape.layer_norm_eps == 1e-5
    for name, weight in first.weights.items():  # XLM-R has no head for the next sentence
        assert name.startswith(("pooler", "next_sentence")) or weight.equal(second.weights[name])
    assert Summarizer.load(first.path).summarize(["Sales grew."], max_len=3) != [""]
