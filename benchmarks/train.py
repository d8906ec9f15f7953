"""Time training beside stock fairseq's Transformer, label-smoothed loss and Adam.

Both run in fairseq's own trainer, with dropout 0.1, on the same batches of the five pre-training
objectives. Each has a process of its own, so that peak memory is its own, and they take turns.
The text is made up, with lengths like those of the paper's corpora. Needs the `unilm` extra.
"""

import argparse
import logging
import multiprocessing
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from _paper_size import LANGUAGES, add_shared_arguments, setting, show, timed, write_words

import fairseq_mixlingual
from fairseq_mixlingual.models.shape import ARCHITECTURES

# For each corpus: its kind, its languages, and the median tokens of each side.
CORPORA = {
    "sentences": ("monolingual", ["en"], [25]),
    "pairs": ("parallel", LANGUAGES, [30, 30]),
    "news": ("summaries", ["en", "en"], [700, 60]),
    "posts": ("summaries", ["de", "de"], [70, 12]),
}
LINES = {"sentences": 4000, "pairs": 4000, "news": 400, "posts": 3200}
SYSTEMS = ("stock", "ours")


def make_data_bin(folder: Path) -> Path:
    words, rng, entries = np.array(write_words(folder)), np.random.default_rng(0), []
    for name, (kind, langs, medians) in CORPORA.items():
        scales = rng.lognormal(0, 0.4, LINES[name])  # the sides of a pair are long together
        files = [f"{name}.{side}" for side in range(len(langs))]
        for file, tokens in zip(files, medians, strict=True):
            lengths = (tokens * scales * rng.lognormal(0, 0.15, len(scales))).astype(int) + 1
            lines = (" ".join(rng.choice(words, length)) + "\n" for length in lengths)
            (folder / file).write_text("".join(lines))
        sides = {"langs": langs, "train": files} if langs[1:] else {"lang": "en", "train": files[0]}
        entries.append({"name": name, "kind": kind, **sides})
    manifest = {"languages": LANGUAGES, "vocabulary": ".", "corpora": entries}
    (folder / "corpora.yaml").write_text(yaml.safe_dump(manifest))
    prepare = ["-m", "fairseq_mixlingual", "prepare", "corpora.yaml", "data-bin"]
    subprocess.run([sys.executable, *prepare], cwd=folder, check=True, stdout=sys.stderr)
    return folder / "data-bin"


def flags(system: str, args: argparse.Namespace) -> list[str]:
    shared = f"""--task mixlingual --objectives mlm,dae,ms,cmlm,mt --max-tokens {args.max_tokens}
        --label-smoothing 0.1 --dropout 0.1 --attention-dropout 0.1 --activation-dropout 0.1
        --lr 1e-4 --clip-norm 1 --num-workers 0 --distributed-world-size 1"""
    shared += " --cpu" * (args.device == "cpu") + f" --{args.half}" * bool(args.half)
    if system == "ours":
        return f"{shared} --arch {args.arch} --criterion mixlingual_loss --optimizer radam".split()
    stock = """--arch transformer --share-all-embeddings --optimizer adam
        --criterion label_smoothed_cross_entropy"""
    shape = ARCHITECTURES[args.arch]
    for side in ("encoder", "decoder"):
        stock += f" --{side}-normalize-before" * shape.normalize_before
        for size in ("layers", "embed_dim", "ffn_embed_dim", "attention_heads"):
            value = asdict(shape).get(f"{side}_{size}") or getattr(shape, f"encoder_{size}")
            stock += f" --{side}-{size.replace('_', '-')} {value}"
    return f"{shared} {stock}".split()


@cache
def start(*argv: str) -> tuple[Any, Any]:
    """The process's trainer, and its batches from the shortest examples to the longest."""
    from fairseq import options, tasks
    from fairseq.dataclass.utils import convert_namespace_to_omegaconf
    from fairseq.trainer import Trainer

    logging.disable(logging.WARNING)
    sys.argv[1:] = [*argv, "--user-dir", str(Path(fairseq_mixlingual.__file__).parent)]
    parser = options.get_training_parser()
    cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(parser))
    task = tasks.setup_task(cfg.task)
    # The base class's methods, since our task refuses a stock model.
    model = tasks.FairseqTask.build_model(task, cfg.model)
    trainer = Trainer(cfg, task, model, tasks.FairseqTask.build_criterion(task, cfg.criterion))
    return trainer, trainer.get_train_iterator(epoch=1)


def step(system: str, data_bin: Path, args: argparse.Namespace, place: float) -> dict[str, float]:
    """Train on the batch that is `place` (0 to 1) of the way from the shortest to the longest."""
    torch.set_num_threads(args.threads)
    trainer, epoch = start(str(data_bin), *flags(system, args))
    dataset, indices = epoch.dataset, epoch.frozen_batches[int(place * len(epoch))]
    batch: list[Any] = []
    loading = timed(lambda: batch.append(dataset.collater([dataset[i] for i in indices])), args)
    seconds = timed(lambda: trainer.train_step(batch, raise_oom=True), args)
    inputs = [batch[0]["net_input"][name] for name in ("src_tokens", "prev_output_tokens")]
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    resident *= 1 if sys.platform == "darwin" else 1024
    return {
        "seconds": seconds,
        "loading": loading,
        "tokens": sum(int((each != dataset.vocabulary.pad).sum()) for each in inputs),
        "cells": sum(each.numel() for each in inputs),
        "peak": torch.cuda.max_memory_allocated() if args.device == "cuda" else resident,
    }


def measure(data_bin: Path, args: argparse.Namespace) -> dict[str, Any]:
    runs: dict[str, list[dict[str, float]]] = {system: [] for system in SYSTEMS}
    places = [(number + 0.5) / args.batches for number in range(args.batches)]
    warm_up = places * 2 if args.device == "cuda" else places[-1:]
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in SYSTEMS}
        for place in [*warm_up, *places]:
            for name, worker in workers.items():
                runs[name].append(last := worker.submit(step, name, data_bin, args, place).result())
                print(f"{name}: {last['tokens']} tokens, {last['seconds']:.2f} s", file=sys.stderr)

    def total(system: str, key: str) -> float:
        return sum(run[key] for run in runs[system][len(warm_up) :])

    speeds = {name: total(name, "tokens") / total(name, "seconds") for name in SYSTEMS}
    peaks = {name: runs[name][-1]["peak"] / 2**20 for name in SYSTEMS}
    return {
        "setting": setting(args),
        "tokens_per_second": speeds,
        "speedup_over_stock": speeds["ours"] / speeds["stock"],
        "peak_memory_mib": peaks,
        "memory_saved_percent": 100 * (1 - peaks["ours"] / peaks["stock"]),
        "noising_and_batching_percent": 100 * total("ours", "loading") / total("ours", "seconds"),
        "padding_percent": 100 * (1 - total("ours", "tokens") / total("ours", "cells")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_shared_arguments(parser)
    parser.add_argument("--max-tokens", type=int, default=2048, help="default: %(default)s")
    parser.add_argument("--batches", type=int, default=4, help="spread evenly over the lengths")
    parser.add_argument("--half", choices=("fp16", "bf16"), help="default: float32")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        show(measure(make_data_bin(Path(folder)), args), args.json)


if __name__ == "__main__":
    main()
