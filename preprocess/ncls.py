"""NCLS: English articles with Chinese summaries, and the reverse (Zhu et al. 2019).

Converts the EN2ZHSUM and ZH2ENSUM files that it finds. The test references are the
human-corrected ones. This script has not been run on the real files, so it stops at anything
that it does not expect.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from _common import CorpusFolder, argument_parser, corpus_folder, report, run
from _downloads import Download
from _layouts import read_lcsts, read_ncls
from _tagged import Doc

from fairseq_mixlingual.errors import InputError

EN2ZH = {split: f"EN2ZHSUM_{split}.txt" for split in ("train", "valid", "test")}
ZH2EN = {split: f"ZH2ENSUM_{split}.txt" for split in EN2ZH}


def reference(doc: Doc, role: str, split: str) -> str:
    if split != "test":
        return doc.text(role)
    corrected = doc.text("human-corrected summary")
    if len(doc.texts("human-corrected summary")) < len(doc.texts(role)):
        raise doc.error("only some sentences of this summary are human-corrected")
    return corrected


def english_to_chinese(path: Path, split: str) -> Iterator[tuple[str, str]]:
    for doc in read_ncls(path):
        yield doc.text("article"), reference(doc, "Chinese summary", split)


def index_lcsts(part_one: Path) -> sqlite3.Connection:
    """The posts by id, in a temporary database on disk: there are 2.4 million."""
    posts = sqlite3.connect("")
    posts.execute("CREATE TABLE posts (id INTEGER PRIMARY KEY, text TEXT, summary TEXT)")
    for doc in read_lcsts(part_one):
        row = doc.number(), doc.text("short_text"), doc.text("summary")
        try:
            posts.execute("INSERT INTO posts VALUES (?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise doc.error(f"id {doc.id} is used twice") from None
        except sqlite3.OperationalError as error:
            raise InputError(f"cannot index {part_one} ({error}); set TMPDIR") from None
    return posts


def chinese_to_english(
    posts: sqlite3.Connection, path: Path, split: str
) -> Iterator[tuple[str, str]]:
    shared = total = 0
    for doc in read_ncls(path):
        query = "SELECT text, summary FROM posts WHERE id = ?"
        post = posts.execute(query, [doc.number()]).fetchone()
        if post is None:
            raise doc.error(f"LCSTS's PART_I.txt has no post with id {doc.id}")
        text, summary = post
        # The English summary, put back into Chinese, should resemble the post's own summary.
        back = set("".join(doc.texts("back-translation")))
        shared += len(back.intersection(summary))
        total += len(back)
        yield text, reference(doc, "English summary", split)
    if shared < total / 4:
        raise InputError(
            f"{path}: its summaries do not match the LCSTS posts with the same ids; "
            "check that --lcsts is the release of LCSTS that NCLS was built from"
        )


def write_direction(
    folder: CorpusFolder,
    langs: list[str],
    files: dict[str, Path],
    read: Callable[[Path, str], Iterator[tuple[str, str]]],
) -> None:
    splits = {
        split: folder.write_pairs(f"{'-'.join(langs)}.{split}", read(path, split))
        for split, path in files.items()
    }
    folder.add(name="ncls", kind="summaries", langs=langs, **splits)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("raw", type=Path, help="the folder with the NCLS download, unpacked")
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument(
        "--lcsts",
        type=Path,
        metavar="DIR",
        help="the folder with LCSTS's PART_I.txt, which holds the articles of ZH2ENSUM",
    )
    args = parser.parse_args()

    download = Download(args.raw)
    has_en2zh, has_zh2en = (any(map(download.find, c.values())) for c in (EN2ZH, ZH2EN))
    if has_zh2en and not args.lcsts:
        if not has_en2zh:
            raise InputError("ZH2ENSUM holds no articles; give the LCSTS download with --lcsts")
        report("warning: skipped ZH2ENSUM, which holds no articles; give --lcsts to convert it")
    en2zh = download.splits(EN2ZH) if has_en2zh or not args.lcsts else {}
    zh2en = download.splits(ZH2EN) if args.lcsts else {}

    with corpus_folder(args.out) as folder:
        if en2zh:
            write_direction(folder, ["en", "zh"], en2zh, english_to_chinese)
        if zh2en:
            with closing(index_lcsts(Download(args.lcsts).require("PART_I.txt"))) as posts:
                write_direction(folder, ["zh", "en"], zh2en, partial(chinese_to_english, posts))


if __name__ == "__main__":
    run(main)
