"""Time a whole job of public models beside transformers and CTranslate2, start-up included.

Every system has the same articles, search and threads, in a new process. The peers try each of
their settings, and their best counts. It also times fine-tuning beside Seq2SeqTrainer. Needs the
`pretrained` and `export` extras, and accelerate. The headline ratios are those of the last model.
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
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import _peers
from _faults import read_stories
from _paper_size import setting, show

import fairseq_mixlingual
from fairseq_mixlingual import score
from fairseq_mixlingual.files.fairseq_log import log_records
from fairseq_mixlingual.files.records import RecordFile

HERE = Path(__file__).parent
MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "google-t5/t5-small", "facebook/bart-large-cnn"]
BATCH, UPDATES, LENGTHS = 8, 17, [128, 32]  # of fine-tuning; every pair is cut to these lengths
CORPUS = {"name": "a", "kind": "summaries", "langs": ["en", "en"], "train": ["source", "target"]}


def read_articles(args: argparse.Namespace) -> tuple[list[str], list[str]]:
    """With their references, if there are any."""
    references: list[str] = []
    if args.sumcot:
        texts, references = read_stories(args.sumcot, args.articles)
    elif args.input:
        texts = [text for (text,) in RecordFile(args.input, fields=args.field).texts()]
    else:
        pages = "\n".join(path.read_text() for path in sorted((HERE.parent / "docs").rglob("*.md")))
        sections = re.sub(r"(?s:```.*?```)|(?m:^\|.*)|\]\(.*?\)|[`[]", "", pages).split("\n## ")
        texts = [each for each in sections if len(each.split()) >= LENGTHS[0]]
    return [" ".join(text.split()[: args.words]) for text in texts[: args.articles]], references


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


class Outcome(NamedTuple):
    seconds: float
    peak_mib: float
    outputs: list[str]
    job: _peers.Job


def do(job: _peers.Job) -> Outcome:
    (path := Path(job.folder, "job.json")).write_text(json.dumps(job))
    printed, seconds, peak = run(sys.executable, _peers.__file__, path)
    title = f"{job.model}, {job.system}, {len(job.texts)} texts, {job.workers} x {job.batch_size}"
    print(f"{title}: {seconds:.1f} s, {peak:.0f} MiB", file=sys.stderr)
    return Outcome(seconds, peak, json.loads(printed.splitlines()[-1]), job)


def settings_of(system: str, args: argparse.Namespace) -> list[tuple[int, int]]:
    """Batch sizes with numbers of workers. Ours has its defaults."""
    if system == "transformers":
        return [(size, 1) for size in args.batch_sizes]
    if system.startswith("ctranslate2"):
        workers = args.ctranslate2_workers or {1, args.threads if args.device == "cpu" else 1}
        return list(product(args.ctranslate2_batch_sizes or args.batch_sizes, sorted(workers)))
    return [(32, 1)]


def decoding(
    model: str, texts: list[str], references: list[str], folder: Path, args: argparse.Namespace
) -> dict[str, Any]:
    _peers.convert(model, folder)
    names = [name for name in args.systems if name != "int8" or args.device == "cpu"]
    alone = {
        name: _peers.Job(name, model, str(folder), args.device, 1, 1, texts[:1]) for name in names
    }
    very_first = {name: do(job) for name, job in alone.items()}  # ours fills its cache
    first = {name: min(do(job) for _ in range(args.starts)) for name, job in alone.items()}

    runs = {}
    for name, job in alone.items():
        tried = settings_of(name, args)
        runs[name] = [min(do(job._replace(texts=texts, batch_size=b, workers=w)) for b, w in tried)]
    for name in names * (args.repeats - 1):
        runs[name].append(do(runs[name][0].job))
    best = {name: each[0] for name, each in runs.items()}
    seconds = {name: median(each.seconds for each in own) for name, own in runs.items()}

    baseline, result = names[0], {}
    for name, outcome in best.items():
        result[name] = {
            "seconds": seconds[name],
            "peak_mib": outcome.peak_mib,
            "batch_size": outcome.job.batch_size,
            "workers": outcome.job.workers,
            f"equal_to_{baseline}": sum(map(str.__eq__, outcome.outputs, best[baseline].outputs)),
            "words": len(" ".join(outcome.outputs).split()) / len(texts),
            "rouge1": score(outcome.outputs, references, "en")["rouge1"]["f"]
            if references
            else None,
            "first_start_seconds": very_first[name].seconds,
            "first_summary_seconds": first[name].seconds,
            "first_summary_peak_mib": first[name].peak_mib,
        }
    if args.outputs:
        with open(args.outputs, "a", encoding="utf-8") as file:
            print(json.dumps({name: each.outputs for name, each in best.items()}), file=file)
    speedups = {name: seconds[baseline] / each for name, each in seconds.items()}
    return {**result, f"speedup_over_{baseline}": speedups}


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
    add("--models", nargs="*", default=MODELS)
    add("--systems", nargs="+", default=_peers.SYSTEMS, help="the first is the baseline")
    add("--fine-tune", default="google-t5/t5-small", help="the model to train, or '' for none")
    add("--sumcot", type=Path, help="SumCoT's cnndm_element_aware.json, which has references")
    add("--input", help="another file of articles (default: the prose of this project's manual)")
    add("--field", nargs=1, default=[], help="of a record")
    add("--articles", type=int, default=48, help="default: %(default)s")
    add("--words", type=int, help="kept of each article (default: all)")
    add("--batch-sizes", type=int, nargs="+", default=[2, 8], help="that the peers try")
    add("--ctranslate2-batch-sizes", type=int, nargs="+", help="if it is to try others")
    add("--ctranslate2-workers", type=int, nargs="+", help="default: one, and one for each thread")
    add("--starts", type=int, default=2, help="tries at the first summary (%(default)s)")
    add("--repeats", type=int, default=1, help="of the job (%(default)s)")
    add("--outputs", help="a JSON Lines file that gains each model's outputs")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--threads", type=int, default=2, help="for every system (%(default)s)")
    add("--json", action="store_true", help="print one JSON object")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(args.threads)

    (texts, references), result = read_articles(args), {"setting": setting(args)}
    headline = f"speedup_over_{args.systems[0]}"
    for model in args.models:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["MIXLINGUAL_CACHE"] = f"{folder}/cache"
            result[model] = decoding(model, texts, references, Path(folder), args)
        result[headline] = result[model][headline]
    if args.fine_tune:
        with tempfile.TemporaryDirectory() as folder:
            result["fine_tuning"] = fine_tuning(args.fine_tune, texts, Path(folder), args)
    show(result, args.json)


if __name__ == "__main__":
    main()
