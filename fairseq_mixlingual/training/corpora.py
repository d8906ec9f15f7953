"""The user's table or manifest, and any further text, as the corpora of one run."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, islice
from pathlib import Path

import numpy as np

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.checks import check_language_code, check_script
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.preparation.keys import BLANK, Keys, keys_of
from fairseq_mixlingual.preparation.leakage import Mask
from fairseq_mixlingual.preparation.manifest import LANGUAGE, Entry, Manifest, stored_code
from fairseq_mixlingual.preparation.source import Files, Row, Source, find_files
from fairseq_mixlingual.text.identification import is_rather_in
from fairseq_mixlingual.text.languages import english_name, match_language
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

FEWEST_ARTICLES = 50
SAMPLE = 1000
FIELDS = ("source", "target")  # of the files that a run writes


@dataclass(frozen=True)
class Corpora:
    """A manifest whose first entry holds the pairs to learn, and what one reading of them found."""

    manifest: Manifest
    keys: Keys  # of its training rows, of which there may be none
    sample: list[Row]  # spread evenly over them, or else over its valid rows
    pairs: int  # those rows, and the machine-made ones in the same direction

    @property
    def route(self) -> Route:
        return route_of(self.manifest)


@dataclass(frozen=True)
class ChosenRows(Source):
    """Some rows of another source, which need not be written to be read."""

    whole: Source | None = None
    chosen: bytes = b""  # one for each of its rows

    @classmethod
    def of(cls, whole: Source, chosen: Mask) -> "ChosenRows":
        reading = whole.files, whole.fields, whole.format, whole.encoding, whole.lists
        return cls(*reading, whole, chosen.tobytes())

    @cached_property
    def fingerprint(self) -> str:
        assert self.whole
        return hashlib.sha256(self.whole.fingerprint.encode() + self.chosen).hexdigest()[:32]

    def batches(self) -> Iterator[tuple[Files, list[Row]]]:
        assert self.whole
        start = 0
        for files, rows in self.whole.batches():
            if kept := list(compress(rows, self.chosen[start : start + len(rows)])):
                yield files, kept
            start += len(rows)


def route_of(manifest: Manifest) -> Route:
    source, target = manifest.entries[0].langs
    return Route("ms" if source == target else "cls", source, target)


def rows_of(source: Source) -> Iterator[Row]:
    return (row for _, rows in source.batches() for row in rows)


def spread_rows(source: Source, most: int) -> list[Row]:
    """Rows with both sides, evenly spaced among the first hundred times as many."""
    rows = list(islice((row for row in rows_of(source) if all(map(str.strip, row))), 100 * most))
    return rows[:: -(-len(rows) // most) or 1]


def as_json(row: Row) -> str:
    return json.dumps(dict(zip(FIELDS, row, strict=True)), ensure_ascii=False) + "\n"


def pairs_in(
    paths: Sequence[str | Path], fields: Sequence[str], format: str | None, encoding: str | None
) -> Source:
    """One table with two `fields`, or two files that pair line by line."""
    path = str(paths[0])
    if len(paths) == 2:
        if fields:
            raise InputError("two files pair line by line; leave out --fields, or give one table")
        return Source(find_files(Path(), list(map(str, paths)), paired=True), (), format, encoding)
    if path == "-" or Path(path).is_fifo():
        raise InputError(f"{path}: the pairs are read more than once; save them as a file first")
    files = find_files(Path(), [path], paired=False) if "*" in path else ((Path(path),),)
    RecordFile(files[0][0], format, fields, encoding, "--fields").open()  # lists them, if need be
    if len(fields) != 2 or fields[0] == fields[1]:
        raise InputError(
            f"{path}: name its article's field and its summary's, as in --fields text,summary"
        )
    return Source(files, tuple(fields), format, encoding)


def from_table(
    path: Path,
    fields: Sequence[str],
    langs: Sequence[str | None],
    format: str | None,
    encoding: str | None,
    data_lang: str | None = None,
) -> Manifest:
    """With `data_lang`, the table is all in that language, and the pairs are yet to be made."""
    train = pairs_in([path], fields, format, encoding)
    pair = language_pair(path, langs)
    entries = [Entry("summaries", pair, "pairs", 1.0, {} if data_lang else {"train": train})]
    if data_lang:
        if not (own := match_language(language_code(data_lang), pair)):
            raise InputError(f"--data-lang must be {' or '.join(pair)}, not {data_lang}")
        entries.append(Entry("summaries", (own, own), "pairs", 1.0, {"train": train}))
    return Manifest(path, list(dict.fromkeys(pair)), None, None, entries)


def from_manifest(path: Path, langs: Sequence[str | None], translating: bool = False) -> Manifest:
    """The manifest, with the corpus of summaries to train for as its first entry.

    A cross-lingual corpus is preferred, and then one with training pairs. If `translating`, a
    translator will write those pairs, so a corpus need not have any yet.
    """
    manifest = Manifest.load(path)
    wanted = [lang and (match_language(lang, manifest.languages) or lang) for lang in langs]
    fitting = [
        entry
        for entry in manifest.entries
        if entry.kind == "summaries"
        if all(asked in (None, own) for asked, own in zip(wanted, entry.langs, strict=True))
    ]
    if not translating:
        trainable = [entry for entry in fitting if "train" in entry.sources]
        fitting = trainable or [entry for entry in fitting if len(entry.sources) == 2]
    fitting = [entry for entry in fitting if len(set(entry.langs)) == 2] or fitting
    if translating and not fitting and all(wanted):
        pair = tuple(language_code(lang or "") for lang in wanted)
        fitting = [Entry("summaries", pair, "pairs", 1.0, {})]
        manifest = replace(manifest, languages=list(dict.fromkeys([*manifest.languages, *pair])))
    if len(directions := sorted({"-".join(entry.langs) for entry in fitting})) != 1:
        found = (
            f"training summaries for {', '.join(directions)}" if fitting else "no such summaries"
        )
        raise InputError(f"{path} has {found}; name the languages of one corpus with -s and -t")
    return _led_by(manifest, fitting)


def with_main_pairs(manifest: Manifest) -> Manifest:
    """Led by pairs to train on. Machine-made ones get the valid and test sets that people wrote."""
    langs = manifest.entries[0].langs
    peers = [each for each in manifest.entries if (each.kind, each.langs) == ("summaries", langs)]
    trainable = [each for each in peers if "train" in each.sources]
    main, *others = _led_by(manifest, trainable or peers).entries
    if main.machine_made:
        written = {split: manifest.written(main, split) for split in ("valid", "test")}
        main = replace(main, sources=main.sources | {s: own for s, own in written.items() if own})
    return replace(manifest, entries=[main, *(each for each in others if each.sources)])


def _led_by(manifest: Manifest, candidates: list[Entry]) -> Manifest:
    main = max(candidates, key=lambda entry: (not entry.machine_made, "test" in entry.sources))
    return replace(
        manifest, entries=[main, *(each for each in manifest.entries if each is not main)]
    )


def for_a_teacher(path: Path, langs: Sequence[str | None]) -> Manifest:
    """Its pairs are yet to be made."""
    pair = language_pair(path, langs)
    entries = [Entry("summaries", pair, "pairs", 1.0, {})]
    return Manifest(path, list(dict.fromkeys(pair)), None, None, entries)


def language_pair(path: Path, langs: Sequence[str | None]) -> tuple[str, str]:
    if not all(langs):
        raise InputError(f"{path}: name the articles' language with -s, and the summaries' with -t")
    source, target = (language_code(lang or "") for lang in langs)
    return source, match_language(target, [source]) or target


def with_own_splits(
    manifest: Manifest,
    given: Mapping[str, Sequence[str | Path]],
    fields: Sequence[str],
    encoding: str | None,
) -> Manifest:
    """Each of the user's valid and test sets is a table with these fields, or two files."""
    main, *others = manifest.entries
    sources = dict(main.sources)
    for split, paths in given.items():
        if len(paths) > 2 or (len(paths) == 1 and not fields):
            raise InputError(
                f"--{split} takes two files that pair line by line, or one table with --fields"
            )
        if paths:
            sources[split] = pairs_in(paths, fields if len(paths) == 1 else (), None, encoding)
    return replace(manifest, entries=[replace(main, sources=sources), *others])


def read_corpora(manifest: Manifest) -> Corpora:
    """Read the pairs once, and refuse too few of them, or languages that do not fit."""
    main = manifest.entries[0]
    if "train" not in main.sources:
        _check_all_languages(manifest, [])
        return Corpora(
            manifest, np.empty((0, 2), np.uint64), spread_rows(main.sources["valid"], SAMPLE), 0
        )
    keys = np.concatenate([keys_of(rows) for _, rows in main.sources["train"].batches()])
    whole = (keys != BLANK).all(1)
    where = main.sources["train"].files[0][0]
    if (articles := len(np.unique(keys[whole, 0]))) < FEWEST_ARTICLES:
        raise InputError(
            f"{where} has {articles} different articles with a summary; "
            f"training, validating and testing need at least {FEWEST_ARTICLES}"
        )
    if not whole.all():
        logger.warning(f"warning: {where}: {(~whole).sum():,} rows with an empty side are left out")
    chosen = set(np.flatnonzero(whole)[:: max(1, int(whole.sum()) // SAMPLE)].tolist())
    sample = [row for number, row in enumerate(rows_of(main.sources["train"])) if number in chosen]
    _check_all_languages(manifest, sample)
    if sum(len(summary.encode()) - 2 * len(text.encode()) for text, summary in sample) > 0:
        raise InputError(
            f"{where}: the summaries are far longer than the articles; name the article first"
        )
    made = [each for each in manifest.entries[1:] if each.machine_made and each.langs == main.langs]
    more = sum(
        1 for each in made if "train" in each.sources for _ in rows_of(each.sources["train"])
    )
    return Corpora(manifest, keys, sample, len(keys) + more)


def _check_all_languages(manifest: Manifest, sample: list[Row]) -> None:
    """By the `sample` of the training pairs, and the first rows of all else."""
    main = manifest.entries[0]
    for entry in (each for each in manifest.entries if not each.is_dictionary):
        for source in entry.sources.values():
            rows = sample if source is main.sources.get("train") else next(source.batches())[1]
            check_languages(source, rows, entry.langs, main.langs)


def check_languages(
    source: Source, rows: list[Row], langs: Sequence[str], pair: Sequence[str]
) -> None:
    files = source.files[0]
    for side, lang in enumerate(langs):
        texts = [row[side] for row in rows]
        where = f"{files[0]}, field {source.fields[side]!r}" if source.fields else str(files[side])
        for other in pair:
            if is_rather_in(texts, lang, other):
                raise InputError(
                    f"{where} is in {english_name(other)}, not {english_name(lang)}; "
                    "the languages or the fields seem to be swapped"
                )
        check_script(where, texts, lang, "check the languages and the fields", "sampled row")


def language_code(lang: str) -> str:
    check_language_code(lang)
    if not LANGUAGE.fullmatch(code := stored_code(lang)):
        raise InputError(f"{lang!r} is not a language code; use one such as en, zh or de")
    return code
