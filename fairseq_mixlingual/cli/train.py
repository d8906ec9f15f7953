"""Train a summarizer from a table of pairs, and score it: one command from data to model.

    mixlingual train pairs.csv run --fields text,summary -s en -t de --minutes 20

It holds out valid and test rows, runs the stock fairseq-train, and writes RUN/model.pt,
RUN/scores.json and RUN/report.html. Given further text, it first pre-trains RUN/pretrained.pt. The
status is 3 if the model is unusable. Flags after `--` go to fairseq-train, and replace the chosen
ones. Run it again to go on from where it stopped. docs/start/training.md is the guide.
"""

import argparse
import shlex
from pathlib import Path

from fairseq_mixlingual.cli import _endpoints
from fairseq_mixlingual.cli._records import add_format_arguments
from fairseq_mixlingual.cli.translate_corpus import add_translator_arguments
from fairseq_mixlingual.errors import WITHHELD

TITLES = {
    "model": "the model",
    "teacher": "its teacher",
    "untuned": "before training",
    "lead": "LEAD",
    "constant": "one constant summary",
    "nearest": "the nearest pair's summary",
}
_OPTIONS = """field source_lang target_lang recipe start minutes pretrain_minutes
    pretrain_objectives valid test parallel monolingual summaries dictionary teacher decoder_layers
    translator back_translator no_filter data_lang format encoding xlsum dry_run"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, help="a CSV, TSV, JSONL or Parquet file of pairs, or a manifest")
    add("folder", type=Path, metavar="run", help="the folder to write to")
    add("--fields", metavar="TEXT,SUMMARY", help="the article's field and the summary's")
    add("-s", "--source-lang", metavar="LANG", help="the articles' language")
    add("-t", "--target-lang", metavar="LANG", help="the summaries' language")
    add(
        "--from",
        dest="start",
        metavar="MODEL",
        help="a Hugging Face name, a folder, a checkpoint or scratch (default: one that suits)",
    )
    add("--recipe", metavar="NAME", help="a published recipe or a YAML file, for the defaults")
    add("--minutes", type=float, metavar="X", help="time to train for (default: 30)")
    for split in ("valid", "test"):
        about = f"your own {split} pairs: a table with the same --fields, or two files"
        add(f"--{split}", nargs="+", default=[], metavar="FILE", help=about)
    add("--xlsum", action="store_true", help="score with XL-Sum's ROUGE")
    add("--dry-run", action="store_true", help="only print the fairseq-train commands")
    add("--quiet", action="store_true", help="show no progress")
    add_format_arguments(parser)

    further = parser.add_argument_group("further text; each flag may be repeated")
    for flag, words, about in [
        (
            "--parallel",
            ("FILE", "FILE"),
            "two files of translated lines, a table with the languages as fields, .po or .tmx",
        ),
        ("--monolingual", ("LANG", "FILE"), "a language, and a file with a sentence a line"),
        (
            "--summaries",
            ("LANG", "FILE"),
            "a language, and a table with the same --fields, or two files",
        ),
    ]:
        further.add_argument(
            flag, action="append", nargs="+", default=[], metavar=words, help=about
        )

    about = "a table of words and their translations, or CC-CEDICT"
    further.add_argument("--dictionary", action="append", default=[], metavar="FILE", help=about)

    add = parser.add_argument_group("pre-training on the further text").add_argument
    about = "its time, on top of --minutes (default: a share of those)"
    add("--pretrain-minutes", type=float, metavar="X", help=about)
    add("--pretrain-objectives", metavar="WEIGHTS", help="as in mt=6,ms=1 (default: all five)")

    add = parser.add_argument_group("learning from another model").add_argument
    add("--teacher", metavar="MODEL", help="a model or an endpoint that writes the summaries")
    add("--field", metavar="TEXT", help="the article's field, in a table for the teacher")
    add("--decoder-layers", type=int, metavar="N", help="keep only so many, for a faster model")

    translating = parser.add_argument_group("making further pairs from summaries in one language")
    add_translator_arguments(translating, required=False)
    translating.add_argument(
        "--data-lang", metavar="LANG", help="the table's one language, if it has no pairs in two"
    )


def run(args: argparse.Namespace) -> int:
    from fairseq_mixlingual.evaluation.report.comparison import Comparison
    from fairseq_mixlingual.evaluation.report.comparison_tables import table_of
    from fairseq_mixlingual.evaluation.report.plain_text import plain_text
    from fairseq_mixlingual.training.train import train

    _endpoints.apply_base_url(args, "teacher", "translator", "back_translator")
    result = train(
        args.data,
        args.folder,
        fields=args.fields.split(",") if args.fields else (),
        fairseq_flags=args.passed_on,
        progress=not args.quiet,
        **{name: getattr(args, name) for name in _OPTIONS.split()},
    )
    if args.dry_run:
        for command in filter(None, (result["pretraining_command"], result["command"])):
            print(shlex.join(command))
        return 0
    comparison = Comparison.from_record(result)
    table, lines = table_of(comparison, TITLES), result["systems"]["model"]["lines"]
    shown = [1, 2, 3, *([-2, -1] if comparison.efforts else [])]
    rows = [[row[0], *(row[column] for column in shown)] for row in table.groups[0]]
    header = [f"{lines:,} test rows", *(table.header[column] for column in shown)]
    print(plain_text(table._replace(header=header, groups=[rows])), end="\n\n")
    if comparison.caveat:
        print(comparison.caveat)
    names = ["pretrained.pt"] * bool(result["pretraining_command"]) + ["model.pt"]
    models = ", ".join(str(args.folder / name) for name in names)
    print(f"It wrote {models} and {args.folder / 'report.html'}.")
    print(comparison.verdict)
    return 0 if result["verdict"]["usable"] else WITHHELD
