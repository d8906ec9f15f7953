"""Debian's packages: English descriptions, with their German synopses as the summaries.

Give Translation-en and Translation-de from a mirror's dists/SUITE/main/i18n, or one JSON Lines
file with the keys long_en, synopsis_en and synopsis_de. Packages of one family repeat each
other's text, so a family stays in one split.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from _common import argument_parser, corpus_folder, run
from _families import families

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.records import read_records
from fairseq_mixlingual.preparation.keys import fold

SPLITS = ["test"] * 2 + ["valid"] + ["train"] * 17
LARGEST_HELD_OUT = 5  # a larger family would sway the score


class Package(NamedTuple):
    long_en: str
    synopsis_en: str
    synopsis_de: str


def read_translation(path: Path, lang: str) -> dict[str, list[str]]:
    """The lines of each description, synopsis first, under the checksum of the English one."""
    descriptions: dict[str, list[str]] = {}
    checksum, lines = "", []
    for number, line in enumerate(read_lines(path), 1):
        key, _, value = line.partition(": ")
        if line.startswith(" "):
            lines.append("" if line.strip() == "." else line)  # a lone stop divides paragraphs
        elif key == "Description-md5":
            checksum = value
        elif key == f"Description-{lang}" and checksum:
            lines = descriptions[checksum] = [value]
        elif key == "Package" or not line:
            checksum, lines = "", []
        else:
            raise InputError(
                f"{path}, line {number}: unexpected {key[:40]!r}; name Translation-{lang}"
            )
    return descriptions


def read_packages(paths: list[Path]) -> Iterator[Package]:
    if len(paths) == 1:
        for record in read_records(paths[0], format="jsonl", fields=Package._fields):
            yield Package(*record)
        return
    english, german = read_translation(paths[0], "en"), read_translation(paths[1], "de")
    for checksum, (synopsis, *long) in english.items():
        if checksum in german:
            yield Package(" ".join(long), synopsis, german[checksum][0])


def split_of(family: list[Package]) -> str:
    if len(family) > LARGEST_HELD_OUT:
        return "train"
    digest = hashlib.sha256(min(fold(package.long_en) for package in family)).hexdigest()
    return SPLITS[int(digest, 16) % len(SPLITS)]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "raw", type=Path, nargs="+", help="the two Translation files, or one .jsonl"
    )
    parser.add_argument("out", type=Path, help="the folder to write")
    args = parser.parse_args()
    if len(args.raw) > 2:
        parser.error("give one or two files, and then the folder to write")

    packages = [
        each for each in dict.fromkeys(read_packages(args.raw)) if all(map(str.strip, each))
    ]
    rows: dict[str, list[tuple[str, str]]] = {"train": [], "valid": [], "test": []}
    for members in families([(package.long_en, package[1:]) for package in packages]):
        family = [packages[index] for index in members]
        rows[split_of(family)] += [(package.long_en, package.synopsis_de) for package in family]
    with corpus_folder(args.out) as folder:
        splits = {split: folder.write_pairs(split, pairs) for split, pairs in rows.items()}
        folder.add(name="debian", kind="summaries", langs=["en", "de"], **splits)


if __name__ == "__main__":
    run(main)
