"""The flags and files of the commands that read texts from lines or from records.

with summarizing(args) as articles:  # every input is checked here, before any slow work
    for text in articles:
        articles.write(summarize(text))
"""

import argparse
import glob
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from fairseq_mixlingual.cli._line_files import check_distinct
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.output import OUTPUT_FORMATS, output_format_of
from fairseq_mixlingual.files.streams import compressing

if TYPE_CHECKING:
    from fairseq_mixlingual.files.articles import Articles
    from fairseq_mixlingual.files.records import RecordFile

Flags = argparse._ActionsContainer  # a parser, or a group of its flags


def add_format_arguments(flags: Flags) -> None:
    add = flags.add_argument
    add("--format", help="text, jsonl, csv, tsv or parquet (default: by the file's name)")
    add("--encoding", metavar="NAME", help="of the input, if it is not Unicode")


def add_input_arguments(flags: Flags) -> None:
    add = flags.add_argument
    add("--input", default="-", metavar="FILE", help="or a glob (default: standard input)")
    add("--field", metavar="NAME", help="the field or column that has the text")
    add_format_arguments(flags)


def add_output_arguments(flags: Flags) -> None:
    add = flags.add_argument
    add("--output", default="-", metavar="FILE", help="default: standard output")
    add(
        "--output-format",
        choices=OUTPUT_FORMATS,
        help="all but lines keep the input's fields (default: by the output's name, or lines)",
    )
    add("--output-field", metavar="NAME", help="the field that a record gains (default: summary)")


def output_format(args: argparse.Namespace) -> str:
    return args.output_format or output_format_of(args.output)


def input_paths(args: argparse.Namespace) -> list[str]:
    if args.input == "-" or os.path.exists(args.input):
        return [args.input]
    found = glob.glob(args.input, recursive=True)
    return sorted(path for path in found if not os.path.isdir(path)) or [args.input]


def input_files(args: argparse.Namespace) -> list["RecordFile"]:
    from fairseq_mixlingual.files.records import RecordFile

    fields = [args.field] if args.field else []
    return [
        RecordFile(path, args.format, fields, args.encoding, "--field")
        for path in input_paths(args)
    ]


def read_texts(args: argparse.Namespace) -> Iterator[str]:
    """Stream the texts that the input flags name."""
    return (text for file in input_files(args) for (text,) in file.texts())


def side_file(args: argparse.Namespace, path: str, field: str | None, flag: str) -> "RecordFile":
    """One of several files that share --format, although only some of them may hold records.

    `--format text` is for the files without a field, and any other for those with one.
    """
    from fairseq_mixlingual.files.records import RecordFile

    named = any(vars(args).get(name) for name in ("field", "ref_field", "hyp_field"))
    applies = not named or bool(field) != (args.format == "text")
    format = args.format if applies else None
    return RecordFile(path, format, [field] if field else [], args.encoding, flag)


@contextmanager
def summarizing(
    args: argparse.Namespace,
    *other_inputs: str | None,
    whole_files: bool = False,
    extra_fields: Sequence[str] = (),
) -> Iterator["Articles"]:
    """Check the whole input, and open the output, which appears only if the block succeeds.

    The output may replace none of `other_inputs`. With `whole_files`, each file is one article.
    `extra_fields` are those that `Articles.write` may add to the records.
    """
    from fairseq_mixlingual.files.articles import Articles

    format = output_format(args)
    if args.output_field is not None and format == "lines":
        raise InputError("lines have no fields; add --output-format jsonl or csv to --output-field")
    if whole_files and (args.field or args.format not in (None, "text")):
        raise InputError("a whole file is one text; leave out --field and --format")
    files = input_files(args)
    check_distinct([*(str(file.path) for file in files), *other_inputs], args.output)
    piped = args.output == "-"
    with (
        nullcontext(sys.stdout.buffer) if piped else atomic_write(args.output, "wb") as file_out,
        compressing(file_out, args.output) as output,
        Articles(output, format, args.output_field or "summary", extra_fields) as found,
    ):
        for file in files:
            (found.add_whole_file if whole_files else found.add_records)(file)
        yield found


def add_ref_lists_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--ref-lists",
        choices=["sentences", "alternatives"],
        help="what the items are, if --ref-field holds lists",
    )
