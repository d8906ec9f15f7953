"""LCSTS: Chinese microblog posts and their summaries (Hu et al. 2015).

PART_I.txt is the training set. PART_II.txt and PART_III.txt are the valid and test sets, without
the pairs that people rated below 3 out of 5.
"""

from collections.abc import Container, Iterator
from pathlib import Path

from _common import argument_parser, corpus_folder, report, run
from _downloads import Download
from _layouts import ncls_held_out, read_lcsts

PARTS = {"train": "PART_I.txt", "valid": "PART_II.txt", "test": "PART_III.txt"}


def training_pairs(path: Path, held_out: Container[int]) -> Iterator[tuple[str, str]]:
    removed = 0
    for doc in read_lcsts(path):
        if doc.number() in held_out:
            removed += 1
        else:
            yield doc.text("short_text"), doc.text("summary")
    if held_out:
        report(f"left out {removed:,} training pairs that are in NCLS's valid or test set")


def well_rated_pairs(path: Path) -> Iterator[tuple[str, str]]:
    removed = 0
    for doc in read_lcsts(path):
        rating = doc.text("human_label")
        if rating in ("3", "4", "5"):
            yield doc.text("short_text"), doc.text("summary")
        elif rating in ("1", "2"):
            removed += 1
        else:
            raise doc.error(f"the human_label is {rating!r}, not 1 to 5")
    report(f"left out {removed:,} pairs of {path.name} that are rated below 3")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("raw", type=Path, help="the folder with PART_I.txt and the other parts")
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument(
        "--ncls",
        type=Path,
        metavar="DIR",
        help="keep the valid and test posts of the NCLS download in DIR out of the training set",
    )
    args = parser.parse_args()

    parts = Download(args.raw).splits(PARTS)
    held_out = {doc.number() for doc in ncls_held_out(args.ncls, "ZH2ENSUM")} if args.ncls else ()
    with corpus_folder(args.out) as folder:
        splits = {}
        for split, path in parts.items():
            if split == "train":
                stem = "train-without-ncls" if args.ncls else "train"
                splits[split] = folder.write_pairs(stem, training_pairs(path, held_out))
            else:
                splits[split] = folder.write_pairs(split, well_rated_pairs(path))
        folder.add(name="lcsts", kind="summaries", langs=["zh", "zh"], **splits)


if __name__ == "__main__":
    run(main)
