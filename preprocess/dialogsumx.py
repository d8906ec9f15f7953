"""DialogSumX (Chen et al. 2023): English dialogues, with summaries that people wrote in French,
Chinese and Ukrainian.

The English summaries become a corpus for `ms`. With those in the other language, they also stand in
for parallel text, although each was written from the dialogue. The dialogues and the other
language's summaries are the monolingual text.
"""

from pathlib import Path

from _common import argument_parser, corpus_folder, report, run
from _downloads import Download

from fairseq_mixlingual.files.records import read_records
from fairseq_mixlingual.preparation.keys import fold
from fairseq_mixlingual.preparation.near_copies import NearCopies
from fairseq_mixlingual.preparation.source import Row

FILES = {"train": "train", "valid": "dev", "test": "test"}


def without_copies(train: list[Row], held_out: list[str]) -> list[Row]:
    """`prepare` would find such a dialogue, but not its summaries in the corpora that lack it."""
    exact = set(map(fold, held_out))
    near = set(NearCopies(held_out).matches([row[0] for row in train]).texts.tolist())
    return [row for n, row in enumerate(train) if n not in near and fold(row[0]) not in exact]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("raw", type=Path, help="a clone of convsumx")
    parser.add_argument("out", type=Path, help="the folder to write")
    parser.add_argument("--lang", choices=["fr", "uk", "zh"], default="fr", help="default: fr")
    args = parser.parse_args()

    paths = Download(args.raw).splits({s: f"dialogsumx.{name}.jsonl" for s, name in FILES.items()})
    fields, langs = ["en_dialogue", f"{args.lang}_summary", "en_summary"], ["en", args.lang]
    rows = {s: list(read_records(path, format="jsonl", fields=fields)) for s, path in paths.items()}
    if train := rows.get("train"):
        held_out = [row[0] for split in ("valid", "test") for row in rows.get(split, ())]
        rows["train"] = without_copies(train, held_out)
        report(f"training dialogues that valid or test has too: {len(train) - len(rows['train'])}")
    with corpus_folder(args.out) as folder:
        for split in paths:
            names = [f"{split}.{side}" for side in ("source", "target", "english")]
            folder.write(names, rows[split])

        def files(*sides: str) -> dict[str, list[str]]:
            return {split: [f"{split}.{side}" for side in sides] for split in paths}

        folder.add(name="dialogsumx", kind="summaries", langs=langs, **files("source", "target"))
        folder.add(name="english", kind="summaries", langs=["en"] * 2, **files("source", "english"))
        folder.add(name="summaries", kind="parallel", langs=[*langs], **files("english", "target"))
        for lang, side in zip(langs, ("source", "target"), strict=True):
            texts = {split: f"{split}.{side}" for split in paths if split != "test"}
            folder.add(name="text", kind="monolingual", lang=lang, **texts)


if __name__ == "__main__":
    run(main)
