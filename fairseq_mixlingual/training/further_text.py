"""The text of a run beside its pairs: translations, dictionaries, summaries and plain text."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.bilingual import Dictionary, Translations, names_its_languages
from fairseq_mixlingual.preparation.manifest import Entry, Manifest, stored_code
from fairseq_mixlingual.preparation.source import Files, Row, Source, find_files
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.training.arguments import Arguments, Paths
from fairseq_mixlingual.training.corpora import rows_of

PAIRED_SUMMARIES = "paired-summaries"  # the name of their corpus
FEWEST_PAIRED, MOST_PAIRED = 50, 200_000


def with_further_text(
    manifest: Manifest, given: Arguments, fields: Sequence[str], encoding: str | None
) -> Manifest:
    """A table of summaries has the `fields` of the pairs."""
    pair, entries = manifest.entries[0].langs, list(manifest.entries)

    def add(kind: str, langs: tuple[str, ...], source: Source) -> None:
        entries.append(Entry(kind, langs, f"further-{len(entries)}", 1.0, {"train": source}))

    def texts(flag: str, sides: int, paths: Paths, fields: Sequence[str]) -> Source:
        if not 1 <= len(paths) <= sides:
            takes = "one file" if sides == 1 else "one table, or two files"
            raise InputError(f"{flag} takes {takes}")
        is_table = len(paths) < sides
        return Source(_found(paths, len(paths) == 2), tuple(fields) * is_table, None, encoding)

    def listed(lang: str | Path) -> str:
        if found := match_language(stored_code(str(lang)), pair):
            return found
        raise InputError(f"further text starts with its language, {' or '.join(pair)}, not {lang}")

    for flag, items in {"--parallel": given.parallel, "--dictionary": given.dictionary}.items():
        if items and pair[0] == pair[1]:
            raise InputError(f"{flag} needs two languages; leave it out")
    for paths in given.parallel:
        if paths and names_its_languages(paths, None):
            add("parallel", pair, Translations(_found(paths), pair, None, encoding))
        else:
            add("parallel", pair, texts("--parallel", 2, paths, pair))
    for lang, *paths in given.monolingual:
        add("monolingual", (listed(lang),), texts("--monolingual", 1, paths, ()))
    for lang, *paths in given.summaries:
        add("summaries", (listed(lang),) * 2, texts("--summaries", 2, paths, fields))
    for path in given.dictionary:
        add("parallel", pair, Dictionary(_found([path]), pair, None, encoding))
    return replace(manifest, entries=entries)


def _found(paths: Paths, paired: bool = False) -> tuple[Files, ...]:
    return find_files(Path(), list(map(str, paths)), paired)


@dataclass(frozen=True)
class PairedSummaries(Source):
    """The two summaries of each article that has one in its own language and in the other."""

    across: Source | None = None
    within: tuple[Source, ...] = ()

    @cached_property
    def fingerprint(self) -> str:
        parts = (each.fingerprint for each in (self.across, *self.within) if each)
        return hashlib.sha256(" ".join(["paired", *parts]).encode()).hexdigest()[:32]

    @cached_property
    def rows(self) -> list[Row]:
        assert self.across
        across = {
            _key(text): summary for text, summary in islice(rows_of(self.across), MOST_PAIRED)
        }
        within = (row for source in self.within for row in rows_of(source))
        found = ((summary, across.pop(_key(text), "")) for text, summary in within)
        return [row for row in found if all(map(str.strip, row))]

    def batches(self) -> Iterator[tuple[Files, list[Row]]]:
        for start in range(0, len(self.rows), 500):
            yield self.files[0], self.rows[start : start + 500]


def with_paired_summaries(manifest: Manifest) -> Manifest:
    """They teach the model to translate just such summaries as it writes."""
    main = manifest.entries[0]
    across, (source, target) = main.sources["train"], main.langs
    within = tuple(
        entry.sources["train"]
        for entry in manifest.entries
        if (entry.kind, entry.langs) == ("summaries", (source, source)) and "train" in entry.sources
    )
    if source == target or main.machine_made or not within:
        return manifest
    reading = across.files, across.fields, across.format, across.encoding, across.lists
    paired = PairedSummaries(*reading, across, within)
    if len(paired.rows) < FEWEST_PAIRED:
        return manifest
    entry = Entry("parallel", main.langs, PAIRED_SUMMARIES, 1.0, {"train": paired})
    return replace(manifest, entries=[*manifest.entries, entry])


def _key(article: str) -> bytes:
    return hashlib.blake2b(" ".join(article.split()).encode(), digest_size=12).digest()
