"""Time `mixlingual prepare` beside SentencePiece encoding followed by fairseq-preprocess.

Both get the same generated text, cores and vocabulary, which is learnt once, at the first size.
"first_update" is fairseq-train from its start until it has made one update and exited.
Memory is the peak over all of a command's processes, and is read from Linux's /proc.
"""

import argparse
import filecmp
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

import fairseq_mixlingual
from fairseq_mixlingual.preparation.workers import Workers, usable_cores
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

SHARES = {"en": 83 / 103, "zh": 20 / 103}  # the paper's monolingual sentences, in millions
WORDS, FREQUENT = 1 << 22, 10_000
TRAIN = (
    "--task mixlingual --objectives mlm,dae --arch mixlingual_tiny --criterion mixlingual_loss "
    "--optimizer radam --max-tokens 2000 --max-update 1 --no-save --disable-validation --cpu"
)


def zipf(rng: np.random.Generator, kinds: int, count: int) -> NDArray[np.int64]:
    """Ranks below `kinds`, each about as frequent as 1 / (rank + 2)."""
    return (2 * (kinds / 2 + 1) ** rng.random(count) - 2).astype(np.int64)


def lexicon(lang: str, rng: np.random.Generator) -> NDArray[np.void]:
    """Words by rank, padded with zero bytes. Frequent words are short, as in real text."""
    if lang == "zh":
        units = [chr(0x4E00 + code) for code in rng.permutation(20_000)[:6000]]
        lengths = 1 + np.digitize(np.arange(WORDS), [150, 20_000, 400_000])
    else:
        units = [a + b + c for c in ["", *"nrstldm"] for a in "tshrdlcmwfgpbvk" for b in "eaoiu"]
        units = [*units, *(unit.title() for unit in units[:300]), "é", "’s", "19", "20", "-", "("]
        lengths = 1 + np.digitize(np.arange(WORDS), [60, 1500, 60_000])
    spellings = np.array([unit.encode() for unit in units], "S4")
    words = np.zeros((WORDS, 5), "S4")  # four units, then what follows the word
    for place in range(4):
        words[:, place] = np.where(place < lengths, spellings[zipf(rng, len(units), WORDS)], b"")
    return words.view("V20").ravel()


def generate(path: Path, lang: str, lines: int, words: NDArray, rng: np.random.Generator) -> None:
    """Sentences of 22 words on average, in documents of 20. 18% of words are from a long tail."""
    space, comma, stop = (" ", ", ", ".") if lang == "en" else ("", "，", "。")
    with open(path, "wb") as file:
        for done in range(0, lines, 20_000):
            ends = np.cumsum(6 + rng.gamma(2, 8.25, min(20_000, lines - done)).astype(int)) - 1
            ranks = zipf(rng, FREQUENT, ends[-1] + 1)
            rare = np.flatnonzero(rng.random(len(ranks)) < 0.18)
            ranks[rare] = FREQUENT * (1 + rng.pareto(0.55, len(rare))) % WORDS
            text = words[ranks].view("S4").reshape(-1, 5)
            text[:, 4] = np.where(rng.random(len(ranks)) < 0.06, comma.encode(), space.encode())
            text[ends, 4] = f"{stop}\n".encode()
            text[ends[:-1][rng.random(len(ends) - 1) < 0.05], 4] = b".\n\n"
            file.write(text.tobytes().translate(None, b"\0"))


def write_corpora(folder: Path, lines: int, vocab_size: int) -> Path:
    corpora = []
    for seed, (lang, share) in enumerate(SHARES.items()):
        rng = np.random.default_rng(seed)  # so that every size has the same words
        words = lexicon(lang, rng)
        files = {"train": f"train.{lang}", "valid": f"valid.{lang}"}
        generate(folder / files["train"], lang, round(lines * share), words, rng)
        generate(folder / files["valid"], lang, 500, words, rng)
        corpora.append({"kind": "monolingual", "lang": lang, "name": "text", **files})
    manifest = {"languages": list(SHARES), "vocab_size": vocab_size, "corpora": corpora}
    (folder / "corpora.yaml").write_text(json.dumps(manifest))
    return folder / "corpora.yaml"


def session_megabytes(session: int) -> float:
    """Proportional set size, so a page that several of the processes share counts once."""
    kilobytes = 0
    for name in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            if os.getsid(int(name)) == session:
                rollup = Path(f"/proc/{name}/smaps_rollup").read_text()
                kilobytes += int(rollup.split("\nPss:")[1].split()[0])
    return kilobytes / 1024


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(*commands: list[object]) -> dict[str, float]:
    """Run commands one after another. Each is found beside this Python."""
    start, cpu, peak = time.perf_counter(), children_cpu_seconds(), 0.0
    for program, *arguments in commands:
        command = [str(part) for part in (Path(sys.executable).parent / str(program), *arguments)]
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
            try:
                while process.returncode is None:
                    peak = max(peak, session_megabytes(process.pid))
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.25)
            finally:
                process.kill()
            if process.returncode:
                log.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()[-3000:]}")
    return {
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(children_cpu_seconds() - cpu, 1),
        "peak_mb": round(peak),
    }


def _pieces(processor: SentencePieceProcessor, lines: list[str]) -> bytes:
    split = processor.encode([line[:-1] for line in lines], out_type=str, num_threads=1)
    return "".join(" ".join(pieces) + "\n" for pieces in split).encode()


def sentencepiece_encode(folder: Path) -> None:
    """The peer's first half: SentencePiece's batch call, in one process for each core."""
    model = Vocabulary.load(folder / "ours").segmenters[0].model
    with Workers(partial(_pieces, SentencePieceProcessor(model_proto=model)), None) as workers:
        for lang, split in product(SHARES, ("train", "valid")):
            with (
                open(folder / f"{split}.{lang}", encoding="utf-8") as text,
                open(folder / f"{split}.pieces.{lang}", "wb") as output,
            ):
                batches = iter(lambda: list(islice(text, 2000)), [])
                output.writelines(workers.map(zip(batches, strict=True)))


def time_ours(manifest: Path, vocabulary: Path) -> dict[str, Any]:
    """`vocabulary` is a data-bin that is prepared from this manifest unless it exists."""
    results, ours = {}, manifest.with_name("ours")
    if not vocabulary.exists():
        results["with_new_vocabulary"] = measure(["mixlingual", "prepare", manifest, vocabulary])
    ours.mkdir()
    shutil.copy(vocabulary / "vocabulary.json", ours)
    user_dir = Path(fairseq_mixlingual.__file__).parent
    return results | {
        "prepare": measure(["mixlingual", "prepare", manifest, ours]),
        "with_nothing_changed": measure(["mixlingual", "prepare", manifest, ours]),
        "first_update": measure(["fairseq-train", ours, "--user-dir", user_dir, *TRAIN.split()]),
        "data_bin_mb": megabytes(ours.rglob("*")),
    }


def time_peer(folder: Path, our_times: dict[str, float]) -> dict[str, Any]:
    ours, peer = folder / "ours", folder / "peer"
    encode = measure([sys.executable, __file__, "--peer-encode", folder])
    preprocess = [
        *("fairseq-preprocess", "--only-source", "--srcdict", ours / "dict.txt"),
        *("--trainpref", folder / "train.pieces", "--validpref", folder / "valid.pieces"),
        *("--destdir", peer, "--workers", usable_cores()),
    ]
    binarize = measure(*([*preprocess, "-s", lang] for lang in SHARES))
    return {
        "sentencepiece_encode": encode,
        "fairseq_preprocess": binarize,
        "speedup": {
            clock: round((encode[clock] + binarize[clock]) / our_times[clock], 1)
            for clock in ("seconds", "cpu_seconds")
        },
        "same_shards": all(
            filecmp.cmp(
                ours / f"monolingual/{lang}/text/train.source-target.source.{suffix}",
                peer / f"train.{lang}-None.{lang}.{suffix}",
                shallow=False,
            )
            for lang, suffix in product(SHARES, ("bin", "idx"))
        ),
    }


def megabytes(paths: Iterable[Path]) -> int:
    return round(sum(path.stat().st_size for path in paths) / 2**20)


def run(lines: int, vocab_size: int, vocabulary: Path, with_peer: bool) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:  # under $TMPDIR
        folder = Path(name)
        manifest = write_corpora(folder, lines, vocab_size)
        text = megabytes(folder.glob("train.*"))
        results: dict[str, Any] = {"lines": lines, "text_mb": text, "cores": usable_cores()}
        results |= time_ours(manifest, vocabulary)
        return results | time_peer(folder, results["prepare"]) if with_peer else results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = partial(parser.add_argument, type=int, metavar="N")
    add("--lines", nargs="+", default=[1_000_000, 10_000_000], help="default: %(default)s")
    add("--peer-up-to", help="leave the peer, the slow part, out above so many lines")
    add("--vocab-size", default=33_000, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each size")
    parser.add_argument("--peer-encode", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.peer_encode:
        sentencepiece_encode(args.peer_encode)
        return
    with tempfile.TemporaryDirectory() as name:
        for lines in args.lines:
            with_peer = args.peer_up_to is None or lines <= args.peer_up_to
            results = run(lines, args.vocab_size, Path(name, "data-bin"), with_peer)
            table = "".join(f"{key:24}{value}\n" for key, value in results.items())
            print(json.dumps(results) if args.json else table, flush=True)


if __name__ == "__main__":
    main()
