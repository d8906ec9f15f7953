"""Parquet, through pyarrow."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, TypeVar

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.fields import FieldError, find_name, list_names
from fairseq_mixlingual.files.streams import display_name, open_bytes

T = TypeVar("T")


def read_parquet(
    path: str | Path, fields: Sequence[str] | None, pick: Callable[[Any], T]
) -> Iterator[T]:
    """What `pick` takes from each row, of which only `fields` are read (None is all of them)."""
    name = display_name(path)
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(f"{name}: reading Parquet needs pyarrow; `pip install pyarrow`") from None

    row = 1
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(open_bytes(path))
        if not (isinstance(file, BufferedReader) and file.seekable()):  # the index is at the end
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            file = copy
        try:
            table = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            columns = fields and list({_column(field, names) for field in fields})
            for batch in table.iter_batches(1024, columns=columns, use_threads=False):
                for record in batch.to_pylist():
                    yield pick(record)
                    row += 1
        except FieldError as error:
            raise InputError(f"{name}, row {row}: {error}") from None
        except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{name}: not a whole Parquet file ({reason}); download or copy it again"
            ) from None


def _column(field: str, names: list[str]) -> str:
    column = find_name(field, names) or find_name(field.partition(".")[0], names)
    if column is None:
        raise FieldError(f"no field {field!r}, only {list_names(names)}; correct the field names")
    return column
