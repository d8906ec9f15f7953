"""Measure the evidence and the check on public data.

    evidence.py qags QAGS/data [--translator MODEL]   # github.com/W4ngatang/qags
    evidence.py ntrex NTREX                           # github.com/MicrosoftTranslator/NTREX
    evidence.py changes NTREX

`qags` compares the check with the majority of three people, and with bigram overlap. `ntrex` asks
whether a translated sentence finds its original first. `changes` gives a sentence another number or
name, and asks whether the check notices.
"""

import argparse
import json
import random
import re
import time
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.evidence.evidence import Evidence
from fairseq_mixlingual.evidence.examining import Examiner
from fairseq_mixlingual.evidence.sources import SourceText
from fairseq_mixlingual.evidence.tracing import Claim
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.text.words import split_words

FILES = {"en": "src.eng", "de": "ref.deu", "zh": "ref.zho-CN"}
CHANGEABLE = {"number": r"\b\d{2,4}\b(?![.,]\d)", "name": r"(?<= )[A-Z][a-z]{3,}\b"}


def examined(examiner: Examiner, pairs: Sequence[tuple[str, str]], lang: str) -> list[Evidence]:
    """Each English text with one sentence in `lang`."""
    found = []
    for text, group in groupby(pairs, key=lambda pair: pair[0]):
        claims = [Claim(sentence, lang) for _, sentence in group]
        found += examiner([(SourceText(text, "en"), claims)])[0]
    return found


def accuracies(said: Sequence[bool], true: Sequence[bool]) -> tuple[float, float]:
    """On the supported sentences, and on the others."""
    pairs = list(zip(said, true, strict=True))
    return 100 * fmean(a for a, b in pairs if b), 100 * fmean(not a for a, b in pairs if not b)


def bigram_overlap(text: str, sentence: str) -> float:
    known, own = set(pairwise(split_words(text, "en"))), list(pairwise(split_words(sentence, "en")))
    return sum(each in known for each in own) / max(len(own), 1)


def translated(sentences: list[str], translator: str) -> list[str]:
    """One that is withheld is empty, and so counts as unsupported."""
    model = Summarizer.load(translator, precision="bf16")
    return [each.text for each in model.details(sentences, "de", objective="mt", beam=1)]


def qags(args: argparse.Namespace) -> None:
    examiner, lang = Examiner(True, args.checker, args.encoder), "de" if args.translator else "en"
    for half in ("cnndm", "xsum"):
        records = map(json.loads, read_lines(args.folder / f"mturk_{half}.jsonl"))
        rows = [(each["article"], one) for each in records for one in each["summary_sentences"]]
        true = [sum(vote["response"] == "yes" for vote in one["responses"]) > 1 for _, one in rows]
        texts, sentences = [text for text, _ in rows], [one["sentence"] for _, one in rows]
        if args.translator:
            sentences = translated(sentences, args.translator)
        pairs, start = list(zip(texts, sentences, strict=True)), time.perf_counter()
        said = [bool(each.supported) for each in examined(examiner, pairs, lang)]
        seconds, (passed, caught) = time.perf_counter() - start, accuracies(said, true)
        overlaps = [bigram_overlap(*pair) for pair in pairs]
        best = max(
            fmean(accuracies([each >= least for each in overlaps], true)) for least in overlaps
        )
        print(
            f"{half}, {len(pairs)} in {lang}: balanced accuracy {(passed + caught) / 2:.1f} "
            f"(passes {passed:.1f}% of the supported, catches {caught:.1f}% of the others), "
            f"{seconds / len(pairs):.2f} s each; bigram overlap at its best threshold {best:.1f}",
            flush=True,
        )


def documents(folder: Path, lang: str) -> Iterator[list[tuple[str, str]]]:
    """Each one's English sentences, with those in `lang`."""
    paths = [folder / f"NTREX-128/newstest2019-{FILES[each]}.txt" for each in ("en", lang)]
    rows = zip(*map(read_lines, [folder / "DOCUMENT_IDS.tsv", *paths]), strict=True)
    for _, group in groupby(rows, key=lambda row: row[0]):
        yield [(english.strip(), other) for _, english, other in group]


def ntrex(args: argparse.Namespace) -> None:
    examiner = Examiner(False, encoder=args.encoder)
    for lang in ("de", "zh"):
        right = []
        for pairs in documents(args.folder, lang):
            text = "\n\n".join(english for english, _ in pairs)
            found = examined(examiner, [(text, other) for _, other in pairs], lang)
            for (english, _), evidence in zip(pairs, found, strict=True):
                right.append(bool(evidence.sources) and evidence.sources[0].text in english)
        print(
            f"{lang}: {100 * fmean(right):.1f}% of {len(right):,} find their source first",
            flush=True,
        )


def changes(args: argparse.Namespace) -> None:
    examiner, rng = Examiner(True, args.checker, args.encoder), random.Random(0)
    for lang in ("en", "de"):
        for kind, pattern in CHANGEABLE.items():
            cases = list(changed(list(documents(args.folder, lang)), pattern, rng))
            cases = rng.sample(cases, min(args.cases, len(cases)))
            pairs = [(text, each) for text, *sentences in cases for each in sentences]
            said = [bool(each.supported) for each in examined(examiner, pairs, lang)]
            passed, caught = accuracies(said, [True, False] * len(cases))
            print(
                f"{lang}, {len(cases)} {kind}s: {caught:.0f}% caught, "
                f"{passed:.0f}% of the originals passed",
                flush=True,
            )


def changed(
    corpus: list[list[tuple[str, str]]], pattern: str, rng: random.Random
) -> Iterator[tuple[str, str, str]]:
    """A text, a sentence, and its changed form. Half of the new words are from the same text."""
    small = {
        word for pairs in corpus for english, _ in pairs for word in re.findall("[a-z]+", english)
    }

    def shared(english: str, other: str) -> list[str]:
        return [w for w in re.findall(pattern, other) if w in english and w.lower() not in small]

    everywhere = [word for pairs in corpus for pair in pairs for word in shared(*pair)]
    for pairs in corpus:
        text, near = (
            "\n\n".join(english for english, _ in pairs),
            [w for p in pairs for w in shared(*p)],
        )
        for english, other in pairs:
            pool = [word for word in rng.choice([near, everywhere]) if word not in other]
            if pool and (words := shared(english, other)):
                yield text, other, re.sub(rf"\b{rng.choice(words)}\b", rng.choice(pool), other)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["qags", "ntrex", "changes"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--checker")
    parser.add_argument("--encoder")
    parser.add_argument("--translator", help="translates QAGS's summaries into German")
    parser.add_argument("--cases", type=int, default=100, help="of each kind of change")
    args = parser.parse_args()
    {"qags": qags, "ntrex": ntrex, "changes": changes}[args.measure](args)


if __name__ == "__main__":
    main()
