"""The texts of a file in any of the supported formats, one record at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.jsonl import read_jsonl
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.parquet import read_parquet
from fairseq_mixlingual.files.streams import display_name
from fairseq_mixlingual.files.tables import read_table

FORMATS = ("text", "jsonl", "csv", "tsv", "parquet")
_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}


def read_records(
    path: str | Path,
    *,
    format: str | None = None,
    fields: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[tuple[str, ...]]:
    """Stream one tuple per item, with one string per field (a 1-tuple for plain text).

    Fields are names, or column numbers from 1 in a table with no header. Without `format`, the
    file's name decides.
    """
    name = display_name(path)
    fields = [str(field) for field in fields]
    choices = ", ".join(FORMATS[1:])
    format = format or _format_by_name(path)
    if format not in FORMATS:
        raise InputError(f"{name}: unknown format {format!r}; choose from text, {choices}")
    if format == "text":
        if fields:
            raise InputError(f"{name}: plain text has no fields; give its format ({choices})")
        return zip(read_lines(path, encoding), strict=True)
    if not fields:
        raise InputError(
            f"{name}: name the fields of this {format} file that hold the text, "
            "or give its format as text to read whole lines"
        )
    if format == "parquet":
        return read_parquet(path, fields)
    if format == "jsonl":
        return read_jsonl(path, fields, encoding)
    return read_table(path, format, fields, encoding)


def _format_by_name(path: str | Path) -> str:
    name = Path(str(path).lower())
    if name.suffix in (".gz", ".bz2", ".xz"):
        name = name.with_suffix("")
    return _SUFFIXES.get(name.suffix, "text")
