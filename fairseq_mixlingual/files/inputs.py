"""From `--input` to its files: which of them are documents, and which hold lines or records."""

import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.documents.document import Document
from fairseq_mixlingual.files.documents.reading import files_in, is_document, read_document
from fairseq_mixlingual.files.formats import format_by_name
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.streams import display_name

DIGEST_MARK = b'<meta name="generator" content="mixlingual digest">'


@dataclass(frozen=True)
class Inputs:
    """`pattern` is a file, a folder or a glob. With `whole_files`, plain text is a document too."""

    pattern: str
    format: str | None = None
    fields: Sequence[str] = ()
    encoding: str | None = None
    whole_files: bool = False

    @property
    def is_folder(self) -> bool:
        return os.path.isdir(self.pattern)

    def files(self) -> list[RecordFile]:
        paths = list(self._paths())
        if not paths:
            raise InputError(f"{self.pattern} has no files; name a folder that has documents")
        return [
            RecordFile(path, self.format, self.fields, self.encoding, "--field") for path in paths
        ]

    def is_document(self, file: RecordFile) -> bool:
        if self.format not in (None, "text"):
            return False
        if self.is_folder and not (self.format or self.whole_files):
            return not format_by_name(file.path)
        is_whole = self.whole_files or self.is_folder
        return is_whole or (not self.format and is_document(file.path))

    def read(self, file: RecordFile) -> Document:
        """A file that was named alone is refused if it cannot be read."""
        # Where whole files are asked for by name, one of any unknown ending is text.
        is_plain = bool(self.format) or (not self.is_folder and not is_document(file.path))
        document = read_document(file.path, self.encoding, is_plain)
        if document.problem and not document.text and str(file.path) == self.pattern:
            raise InputError(f"{display_name(file.path)}: {document.problem}")
        return document

    def _paths(self) -> Iterator[str]:
        if self.is_folder:
            yield from (path for path in files_in(self.pattern) if not _is_digest(path))
        elif self.pattern == "-" or os.path.exists(self.pattern):
            yield self.pattern
        else:
            found = glob.glob(self.pattern, recursive=True)
            yield from sorted(path for path in found if not os.path.isdir(path)) or [self.pattern]


def _is_digest(path: str) -> bool:
    """An earlier one is no document of its folder, and may be replaced."""
    if not (path.lower().endswith((".html", ".htm")) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return DIGEST_MARK in file.read(500)


def extract(path: str | Path, *, encoding: str | None = None) -> dict[str, Document]:
    """The documents of a file, a folder or a glob, by their paths.

    Each has `text` and `title`. One that cannot be read has no text, and a `problem`.
    """
    inputs = Inputs(os.fspath(path), encoding=encoding, whole_files=True)
    return {str(file.path): inputs.read(file) for file in inputs.files()}
