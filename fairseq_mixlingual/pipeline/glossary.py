"""A glossary: a summary must have a target term when its article has the source term."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.formats import TABLES, format_by_name
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.tables import header_of
from fairseq_mixlingual.search.options import checked_value
from fairseq_mixlingual.text.languages import base_language, english_name
from fairseq_mixlingual.text.terms import fold, has_term


class Glossary:
    def __init__(self, given: str | Path | Mapping[str, str], source: str, target: str) -> None:
        """`source` and `target` are the languages of the articles and of the summaries."""
        self.lang, self.entries = source, dict[str, str]()
        where = "the glossary" if isinstance(given, Mapping) else given
        try:
            pairs = list(
                given.items() if isinstance(given, Mapping) else _read(given, source, target)
            )
        except OSError as error:
            raise InputError(f"{where}: {error.strerror}; name the glossary's file") from None
        for pair in pairs:
            term, translation = checked_value("a glossary's term", pair, tuple)
            key, translation = fold(term, source), " ".join(translation.split())
            if not (key or translation):
                continue
            if not (key and translation):
                raise InputError(f"{where}: {term or translation!r} stands alone; give both terms")
            if self.entries.setdefault(key, translation) != translation:
                raise InputError(f"{where}: {term!r} has two translations; keep one")
        if not self.entries:
            raise InputError(f"{where} has no terms; give a source and a target term a row")

    def terms_in(self, article: str) -> dict[str, str]:
        """The target terms that the article calls for, each with the article's own term."""
        folded, terms = fold(article, self.lang), {}
        for key, term in self.entries.items():
            if has_term(folded, key):
                found = re.search(re.escape(key), article, re.IGNORECASE)
                terms[term] = found[0] if found else key
        return terms


def _read(path: str | Path, source: str, target: str) -> Iterable[tuple[str, ...]]:
    """A table's columns for these languages. Without a header that names them, its first two."""
    format, fields = format_by_name(path), ["source", "target"]
    if format not in ("jsonl", "parquet"):
        if format not in TABLES:
            format = "tsv" if any("\t" in line for line in read_lines(path)) else "csv"
        header = header_of(read_lines(path), format)
        columns = [
            _column(header, source, "source", "src", "term"),
            _column(header, target, "target", "tgt", "translation"),
        ]
        fields = list(dict.fromkeys(filter(None, columns)))
        fields = fields if len(fields) == 2 else ["1", "2"]
    return RecordFile(path, format, fields).texts()


def _column(header: list[str], lang: str, *names: str) -> str | None:
    by_name = {
        cell.strip().casefold().replace("_", " ").removesuffix(" term"): cell for cell in header
    }
    wanted = (*names, lang, base_language(lang), english_name(lang))
    return next((by_name[name.casefold()] for name in wanted if name.casefold() in by_name), None)
