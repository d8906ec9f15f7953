"""Write the text that `summarize` would read from documents, with the fields file, text and lang.

A file that cannot be read gets an empty text and is named on standard error, and the exit status is
then 3. docs/guides/documents.md is the guide.
"""

import argparse
import logging
from dataclasses import replace

from fairseq_mixlingual.cli import _records
from fairseq_mixlingual.errors import WITHHELD, InputError
from fairseq_mixlingual.files.formats import format_by_name
from fairseq_mixlingual.files.output import EXTRACTED_FIELDS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _records.add_input_arguments(parser)
    _records.add_output_arguments(parser, has_field=False)


def run(args: argparse.Namespace) -> int:
    from fairseq_mixlingual.text.identification import identify

    inputs, unread = _records.inputs_of(args), 0
    if not (inputs.fields or inputs.is_folder or inputs.format or format_by_name(args.input)):
        inputs = replace(inputs, whole_files=True)
    format = (
        "jsonl" if args.output == "-" and not args.output_format else _records.output_format(args)
    )
    if format == "html":
        raise InputError("a digest needs summaries; name a .jsonl, .csv or .xlsx --output")
    fields = EXTRACTED_FIELDS[1:]
    with _records.adding_fields(inputs, args.output, format, fields, replaces=True) as articles:
        for index, document in enumerate(articles.documents()):
            has_letters = any(map(str.isalpha, document.text))
            articles.write(
                {"text": document.text, "lang": identify(document.text) if has_letters else None}
            )
            if document.problem:
                unread += not document.text
                start = "warning" if document.text else "skipped"
                logger.warning(f"{start}: {articles.where(index)}: {document.problem}")
    return WITHHELD if unread else 0
