"""CNN/DailyMail: English news stories and their highlights, split as by See et al. (2017).

The text keeps its case and is not tokenised. A line that ends without punctuation gets a full
stop, so that sentences can still be told apart once the lines are joined.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from _common import argument_parser, corpus_folder, report, run
from _downloads import Download
from _layouts import ncls_held_out
from _overlap import ArticleSet, letters
from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import error_at

URL_LISTS = {"train": "all_train.txt", "valid": "all_val.txt", "test": "all_test.txt"}
_ENDED = re.compile(r"""[.!?…'"`’”)]$""")


def listed_stories(url_list: Path, stories: dict[str, Path]) -> Iterator[Path]:
    """A story's file is named by the SHA-1 of its address."""
    for number, line in enumerate(read_lines(url_list), 1):
        if url := line.strip():
            name = f"{hashlib.sha1(url.encode()).hexdigest()}.story"
            if name not in stories:
                cure = "unpack both the CNN and the Daily Mail stories, and name their folders"
                raise error_at(url_list, number, f"no file {name} for this address; {cure}")
            yield stories[name]


def read_story(path: Path) -> tuple[str, str]:
    article: list[str] = []
    highlights: list[str] = []
    part = article
    for line in map(str.strip, read_lines(path)):
        if line == "@highlight":
            part = highlights
        elif line:
            part.append(line if _ENDED.search(line) else f"{line}.")
    if part is article:
        raise InputError(f"{path}: no @highlight, so it is cut short; unpack the stories again")
    return " ".join(article), " ".join(highlights)


def without_ncls(pairs: Iterable[tuple[str, str]], ncls: Path) -> Iterator[tuple[str, str]]:
    """NCLS does not say which stories it took, so they are known by their text."""
    docs = list(ncls_held_out(ncls, "EN2ZHSUM"))
    articles = ArticleSet(doc.text("article") for doc in docs)
    summaries = {letters(doc.text("English summary")) for doc in docs} - {""}
    removed = 0
    for article, summary in pairs:
        if article in articles or letters(summary) in summaries:
            removed += 1
        else:
            yield article, summary
    report(f"left out {removed:,} training stories that match NCLS's {len(docs):,} held-out ones")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "raw", type=Path, nargs="+", help="folders with the .story files and the URL lists"
    )
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument(
        "--ncls",
        type=Path,
        metavar="DIR",
        help="keep the valid and test stories of the NCLS download in DIR out of the training set",
    )
    args = parser.parse_args()

    download = Download(*args.raw)
    stories = {path.name: path for path in download.files}
    url_lists = download.splits(URL_LISTS)
    listed = {split: list(listed_stories(path, stories)) for split, path in url_lists.items()}
    with corpus_folder(args.out) as folder:
        splits = {}
        for split, paths in listed.items():
            pairs: Iterator[tuple[str, str]]
            pairs = map(read_story, tqdm(paths, desc=split, disable=None, leave=False))
            stem = split
            if split == "train" and args.ncls:
                stem, pairs = "train-without-ncls", without_ncls(pairs, args.ncls)
            splits[split] = folder.write_pairs(stem, pairs)
        folder.add(name="cnndm", kind="summaries", langs=["en", "en"], **splits)


if __name__ == "__main__":
    run(main)
