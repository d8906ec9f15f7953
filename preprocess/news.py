"""Gigaword from Chinese to English (Duan et al. 2019), and other text to learn it from.

The valid and test sentences were translated by people, and there is no training set. Reuters'
first sentences and headlines stand in for one, in English. They and any parallel text are put in
the test set's form.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import _gigaword_form as form
from _common import argument_parser, corpus_folder, report, run
from _downloads import Download, read_pairs

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.records import read_records
from fairseq_mixlingual.text.sentences import split_sentences

LEAD_WORDS, HEADLINE_WORDS = range(10, 81), range(3, 21)

# A headline, three more lines of header, and a first paragraph that starts with the dateline.
_STORY = re.compile(r"(?s)\s*-- ([^\n]+)\n.{0,600}?\(Reuters[^()]{0,20}\)\s*-+\s(.+?)(?:\n\s*\n|$)")
_LABEL = re.compile(r"^(?:(?:[A-Z]{3,}[A-Z /]*(?: \d+)?-(?=\S)|[A-Z]{5,}: )\s*)+")  # UPDATE 2-
_CODE = r"[A-Za-z0-9_]{0,8}[A-Z0-9][a-z]{0,3}\.[A-Z]{1,3}"
_TICKER = re.compile(
    rf"\s*(?:\(\s*{_CODE}\s*\)|<[^<>]{{1,16}}>|\b(?![A-Z]\.[A-Z]\.|U\.[SKN]){_CODE}\b(?!\.\w)|\s\.[A-Z]\w+)"
)


def read_story(path: Path, cased: bool = False) -> tuple[str, str] | None:
    """Its first sentence and its headline, unless it lacks either or they share no word."""
    story = _STORY.match(path.read_text("utf-8-sig", "replace"))
    sentences = story and split_sentences(" ".join(_TICKER.sub("", story[2]).split()), "en")
    if not (story and sentences):
        return None
    lead = form.english(sentences[0], cased)
    headline = form.english(_LABEL.sub("", story[1].strip()), cased)
    words, wanted = lead.lower().split(), headline.lower().split()
    fits = len(words) in LEAD_WORDS and len(wanted) in HEADLINE_WORDS
    shared = any(len(word) > 2 and word in words for word in wanted)
    return (lead, headline) if fits and shared else None


def read_reuters(folder: Path, cased: bool = False) -> list[tuple[str, str]]:
    """A story that was sent again counts once."""
    files = [path for path in Download(folder).files if re.fullmatch(r"\d{8}", path.parent.name)]
    pairs = dict(filter(None, (read_story(path, cased) for path in files)))
    if not pairs:
        raise InputError(f"no Reuters stories in {folder}; name a clone of financial-news-dataset")
    report(f"{len(files) - len(pairs):,} of {len(files):,} stories repeat another, or do not fit")
    return list(pairs.items())


def read_parallel(paths: list[Path], cased: bool = False) -> Iterator[tuple[str, str]]:
    first, *others = paths
    pairs = read_pairs(first, others[0]) if others else read_records(first, fields=["en", "zh"])
    whole = ((en, zh) for en, zh in pairs if en.strip() and zh.strip())
    return ((form.chinese(zh), form.english(en, cased)) for en, zh in whole)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("gigaword", type=Path, help="a clone of Cross-lingual-Summarization")
    parser.add_argument("reuters", type=Path, help="a clone of financial-news-dataset")
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument(
        "--parallel",
        type=Path,
        nargs="+",
        default=[],
        metavar="FILE",
        help="a table with the fields en and zh, or an English and a Chinese file",
    )
    parser.add_argument("--cased", action="store_true", help="keep the training text's capitals")
    args = parser.parse_args()
    if len(args.parallel) > 2:
        parser.error("give --parallel one table or two files")

    download = Download(args.gigaword)
    download.files = [path for path in download.files if "duc" not in path.parent.name.lower()]
    with corpus_folder(args.out) as folder:
        chinese, english = {}, {}
        for split in ("valid", "test"):
            headlines = download.require(f"{split}.tgt.en")
            pairs = read_pairs(download.require(f"{split}.src.ch"), headlines)
            rows = ((form.chinese(zh), en.replace("<unk>", "UNK")) for zh, en in pairs)
            chinese[split] = folder.write_pairs(split, rows)
            pairs = read_pairs(download.require(f"{split}.src.en"), headlines)
            originals = ([text.replace("<unk>", "UNK")] for text, _ in pairs)
            english[split] = [*folder.write([f"{split}.english"], originals), f"{split}.target"]
        folder.add(name="gigaword", kind="summaries", langs=["zh", "en"], **chinese)
        if args.parallel:
            parallel = read_parallel(args.parallel, args.cased)
            train = folder.write(["parallel.zh", "parallel.en"], parallel)
            folder.add(name="parallel", kind="parallel", langs=["zh", "en"], train=train)
        train = folder.write_pairs("reuters", read_reuters(args.reuters, args.cased))
        folder.add(name="headlines", kind="summaries", langs=["en", "en"], train=train, **english)


if __name__ == "__main__":
    run(main)
