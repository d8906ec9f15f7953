"""The flags and files of the commands that read texts from lines or from records.

with summarizing(args) as articles:  # every input is checked here, before any slow work
    for text in articles:
        articles.write({"summary": summarize(text)})
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from fairseq_mixlingual.cli._line_files import check_distinct
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.output import OUTPUT_FORMATS, PROBLEMS_SUFFIX, output_format_of
from fairseq_mixlingual.files.shards import WHOLE, Shard
from fairseq_mixlingual.files.streams import compressing

if TYPE_CHECKING:
    from fairseq_mixlingual.files.articles import Articles
    from fairseq_mixlingual.files.inputs import Inputs
    from fairseq_mixlingual.files.records import RecordFile

Flags = argparse._ActionsContainer  # a parser, or a group of its flags


def add_format_arguments(flags: Flags) -> None:
    add = flags.add_argument
    add("--format", help="text, jsonl, csv, tsv, xlsx or parquet (default: by the file's name)")
    add("--encoding", metavar="NAME", help="of the input, if it is not Unicode")


def add_input_arguments(flags: Flags) -> None:
    add = flags.add_argument
    add(
        "--input",
        default="-",
        metavar="FILE",
        help="a file, a folder or a glob (default: standard input)",
    )
    add("--field", metavar="NAME", help="the field or column that has the text")
    add_format_arguments(flags)


def add_output_arguments(flags: Flags, has_field: bool = True) -> None:
    add = flags.add_argument
    add("--output", default="-", metavar="FILE", help="default: standard output")
    add(
        "--output-format",
        choices=OUTPUT_FORMATS,
        help="html is a digest (default: by the output's name, or lines)",
    )
    if has_field:
        add(
            "--output-field",
            metavar="NAME",
            help="the field that a record gains (default: summary)",
        )


def output_format(args: argparse.Namespace) -> str:
    return args.output_format or output_format_of(args.output)


def inputs_of(args: argparse.Namespace, *more_fields: str) -> "Inputs":
    from fairseq_mixlingual.files.inputs import Inputs

    whole_files = getattr(args, "whole_files", False)
    if whole_files and (args.field or args.format not in (None, "text")):
        raise InputError("a whole file is one text; leave out --field and --format")
    fields = [args.field, *more_fields] if args.field else []
    return Inputs(args.input, args.format, fields, args.encoding, whole_files)


def read_texts(args: argparse.Namespace) -> Iterator[str]:
    """Stream the texts of the lines or records that the input flags name."""
    return (text for file in inputs_of(args).files() for (text,) in file.texts())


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
    extra_fields: Sequence[str] = (),
    shard: Shard = WHOLE,
) -> Iterator["Articles"]:
    """A record gains the summary, its problems, and any of the `extra_fields`."""
    format, field = output_format(args), args.output_field or "summary"
    if args.output_field is not None and format == "lines":
        raise InputError("lines have no fields; add --output-format jsonl or csv to --output-field")
    fields = [field, field + PROBLEMS_SUFFIX, *extra_fields]
    inputs = inputs_of(args)
    with adding_fields(inputs, args.output, format, fields, other_inputs, shard=shard) as articles:
        yield articles


@contextmanager
def adding_fields(
    inputs: "Inputs",
    output: str,
    format: str,
    fields: Sequence[str],
    other_inputs: Sequence[str | None] = (),
    replaces: bool = False,
    shard: Shard = WHOLE,
) -> Iterator["Articles"]:
    """Check the whole input, and open the output, which appears only if the block succeeds.

    The output may replace none of `other_inputs`.
    """
    from fairseq_mixlingual.files.articles import Articles

    files = inputs.files()
    check_distinct([*(str(file.path) for file in files), *other_inputs], output)
    with (
        nullcontext(sys.stdout.buffer) if output == "-" else atomic_write(output, "wb") as file_out,
        compressing(file_out, output) as stream,
        Articles(stream, format, fields, replaces) as articles,
    ):
        # Documents are slow to read, and each is one text, so a shard reads only its own.
        are_documents = len(inputs.fields) < 2 and all(map(inputs.is_document, files))
        for file in [files[n] for n in shard.of(len(files))] if are_documents else files:
            if len(inputs.fields) < 2 and inputs.is_document(file):
                articles.add_document(file, inputs.read(file))
            elif len(inputs.fields) < 2 and inputs.is_folder:
                articles.add_table_of_a_folder(file)
            else:
                articles.add_records(file)
        total = len(files) if are_documents else len(articles)
        if not are_documents:
            articles.keep(shard)
        if format in ("csv", "tsv"):  # so that the parts can be joined as they are
            articles.writer.has_header = 0 in shard.of(max(total, 1))
        yield articles


def add_ref_lists_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--ref-lists",
        choices=["sentences", "alternatives"],
        help="what the items are, if --ref-field holds lists",
    )


def add_check_arguments(flags: Flags) -> None:
    add = flags.add_argument
    add("--checker", metavar="MODEL", help="an entailment model (default: a DeBERTa, by language)")
    add("--encoder", metavar="MODEL", help="finds evidence across languages (default: by language)")
