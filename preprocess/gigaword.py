"""Gigaword: first sentences of English news and their headlines (Rush et al. 2015).

The text stays as released: tokenised, in lower case, with # for digits. The training files write
a rare word as <unk> and the test files as UNK. Both become UNK, so that they can match.
"""

from pathlib import Path

from _common import argument_parser, corpus_folder, run
from _downloads import Download, read_pairs

ARTICLES = {"train": "train.article.txt", "valid": "valid.article.filter.txt", "test": "input.txt"}
TITLES = {"train": "train.title.txt", "valid": "valid.title.filter.txt", "test": "task1_ref0.txt"}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("raw", type=Path, help="the sumdata folder")
    parser.add_argument("out", type=Path, help="the folder to write")
    args = parser.parse_args()

    download = Download(args.raw)
    # The DUC folders beside Giga have an input.txt too.
    download.files = [path for path in download.files if not path.parent.name.startswith("DUC")]
    articles = download.splits(ARTICLES)
    with corpus_folder(args.out) as folder:
        splits = {}
        for split, path in articles.items():
            pairs = read_pairs(path, download.require(TITLES[split]))
            rows = ([text.replace("<unk>", "UNK") for text in pair] for pair in pairs)
            splits[split] = folder.write_pairs(split, rows)
        folder.add(name="gigaword", kind="summaries", langs=["en", "en"], **splits)


if __name__ == "__main__":
    run(main)
