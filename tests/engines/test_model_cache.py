"""A public model's prepared form, which later starts read without transformers."""

import logging
import os
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from public_models import FAMILIES

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.runtime import kernels
from fairseq_mixlingual.runtime.prepared import Prepared

ROUTE = {"objective": "mt", "source_lang": "en", "target_lang": "zh", "raw": True, "max_len": 12}
TEXTS = ["Sales grew.", "The firm gave 71 computers to schools in Cairo."]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MIXLINGUAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(cache):
    return sorted(cache.glob("*.prepared"))


def start(model, **options):
    """Whether it was prepared, and what it writes."""
    device = "cpu" if options.get("precision") == "int8" else None
    summarizer = Summarizer.load(model, device, **options)
    found = summarizer.candidates(TEXTS, **ROUTE, beam=3, nbest=2)
    return isinstance(summarizer._model.engine.model, Prepared), found


@pytest.mark.parametrize(
    ("family", "precision"),
    [*((each, None) for each in FAMILIES), ("bart", "int8"), ("t5", "bf16")],
)
def test_the_cache_changes_no_output_and_no_score(public, cache, monkeypatch, family, precision):
    monkeypatch.setattr(kernels, "WORTH_PACKING", 0)
    first, second = (start(public(family), precision=precision) for _ in range(2))
    assert len(entries(cache)) == 1
    monkeypatch.setenv("MIXLINGUAL_CACHE_GB", "0")
    is_prepared, expected = start(public(family), precision=precision)
    assert not is_prepared and first == second == (True, expected)


def test_a_later_start_imports_no_transformers(public):
    program = f"""import sys
from fairseq_mixlingual import Summarizer
print(Summarizer.load({str(public("t5"))!r}).summarize({TEXTS}, **{ROUTE}))
assert "transformers" not in sys.modules"""
    expected = Summarizer.load(public("t5")).summarize(TEXTS, **ROUTE)
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{expected}\n"


def test_other_weights_of_the_same_size_and_date_are_prepared_again(public, cache, tmp_path):
    folder = shutil.copytree(public("t5"), tmp_path / "model")
    before, weights = start(folder), folder / "model.safetensors"
    dates, data = weights.stat(), weights.read_bytes()
    weights.write_bytes(data[:-40_000] + bytes(40_000))
    os.utime(weights, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert start(folder) != before and len(entries(cache)) == 2


@pytest.mark.parametrize("place", [0, 0.05, 0.3, 0.9, 1, "cut", "empty"])
def test_damage_is_noticed_and_mended(public, cache, caplog, place):
    expected = start(public("t5"))
    (entry,) = entries(cache)
    whole = entry.read_bytes()
    data = bytearray(whole[: len(whole) // 2] if place == "cut" else whole * (place != "empty"))
    if not isinstance(place, str):
        data[int(place * (len(data) - 1))] ^= 4
    entry.unlink()
    entry.write_bytes(data)
    with caplog.at_level(logging.WARNING):
        assert start(public("t5")) == expected
    assert "is damaged" in caplog.text and entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_done_without(public, cache, tmp_path, monkeypatch):
    cache.mkdir()
    with FileLock(cache / ".lock"):  # another command is writing
        is_prepared, expected = start(public("t5"))
    assert not is_prepared and not entries(cache)
    (tmp_path / "file").touch()
    monkeypatch.setenv("MIXLINGUAL_CACHE", str(tmp_path / "file/cache"))
    assert start(public("t5")) == (False, expected)


def test_the_model_that_was_used_longest_ago_makes_room(public, cache, tmp_path, monkeypatch):
    first, second, third = (shutil.copytree(public("t5"), tmp_path / name) for name in "abc")
    running = Summarizer.load(first)
    (oldest,) = entries(cache)
    assert oldest.stat().st_mode & 0o077 == cache.stat().st_mode & 0o077 == 0
    monkeypatch.setenv("MIXLINGUAL_CACHE_GB", str(2.5 * oldest.stat().st_size / 1e9))
    expected = Summarizer.load(second).summarize(TEXTS, **ROUTE)
    Summarizer.load(third)
    assert len(entries(cache)) == 2 and not oldest.exists()
    assert running.summarize(TEXTS, **ROUTE) == expected

    monkeypatch.setenv("MIXLINGUAL_CACHE_GB", "lots")
    with pytest.raises(InputError, match="MIXLINGUAL_CACHE_GB is 'lots'"):
        Summarizer.load(first)
