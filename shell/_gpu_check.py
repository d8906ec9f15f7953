"""The checks of gpu_check.sh. The commands run in this process, to load torch and CUDA once."""

import argparse
import importlib
import io
import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean

import torch

import fairseq_mixlingual
from fairseq_mixlingual import Summarizer, cli
from fairseq_mixlingual.files.fairseq_log import log_records
from fairseq_mixlingual.models.gpu import warn_of_unusable_gpu
from fairseq_mixlingual.models.transformers_library import import_transformers

ROOT = Path(__file__).parents[1]
GPUS = torch.cuda.device_count() if torch.cuda.is_available() else 0
FAMILIES = ("mixlingual", "unilm", "public")
TOLERANCES = {"float32": 0.01, "fp16": 0.05, "bf16": 0.05, "amp": 0.05}  # of a loss or a score
MAX_LEN = 12
SECONDS = 570  # in all; a benchmark gets what is left


class Skipped(Exception):
    """This machine or this model cannot run a check."""


def run(log: Path, program: str, *arguments: object, apart: bool = False) -> str:
    """Run a command, and return what it printed."""
    sys.argv = [program, *map(str, arguments)]
    command: Callable[[], object] = partial(cli.main, sys.argv[1:])
    if program != "mixlingual":
        command = importlib.import_module(program.replace("fairseq-", "fairseq_cli.")).cli_main
        sys.argv += ["--user-dir", str(Path(fairseq_mixlingual.__file__).parent)]
    with open(log, "w", encoding="utf-8") as file, redirect_stdout(file), redirect_stderr(file):
        form = "%(levelname)s | %(name)s | %(message)s"
        logging.basicConfig(stream=file, level=logging.INFO, format=form, force=True)
        status: object
        try:
            if apart:
                status = subprocess.run(sys.argv, stdout=file, stderr=file, timeout=120).returncode
            else:
                status = command()
        except SystemExit as ending:
            status = ending.code
        except Exception:
            status = 1
            traceback.print_exc()
    logging.basicConfig(level=logging.WARNING, force=True)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # training has taken it over
    output = log.read_text(encoding="utf-8")
    if status:
        raise RuntimeError(f"{program}: {output.strip().rpartition(chr(10))[2]}")
    return output


def save_tiny_t5(texts: Path, folder: Path) -> None:
    """With random weights, and a piece for each character and each English word."""
    transformers = import_transformers()
    text = "".join(path.read_text(encoding="utf-8") for path in sorted(texts.glob("*.train*")))
    words = {f"▁{word}" for word in re.findall("[A-Za-z]+", text)}
    pieces = sorted(words | set("".join(text.split())) | {"▁", *map(chr, range(33, 127))})
    pieces = ["<pad>", "</s>", "<unk>", *pieces, *(f"<extra_id_{n}>" for n in range(99, -1, -1))]
    transformers.T5Tokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(folder)
    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 128, "num_layers": 2, "num_heads": 4}
    config = transformers.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)
    torch.manual_seed(0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)


class Family:
    """Each check returns what it found, or raises an exception."""

    def __init__(self, name: str, texts: Path, updates: int) -> None:
        self.name, self.texts, self.updates = name, texts, updates
        self.task = "unilm" if name == "unilm" else "mixlingual"
        self.folder = texts.parent / name
        self.folder.mkdir()
        self.data_bin = self.folder / "data-bin"

    def command(self, name: str, *arguments: object, apart: bool = False) -> str:
        return run(self.folder / f"{name}.log", *arguments, apart=apart)  # type: ignore[arg-type]

    @cached_property
    def start(self) -> list[object]:
        """Prepares the data, and returns the flags that name the model."""
        prepare = ["mixlingual", "prepare", self.texts / "corpora.yaml", self.data_bin]
        if self.name != "public":
            self.command("prepare", *prepare, "--workers", 1)
            return ["--arch", f"{self.name}_tiny"]
        model = self.folder / "t5.pt"
        with redirect_stderr(io.StringIO()):
            save_tiny_t5(self.texts, self.folder / "t5")
        self.command("import", "mixlingual", "import", self.folder / "t5", model)
        self.command("prepare", *prepare, "--workers", 1, "--vocabulary", model)
        return ["--finetune-from-model", model]

    def train(self, name: str, updates: int, *more: object, apart: bool = False) -> float:
        """The mean loss of its last updates."""
        flags = f"""--task {self.task} --criterion {self.task}_loss --objectives cls -s en -t zh
            --optimizer radam --adam-betas 0.9,0.98 --lr 5e-3 --clip-norm 1 --dropout 0
            --batch-size 16 --max-update {updates} --disable-validation --no-epoch-checkpoints
            --fp16-init-scale 4 --distributed-world-size 1 --log-format json --log-interval 1"""
        arguments = [self.data_bin, *self.start, "--save-dir", self.folder / name, *flags.split()]
        log = self.command(f"{name}.{updates}", "fairseq-train", *arguments, *more, apart=apart)
        records = [each for tag, each in log_records(log.splitlines()) if tag == "train_inner"]
        if int(records[-1]["num_updates"]) != updates:
            raise RuntimeError(f"it stopped after {records[-1]['num_updates']} updates")
        return fmean(each["loss"] for each in records[-min(10, self.updates // 2) :])

    def generate(self, name: str, model: str, *more: str) -> list[tuple[float, str]]:
        flags = ["--task", self.task, "--path", self.checkpoint(model), "--max-len-b", MAX_LEN]
        log = self.command(f"{name}.generate", "fairseq-generate", self.data_bin, *flags, *more)
        return [(float(s), text) for s, text in re.findall(r"(?m)^D-\d+\t(.*?)\t(.*)$", log)]

    def checkpoint(self, name: str) -> Path:
        return self.folder / name / "checkpoint_last.pt"

    @cached_property
    def cpu_loss(self) -> float:
        return self.train("cpu", self.updates, "--cpu")

    def check_training(self, precision: str) -> str:
        flags = precision_flags(precision)
        self.train(precision, self.updates // 2, *flags)
        return compare(
            "loss", self.train(precision, self.updates, *flags), self.cpu_loss, precision
        )

    def check_decoding(self, precision: str) -> str:
        """fairseq-generate has no --amp, so that model is decoded in float32."""
        flags = [] if precision == "amp" else precision_flags(precision)
        ours = self.generate(precision, precision, *flags)
        theirs = self.generate(f"{precision}.cpu", precision, "--cpu")
        same = sum(one == other for (_, one), (_, other) in zip(ours, theirs, strict=True))
        means = [fmean(score for score, _ in found) for found in (ours, theirs)]
        return (
            f"{compare('score', means[0], means[1], precision)}; {same} of {len(ours)} texts equal"
        )

    def check_export(self, precision: str) -> str:
        precision_flags(precision)
        if self.name == "unilm":
            raise Skipped("a UniLM has no export")
        folder, checkpoint = self.folder / f"{precision}.export", self.checkpoint(precision)
        self.command(f"{precision}.export", "mixlingual", "export", checkpoint, folder)
        lines = (self.texts / "synthetic.en-zh.test.source").read_text("utf-8").splitlines()
        ours, theirs = (
            model.summarize(lines, beam=1, max_len=MAX_LEN, raw=True)
            for model in (Summarizer.load(folder), Summarizer.load(checkpoint, device="cpu"))
        )
        same = sum(map(str.__eq__, ours, theirs))
        found = f"{same} of {len(lines)} texts equal those of the checkpoint on the CPU"
        if same < 0.9 * len(lines):
            raise RuntimeError(found)
        return found

    def check_two_gpus(self) -> str:
        if GPUS < 2:
            raise Skipped("needs two GPUs")
        flags = "--distributed-world-size", 2, "--find-unused-parameters"
        loss = self.train("two", self.updates, *flags, apart=True)
        expected = self.train("cpu.two", self.updates, "--cpu", "--update-freq", 2)
        return compare("loss", loss, expected, "float32")


def precision_flags(precision: str) -> list[str]:
    if precision == "fp16" and not GPUS:
        raise Skipped("needs a GPU")
    if precision == "bf16" and GPUS and not torch.cuda.is_bf16_supported(including_emulation=False):
        raise Skipped("this GPU has no bfloat16")
    return [] if precision == "float32" else [f"--{precision}"]


def compare(what: str, value: float, expected: float, precision: str) -> str:
    found = f"{what} {value:.3f}, and {expected:.3f} in float32 on the CPU"
    if not abs(value - expected) <= TOLERANCES[precision] * max(1, abs(expected)):
        raise RuntimeError(found)
    return found


def benchmark(deadline: float, name: str, *flags: str) -> str:
    device = ["--device", "cuda"] if GPUS else ["--arch", "mixlingual_tiny"]
    command = [sys.executable, str(ROOT / f"benchmarks/{name}.py"), *device, *flags]
    try:
        seconds = max(1, deadline - time.monotonic())
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise Skipped(f"out of time; run benchmarks/{name}.py by itself") from None
    if done.returncode:
        raise RuntimeError(done.stderr.strip().rpartition("\n")[2])
    return f"\n{done.stdout}"


def report(name: str, check: Callable[[], str]) -> str:
    try:
        outcome, found = "passed", check()
    except Skipped as reason:
        outcome, found = "skipped", str(reason)
    except Exception as error:  # the other checks are still worth having
        outcome, found = "FAILED", str(error) or type(error).__name__
    print(f"{outcome:8} {name:38} {found}", flush=True)
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser("shell/gpu_check.sh")
    parser.add_argument("--families", type=lambda text: text.split(","), default=FAMILIES)
    parser.add_argument("--updates", type=int, default=60)
    parser.add_argument("--no-benchmarks", action="store_true")
    args, start = parser.parse_args(), time.monotonic()
    if args.updates < 2 or not set(args.families) <= set(FAMILIES):
        parser.error(f"give at least 2 --updates, and --families from {','.join(FAMILIES)}")
    warn_of_unusable_gpu()
    device = torch.cuda.get_device_name() if GPUS else "the CPU; every check of a GPU is skipped"
    print(f"torch {torch.__version__} on {device}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        if kept := os.environ.get("RUN"):
            os.makedirs(kept, exist_ok=True)
        texts = Path(tempfile.mkdtemp(dir=kept or scratch), "text")
        synthetic = [sys.executable, str(ROOT / "preprocess/synthetic.py"), str(texts)]
        sizes = ["--pairs", "500", "--test", "20"]
        subprocess.run([*synthetic, *sizes], check=True, capture_output=True)
        checks: dict[str, Callable[[], str]] = {}
        for name in dict.fromkeys(args.families):
            family = Family(name, texts, args.updates)
            for half in TOLERANCES:
                checks[f"{name} {half}: train and resume"] = partial(family.check_training, half)
                checks[f"{name} {half}: decode"] = partial(family.check_decoding, half)
                checks[f"{name} {half}: export"] = partial(family.check_export, half)
            checks[f"{name} on two GPUs"] = family.check_two_gpus
        if not args.no_benchmarks:
            for name in ("train", "decode"):
                checks[f"benchmarks/{name}.py"] = partial(benchmark, start + SECONDS, name)
        outcomes = [report(name, check) for name, check in checks.items()]

    counts = (f"{outcomes.count(each)} {each.lower()}" for each in ("passed", "skipped", "FAILED"))
    print(f"{', '.join(counts)}, in {time.monotonic() - start:.0f} seconds")
    sys.exit("FAILED" in outcomes)


if __name__ == "__main__":
    main()
