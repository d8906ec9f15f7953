"""arXiv titles, abstracts and TL;DRs in English and Chinese, as a corpus for every objective.

    git clone https://github.com/qhduan/cn-chat-arxiv
    python preprocess/arxiv.py cn-chat-arxiv/papers runs/arxiv/text

The task is to write a paper's title from its TL;DR in the other language. A paper belongs to one
part only (test, valid, fine-tuning or pre-training), since its title pair gives the answer away.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from _common import CorpusFolder, argument_parser, corpus_folder, report, run
from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.text.scripts import fits_language
from fairseq_mixlingual.text.sentences import split_sentences

LANGS = ("en", "zh")
KEYS = {  # for each field of Paper, the key of each language
    "title": ("title", "translated_title"),
    "tldr": ("en_tdlr", "tldr"),  # spelt so
    "abstract": ("abstract", "translated_abstract"),
}
FEED_NOTES = re.compile(r"\.? ?\(arXiv:[^()]*\)$|^arXiv:\S+ Announce Type: \S+ (Abstract: )?")
WHOLE_SENTENCE = re.compile(r"(?<!\.\.)[.!?。！？][\"”)）]?$")


class Paper(NamedTuple):
    """Each field maps a language to its text. Missing and wrong-language texts are left out."""

    title: dict[str, str]
    tldr: dict[str, str]
    abstract: dict[str, str]


def read_paper(path: Path) -> Paper:
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not JSON ({error}); restore or remove the file") from None
    if not isinstance(record, dict):
        raise InputError(f"{path}: not a paper's record; name the clone's `papers` folder")
    paper = Paper({}, {}, {})
    for field, keys in KEYS.items():
        for lang, key in zip(LANGS, keys, strict=True):
            if isinstance(text := record.get(key), str):
                text = FEED_NOTES.sub("", " ".join(text.split()))
                if fits_language(text[:200], lang):
                    getattr(paper, field)[lang] = text
    return paper


def read_papers(folder: Path) -> list[Paper]:
    """In the order of a hash of their ids. Of several with one title, the first is kept."""
    paths = sorted(
        folder.rglob("*.json"), key=lambda p: (hashlib.sha256(p.stem.encode()).digest(), p)
    )
    if not paths:
        raise InputError(f"{folder} holds no .json files; name the clone's `papers` folder")
    papers, seen = [], set[str]()
    for path in tqdm(paths, "reading", unit=" papers", disable=None):
        paper = read_paper(path)
        keys = {path.stem, *(re.sub(r"\W", "", title.lower()) for title in paper.title.values())}
        if len(paper.title) == len(LANGS) and not keys & seen:
            papers.append(paper)
        seen |= keys
    report(f"kept {len(papers):,} of {len(paths):,} papers; the rest repeat, or lack a title")
    return papers


def divide(papers: list[Paper], sizes: dict[str, int]) -> dict[str, list[Paper]]:
    """The named parts get papers with both TL;DRs, so that both directions have the same ones."""
    complete = [paper for paper in papers if len(paper.tldr) == len(LANGS)]
    if len(complete) <= sum(sizes.values()):
        raise InputError(
            f"only {len(complete):,} papers have both TL;DRs; lower --test, --valid and --finetune"
        )
    parts = {}
    for name, size in sizes.items():
        parts[name], complete = complete[:size], complete[size:]
    return {**parts, "pretrain": complete + [p for p in papers if len(p.tldr) < len(LANGS)]}


def sentences(papers: list[Paper], lang: str) -> Iterator[tuple[str]]:
    """Each abstract's sentences, then a blank line. Many abstracts are cut in mid-sentence."""
    for paper in papers:
        found = split_sentences(paper.abstract.get(lang, ""), lang)
        if whole := [sentence for sentence in found if WHOLE_SENTENCE.search(sentence)]:
            yield from ((line,) for line in [*whole, ""])


def write(folder: CorpusFolder, parts: dict[str, list[Paper]]) -> None:
    pretraining = {"train": parts["pretrain"], "valid": parts["valid"]}
    for lang in LANGS:
        files = {
            split: folder.write([f"abstracts.{lang}.{split}"], sentences(papers, lang))[0]
            for split, papers in pretraining.items()
        }
        folder.add(name="abstracts", kind="monolingual", lang=lang, **files)

    def add(
        name: str, kind: str, sides: list[tuple[str, str]], splits: dict[str, list[Paper]]
    ) -> None:
        langs, files = [lang for _, lang in sides], {}
        for split, papers in splits.items():
            rows = ([getattr(p, field).get(lang, "") for field, lang in sides] for p in papers)
            files[split] = folder.write_pairs(
                f"{name}.{'-'.join(langs)}.{split}", filter(all, rows)
            )
        folder.add(name=name, kind=kind, langs=langs, **files)

    for field in ("title", "tldr"):
        add(f"{field}s", "parallel", [(field, lang) for lang in LANGS], pretraining)
    for source, target in product(LANGS, repeat=2):
        train = parts["pretrain" if source == target else "finetune"]
        splits = {"train": train, "valid": parts["valid"], "test": parts["test"]}
        add("papers", "summaries", [("tldr", source), ("title", target)], splits)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("papers", type=Path, help="the `papers` folder of the clone")
    parser.add_argument("out", type=Path, help="the folder to write")
    sizes = {"test": 1000, "valid": 500, "finetune": 10_000}
    for name, size in sizes.items():
        parser.add_argument(
            f"--{name}", type=int, default=size, metavar="N", help=f"default: {size}"
        )
    args = parser.parse_args()
    sizes = {name: getattr(args, name) for name in sizes}
    if min(sizes.values()) < 1:
        raise InputError("--test, --valid and --finetune must be at least 1")
    parts = divide(read_papers(args.papers), sizes)
    with corpus_folder(args.out, vocab_size=8000) as folder:
        write(folder, parts)


if __name__ == "__main__":
    run(main)
