"""Time public models beside transformers' generate, CTranslate2 and Seq2SeqTrainer.

Every system has the same articles, search and threads. The first round tries each batch size, and
later rounds repeat each system's best, in turn. Needs the `pretrained` and `export` extras, and
accelerate. The headline ratios are those of the last model.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import _peers
import torch
from _paper_size import setting, show, timed

import fairseq_mixlingual
from fairseq_mixlingual.files.fairseq_log import log_records
from fairseq_mixlingual.files.records import RecordFile

HERE = Path(__file__).parent
BATCH, UPDATES, LENGTHS = 8, 17, [128, 32]  # of fine-tuning; every pair is cut to these lengths
CORPUS = {"name": "a", "kind": "summaries", "langs": ["en", "en"], "train": ["source", "target"]}


def read_articles(args: argparse.Namespace) -> list[str]:
    """The longest first, as a careful user would batch them."""
    if args.input:
        texts = [text for (text,) in RecordFile(args.input, fields=args.field).texts()]
    else:
        pages = (path.read_text() for path in sorted((HERE.parent / "docs").rglob("*.md")))
        texts = [re.sub(r"(?s:```.*?```)|(?m:^[|#].*)|\]\(.*?\)|[`[]", "", page) for page in pages]
    words = [text.split()[: args.words] for text in texts if len(text.split()) >= LENGTHS[0]]
    return sorted(map(" ".join, words[: args.articles]), key=len, reverse=True)


def run(*command: object) -> tuple[str, float, float]:
    """What a new process prints, its seconds, and its peak resident MiB."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as printed:
        process = subprocess.Popen(list(map(str, command)), stdout=printed)
        while process.poll() is None:  # a child's ru_maxrss would start at its parent's
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"error: {command[:2]} failed")
        printed.seek(0)
        return printed.read(), time.perf_counter() - start, peak / 1024


def decoding(
    model: str, texts: list[str], folder: Path, args: argparse.Namespace
) -> dict[str, Any]:
    _peers.convert(model, folder)
    names = [name for name in _peers.SYSTEMS if name != "int8" or args.device == "cpu"]
    first = {
        name: run(
            sys.executable,
            _peers.__file__,
            json.dumps([name, model, str(folder), args.device, texts[-1]]),
        )
        for name in names
    }
    systems = {name: _peers.load(name, model, folder, args.device) for name in names}
    outputs: dict[str, list[str]] = {}

    def measure(name: str, size: int) -> float:
        seconds = timed(lambda: outputs.update({name: systems[name](texts, size)}), args)
        print(f"{model}, {name}, batches of {size}: {seconds:.1f} s", file=sys.stderr)
        return seconds

    best, runs = {}, {}
    for name, summarize in systems.items():
        summarize([texts[-1][:50]], 1)  # warms up
        own = not name.startswith(("transformers", "ctranslate2"))  # ours has its default
        tried = {size: measure(name, size) for size in ([32] if own else args.batch_sizes)}
        best[name] = min(tried, key=tried.__getitem__)
        runs[name] = [tried[best[name]]]
    for name in names * (args.repeats - 1):
        runs[name].append(measure(name, best[name]))
    seconds = {name: median(each) for name, each in runs.items()}
    return {
        "batch_size": best,
        "runs": runs,
        "speedup_over_transformers": {n: seconds["transformers"] / s for n, s in seconds.items()},
        "outputs_equal_to_transformers": {
            name: sum(map(str.__eq__, each, outputs["transformers"]))
            for name, each in outputs.items()
        },
        "output_words": {name: len(" ".join(each).split()) for name, each in outputs.items()},
        "first_summary_seconds": {name: each[1] for name, each in first.items()},
        "first_summary_peak_mib": {name: each[2] for name, each in first.items()},
    }


def fine_tuning(
    model: str, texts: list[str], folder: Path, args: argparse.Namespace
) -> dict[str, Any]:
    """All weights, in float32 with the model's own dropout and clipping, each with fused Adam."""
    for name in ("source", "target"):
        lines = (f"{n} {text}\n" for n, text in enumerate(islice(cycle(texts), BATCH * UPDATES)))
        (folder / name).write_text("".join(lines))
    (folder / "corpora.yaml").write_text(json.dumps({"languages": ["en"], "corpora": [CORPUS]}))
    mixlingual = partial(run, sys.executable, "-m", "fairseq_mixlingual")
    mixlingual("import", model, folder / "start.pt")
    mixlingual(
        "prepare", folder / "corpora.yaml", folder / "bin", "--vocabulary", folder / "start.pt"
    )
    flags = f"""--task mixlingual --arch mixlingual_pretrained --criterion mixlingual_loss
        --objectives ms --optimizer radam --lr 5e-5 --clip-norm 1 --batch-size {BATCH}
        --max-source-positions {LENGTHS[0]} --max-target-positions {LENGTHS[1] + 1} --max-epoch 1
        --no-save --disable-validation --num-workers 0 --log-format json --log-interval 1"""
    ours = [sys.executable, "-m", "fairseq_cli.train", folder / "bin", *flags.split()]
    ours += ["--user-dir", Path(fairseq_mixlingual.__file__).parent, "--save-dir", folder / "run"]
    ours += ["--finetune-from-model", folder / "start.pt", *["--cpu"] * (args.device == "cpu")]
    theirs = json.dumps([model, str(folder), args.device, BATCH, LENGTHS])
    seconds: dict[str, list[float]] = {"Seq2SeqTrainer": [], "plugin": []}
    memory = {}
    for _ in range(args.repeats):
        printed, _, memory["Seq2SeqTrainer"] = run(sys.executable, HERE / "_trainer.py", theirs)
        seconds["Seq2SeqTrainer"] += json.loads(printed.splitlines()[-1])
        printed, _, memory["plugin"] = run(*ours)
        logs = [each for tag, each in log_records(printed.splitlines()) if tag == "train_inner"][1:]
        seconds["plugin"] += [log["wpb"] / log["wps"] for log in logs]
    medians = {name: median(each) for name, each in seconds.items()}
    speedup = medians["Seq2SeqTrainer"] / medians["plugin"]
    return {"model": model, "seconds_an_update": medians, "speedup": speedup, "peak_mib": memory}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--models", nargs="*", default=["google-t5/t5-small", "facebook/bart-large-cnn"])
    add("--fine-tune", default="google-t5/t5-small", help="the model to train, or '' for none")
    add("--input", help="a file of articles (default: the prose of this project's manual)")
    add("--field", nargs=1, default=[], help="of a record")
    add("--articles", type=int, default=4, help="default: %(default)s")
    add("--words", type=int, default=300, help="kept of each article (%(default)s)")
    add("--batch-sizes", type=int, nargs="+", default=[1, 2, 4], help="that the peers try")
    add("--repeats", type=int, default=2, help="default: %(default)s")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--threads", type=int, default=2, help="for every system (%(default)s)")
    add("--cpu-time", action="store_true", help="count decoding's processor time")
    add("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(args.threads)
    torch.set_num_threads(args.threads)

    texts, result = read_articles(args), {"setting": setting(args)}
    for model in args.models:
        with tempfile.TemporaryDirectory() as folder:
            result[model] = decoding(model, texts, Path(folder), args)
        result["speedup_over_transformers"] = result[model]["speedup_over_transformers"]
    if args.fine_tune:
        with tempfile.TemporaryDirectory() as folder:
            result["fine_tuning"] = fine_tuning(args.fine_tune, texts, Path(folder), args)
    show(result, args.json)


if __name__ == "__main__":
    main()
