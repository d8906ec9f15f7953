"""Parquet, through pyarrow."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from decimal import Decimal
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, TypeVar

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.fields import FieldError, find_name, list_names
from fairseq_mixlingual.files.streams import display_name, open_bytes

T = TypeVar("T")

_NEEDS_CARE = re.compile(r"\[ns\b|\bfloat\b")  # in the name of a column's type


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
                for record in _records(batch):
                    yield pick(record)
                    row += 1
        except FieldError as error:
            raise InputError(f"{name}, row {row}: {error}") from None
        except OverflowError:
            raise InputError(
                f"{name}, near row {row}: a date outside the years 1 to 9999; remove that column"
            ) from None
        except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{name}: not a whole Parquet file ({reason}); download or copy it again"
            ) from None


def _records(batch: Any) -> list[dict[str, Any]]:
    columns = [
        list(map(_value, column)) if _NEEDS_CARE.search(str(column.type)) else column.to_pylist()
        for column in batch.columns
    ]
    return [dict(zip(batch.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]


def _value(scalar: Any) -> Any:
    """Python's own types would refuse nanoseconds, and spell a float32's 0.1 as 0.10000000149."""
    import pyarrow

    kind, types = scalar.type, pyarrow.types
    if not scalar.is_valid:
        return None
    if types.is_struct(kind):
        return {name: _value(item) for name, item in scalar.items()}
    if types.is_map(kind):
        return [list(_value(pair).values()) for pair in scalar.values]
    if isinstance(scalar, pyarrow.ListScalar):
        return list(map(_value, scalar.values))
    if types.is_float32(kind):
        return float(scalar.cast(pyarrow.string()).as_py())
    if getattr(kind, "unit", None) != "ns":
        return scalar.as_py()
    if types.is_duration(kind):
        return f"PT{Decimal(scalar.value).scaleb(-9).normalize():f}S"
    micro, nano = divmod(scalar.value, 1000)
    coarse = pyarrow.timestamp("us", kind.tz) if types.is_timestamp(kind) else pyarrow.time64("us")
    moment = pyarrow.scalar(micro, coarse).as_py()
    if not nano:
        return moment
    return re.sub(r"\.\d{6}", rf"\g<0>{nano:03}", moment.isoformat(timespec="microseconds"))


def _column(field: str, names: list[str]) -> str:
    column = find_name(field, names) or find_name(field.partition(".")[0], names)
    if column is None:
        raise FieldError(f"no field {field!r}, only {list_names(names)}; correct the field names")
    return column
