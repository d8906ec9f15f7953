"""What the speed benchmarks share: made-up text in a vocabulary of the paper's size."""

import argparse
import json
import platform
import re
import time
from collections.abc import Callable
from importlib.metadata import packages_distributions, version
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import torch

from fairseq_mixlingual.vocabulary.symbols import FAIRSEQ_SPECIALS, control_symbols
from fairseq_mixlingual.vocabulary.wordpieces import SPECIALS

SYMBOLS = 33_000
LANGUAGES = ["en", "de"]
LIBRARIES = "torch", "fairseq", "ctranslate2", "transformers"


def write_words(folder: Path) -> list[str]:
    """Write a BERT's vocabulary in which each word is one piece, so that lengths are as drawn."""
    count = SYMBOLS - len(FAIRSEQ_SPECIALS) - len(control_symbols(len(LANGUAGES)))
    words = ["".join(letters) for letters in islice(product(ascii_lowercase, repeat=4), count)]
    (folder / "vocab.txt").write_text("".join(f"{word}\n" for word in [*SPECIALS, *words]))
    config = {"model_type": "bert", "vocab_size": len(SPECIALS) + len(words)}
    (folder / "config.json").write_text(json.dumps(config))
    return words


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arch", default="mixlingual_base", help="default: %(default)s")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=1, help="for every system (%(default)s)")
    parser.add_argument(
        "--cpu-time", action="store_true", help="count processor time, on a busy machine"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def timed(work: Callable[[], object], args: argparse.Namespace) -> float:
    clock = time.process_time if args.cpu_time else time.perf_counter
    wait = torch.cuda.synchronize if args.device == "cuda" else lambda: None
    wait()
    start = clock()
    work()
    wait()
    return clock() - start


def setting(args: argparse.Namespace) -> dict[str, Any]:
    """The flags, the hardware and the versions."""
    described = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    hardware = [*re.findall(r"model name\s*: (.*)", described), platform.machine()][0]
    if args.device == "cuda":
        hardware = torch.cuda.get_device_name()
    owners = packages_distributions()
    names = [name for each in LIBRARIES for name in owners.get(each, [])]
    flags = json.loads(
        json.dumps({k: v for k, v in vars(args).items() if k != "json"}, default=str)
    )
    vectors = " ".join(
        sorted(set(re.findall(r"\b(?:avx2|avx512f|avx\w+(?:vnni|bf16)|amx_\w+)\b", described)))
    )
    versions = {name: version(name) for name in names}
    return {**flags, "hardware": hardware, "instructions": vectors, "versions": versions}


def show(result: dict[str, Any], as_json: bool) -> None:
    rounded = json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.4g}"))
    if as_json:
        print(json.dumps(rounded))
        return
    for name, value in rounded.items():
        rows = value.items() if isinstance(value, dict) else ()
        print(f"{name}: {'' if rows else value}", *(f"  {k:26} {v}" for k, v in rows), sep="\n")
