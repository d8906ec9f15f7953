"""Translations whose file names its own languages, and dictionaries, as parallel text."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files import translations
from fairseq_mixlingual.files.cedict import is_cedict, read_cedict
from fairseq_mixlingual.files.formats import TABLES, format_by_name
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.spreadsheets import sheet_as_csv
from fairseq_mixlingual.files.tables import header_of
from fairseq_mixlingual.preparation.source import Files, Row, Source
from fairseq_mixlingual.text.frequencies import word_frequencies
from fairseq_mixlingual.text.identification import is_rather_in
from fairseq_mixlingual.text.languages import (
    base_language,
    english_name,
    is_chinese,
    match_language,
)

MOST_TRANSLATIONS = 4  # of one word
MOST_WORDS = 30_000  # of a dictionary, the commonest
JUDGED_ROWS = 200


@dataclass(frozen=True)
class Translations(Source):
    """.po or TMX files. The `fields` are the two languages."""

    def __post_init__(self) -> None:
        if not any(next(self._read(files), None) for files in self.files):
            first, second = map(english_name, self.fields)
            raise InputError(
                f"{self.files[0][0]} has no finished translation between {first} and {second}; "
                "check the languages"
            )

    def _rows(self, files: Files) -> Iterator[Row]:
        """A catalogue that nobody has begun is no fault."""
        return self._read(files)

    def merged_pairs(self) -> None:
        return None

    def _read(self, files: Files) -> Iterator[Row]:
        (path,) = files
        is_po = translations.format_of(path, self.format) == "po"
        rows = self._messages(path) if is_po else self._units(path)
        return (row for row in rows if all(map(str.strip, row)) and row[0] != row[1])

    def _messages(self, path: Path) -> Iterator[Row]:
        """Without a `Language` header, the messages are the English side, or else the first."""
        lang, pairs = translations.read_po(path, self.encoding)
        if not lang:
            is_reversed = base_language(self.fields[1]) == "en"
        elif own := match_language(lang.partition("@")[0], self.fields):
            is_reversed = own == self.fields[0]
        else:
            raise InputError(
                f"{path} has translations into {lang}, not {' or '.join(self.fields)}; leave it "
                "out, or correct its Language header"
            )
        return (pair[::-1] if is_reversed else pair for pair in pairs)

    def _units(self, path: Path) -> Iterator[Row]:
        sides: dict[str, str | None] = {}
        for unit in translations.read_tmx(path):
            for code in unit.keys() - sides.keys():
                sides[code] = match_language(code, self.fields) if code else None
            texts = {sides[code]: text for code, text in reversed(unit.items())}
            yield tuple(texts.get(lang, "") for lang in self.fields)


@dataclass(frozen=True)
class Dictionary(Source):
    """Tables of words, or CC-CEDICT. The `fields` are the two languages."""

    def __post_init__(self) -> None:
        for files in self.files:
            if not next(self._entries(files[0]), None):
                raise InputError(f"{files[0]} has no word with a translation; fill it")

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"dictionary {super().fingerprint}".encode()).hexdigest()[:32]

    def merged_pairs(self) -> None:
        return None

    def _read(self, files: Files) -> Iterator[Row]:
        """A large dictionary is mostly rare words, which would take the time of the common ones."""
        side = 0 if base_language(self.fields[1]) == "en" else 1
        rows, seen = [], Counter[str]()
        for row in dict.fromkeys(self._entries(files[0])):
            seen[row[side]] += 1
            if seen[row[side]] <= MOST_TRANSLATIONS:
                rows.append(row)
        if len(seen) > MOST_WORDS and (known := word_frequencies(self.fields[side])):
            ranked = sorted(seen, key=lambda word: -known.get(word.lower(), 0))
            common = set(ranked[:MOST_WORDS])
            rows = [row for row in rows if row[side] in common]
        return iter(rows)

    def _entries(self, path: Path) -> Iterator[Row]:
        format = self.format or format_by_name(path)
        if not format and is_cedict(path, self.encoding):
            return self._cedict_entries(path)
        return (
            (word.strip(), other.strip())
            for cells in self._table_rows(path, format or "tsv")
            for word in re.split("[;；]", cells[0])
            for other in re.split("[;；]", cells[1])
            if word.strip() and other.strip()
        )

    def _cedict_entries(self, path: Path) -> Iterator[Row]:
        chinese = next(filter(is_chinese, self.fields), None)
        if not chinese or "en" not in map(base_language, self.fields):
            raise InputError(f"{path} is CC-CEDICT, which is for English and Chinese; leave it out")
        pairs = read_cedict(path, self.encoding, bool(match_language(chinese, ["zh_Hant"])))
        return (pair if chinese == self.fields[0] else pair[::-1] for pair in pairs)

    def _table_rows(self, path: Path, format: str) -> Iterator[Row]:
        """By a header that names the languages, or else the first two columns in either order."""
        if format not in TABLES:
            return RecordFile(path, format, self.fields, self.encoding).texts()
        lines = sheet_as_csv(path, ()) if format == "xlsx" else read_lines(path, self.encoding)
        header = header_of(lines, format)
        named = {self._language_named(name): name for name in header}
        if all(lang in named for lang in self.fields):
            fields = [named[lang] for lang in self.fields]
            return RecordFile(path, format, fields, self.encoding).texts()
        if len(header) < 2:
            raise InputError(f"{path} has one column; put a tab between a word and its translation")
        table = RecordFile(path, format, ("1", "2"), self.encoding)
        first = " ".join(row[0] for row in islice(table.texts(), JUDGED_ROWS))
        is_reversed = is_rather_in([first], *self.fields)
        return (row[::-1] if is_reversed else row for row in table.texts())

    def _language_named(self, name: str) -> str | None:
        name = name.strip()
        by_code = match_language(name, self.fields) if re.fullmatch(r"[A-Za-z_-]+", name) else None
        by_name = (lang for lang in self.fields if english_name(lang).lower() == name.lower())
        return by_code or next(by_name, None)


def names_its_languages(patterns: Sequence[str | Path], format: str | None) -> bool:
    return all(translations.format_of(pattern, format) for pattern in patterns)
