"""Texts that join a running search, and batches that do not fit in memory."""

import pytest
import torch

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.engines import memory, refilling
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.runtime import packed_decoder


@pytest.fixture(scope="module")
def texts(corpus):
    lines = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    return [line[: 20 + 7 * number] for number, line in enumerate(lines)]


@pytest.fixture
def starts(monkeypatch):
    """How many texts each search begins with."""
    sizes, original = [], Generator.start

    def start(self, src_tokens, *others):
        sizes.append(len(src_tokens))
        return original(self, src_tokens, *others)

    monkeypatch.setattr(Generator, "start", start)
    return sizes


@pytest.mark.parametrize("search", [{"beam": 3}, {"sampling": True, "nbest": 2}, {"max_words": 7}])
@pytest.mark.parametrize("family", ["own", "t5", "mbart50"])
def test_texts_that_join_later_get_their_own_outputs(
    finetuned, public, texts, monkeypatch, family, search
):
    summarizer = Summarizer.load(finetuned if family == "own" else public(family), "cpu")
    options = {"source_lang": "en", "objective": "cls", "raw": True, "max_len": 20, **search}
    expected = summarizer.summarize(texts, "zh", **options)

    shared, original = [], packed_decoder._run_step

    def run_step(decoders):
        shared.append([(each.target.steps, len(each.input)) for each in decoders])
        return original(decoders)

    monkeypatch.setattr(packed_decoder, "_run_step", run_step)
    monkeypatch.setattr(refilling, "WORTH_REFILLING", 0)
    assert summarizer.summarize(texts, "zh", **options, batch_size=7) == expected
    assert max(map(len, shared)) > 1
    assert max(sum(rows for _, rows in step) for step in shared) <= 7 * search.get("nbest", 1)
    if family == "own":  # the others are untrained, and never end before the limit
        assert any(len({steps for steps, _ in step}) > 1 for step in shared)


def test_little_free_memory_makes_smaller_batches(finetuned, texts, starts, monkeypatch):
    summarizer = Summarizer.load(finetuned)
    expected = summarizer.summarize(texts, raw=True)
    monkeypatch.setattr(memory, "free_bytes", lambda _: 8_000_000)
    assert summarizer.summarize(texts, raw=True) == expected
    assert starts[0] == sum(starts[1:]) == len(texts) and 1 < max(starts[1:]) < len(texts)


@pytest.mark.parametrize("on_gpu", [True, False])
def test_a_batch_that_does_not_fit_is_halved_once(finetuned, texts, starts, monkeypatch, on_gpu):
    summarizer = Summarizer.load(finetuned)
    expected, original = summarizer.summarize(texts, raw=True), packed_decoder.encode

    def encode(stack, tokens, mask):
        if len(tokens) > 6 and on_gpu:
            raise torch.OutOfMemoryError
        torch.empty(2**58 if len(tokens) > 6 else 0)
        return original(stack, tokens, mask)

    monkeypatch.setattr(packed_decoder, "encode", encode)
    starts.clear()
    assert (
        summarizer.summarize(texts, raw=True) == expected == summarizer.summarize(texts, raw=True)
    )
    assert starts == [20, 10, *[5] * 8]


@pytest.mark.parametrize(
    ("line", "folder", "limit", "used"),
    [
        ("0::/job/step", "job", "memory.max", "anon"),
        ("4:memory:/job/step", "memory/job", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_a_jobs_limit_counts_and_its_cached_files_do_not(
    tmp_path, monkeypatch, line, folder, limit, used
):
    (tmp_path / folder / "step").mkdir(parents=True)
    (tmp_path / "own").write_text(f"3:cpu:/\n{line}\n")
    for group, value in ((folder, 5000), (f"{folder}/step", "max")):
        (tmp_path / group / limit).write_text(f"{value}\n")
        (tmp_path / group / "memory.stat").write_text(f"file 3000\n{used} 1000\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    assert memory.free_bytes(torch.device("cpu")) == 4000


def test_a_cpus_batch_of_a_model_without_packed_layers_is_bounded_too(
    finetuned, texts, starts, monkeypatch
):
    expected = Summarizer.load(finetuned, "cpu").summarize(texts, raw=True)
    monkeypatch.setattr(refilling.RefillingSearch, "_shares_steps", False)
    monkeypatch.setattr(refilling, "WORTH_REFILLING", 0)
    monkeypatch.setattr(refilling, "LEAST_BYTES", 4_000_000)
    assert Summarizer.load(finetuned, "cpu").summarize(texts, raw=True) == expected
    assert starts[0] == sum(starts[1:]) == len(texts) and 1 < max(starts[1:]) < len(texts)
