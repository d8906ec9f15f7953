"""corpora.yaml, checked in full before any text is read."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from fairseq_mixlingual.databin.corpus import MAX_WEIGHT, SIDES, Corpus
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.preparation.bilingual import Dictionary, Translations, names_its_languages
from fairseq_mixlingual.preparation.source import WILDCARD, Source, find_files
from fairseq_mixlingual.text.languages import match_language

REQUIRED = ("languages", "corpora")
SETTINGS = ("vocab_size", "vocabulary")
SPLITS = ("train", "valid", "test")
OPTIONS = ("name", "format", "fields", "encoding", "lists", "weight", "machine_made", "dictionary")
LANGUAGE = re.compile(r"[A-Za-z0-9_]{1,32}")
NAME = re.compile(r"\w[\w.-]{0,79}")
MAX_PIECES = 1_000_000
MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 20
MAX_VALUES = 1_000_000  # with every alias written out


@dataclass(frozen=True, eq=False)
class Entry:
    """One corpus of a manifest."""

    kind: str
    langs: tuple[str, ...]
    name: str
    weight: float
    sources: dict[str, Source]  # by split
    machine_made: bool = False

    def __str__(self) -> str:
        return str(self.within(Path()))

    @property
    def is_dictionary(self) -> bool:
        return isinstance(self.sources.get("train"), Dictionary)

    def within(self, data_bin: Path) -> Corpus:
        return Corpus.at(data_bin, self.kind, self.langs, self.name)


@dataclass(frozen=True)
class Manifest:
    path: Path
    languages: list[str]
    vocab_size: int | None
    vocabulary: str | None  # a BERT's folder or Hugging Face name
    entries: list[Entry]
    exact_size: bool = True  # otherwise `vocab_size` gives way to what the text allows
    # Whether a corpus without a valid set gives some training rows for one.
    draws_valid: bool = True

    @property
    def files(self) -> list[Path]:
        """Itself, and every file that it lists."""
        sources = (source for entry in self.entries for source in entry.sources.values())
        return [self.path, *(path for each in sources for files in each.files for path in files)]

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        where = str(path)
        top = _mapping(_parse(path), where, REQUIRED, SETTINGS)
        languages = [stored_code(lang) for lang in _strings(top, "languages", where)]
        for lang in languages:
            if not LANGUAGE.fullmatch(lang):
                raise InputError(
                    f"{path}: {lang!r} is no language code; use letters, digits, hyphens and "
                    "underscores, as in `languages: [en, zh_TW]`"
                )
        if len({lang.lower() for lang in languages}) < len(languages):
            raise InputError(f"{path}: `languages` names a language twice; remove one")
        if not isinstance(top["corpora"], list) or not top["corpora"]:
            raise InputError(f"{path}: `corpora` must be a list of entries, each after a `- `")
        entries: list[Entry] = []
        for item in top["corpora"]:
            entries.append(_entry(item, path, languages, entries))
        size = _positive(top, "vocab_size", MAX_PIECES, where) if "vocab_size" in top else None
        bert = _string(top, "vocabulary", where)
        if bert and size:
            raise InputError(f"{path}: a BERT's `vocabulary` has its own size; remove `vocab_size`")
        return cls(path, languages, size, bert and _model_name(bert, path), entries)

    def with_written_valid(self) -> "Manifest":
        """Machine-made pairs share the valid set of written ones, so none is drawn from them."""
        entries = []
        for entry in self.entries:
            if entry.machine_made and (valid := self.written(entry, "valid")):
                entry = replace(entry, sources={"valid": valid} | entry.sources)
            entries.append(entry)
        return replace(self, entries=entries)

    def written(self, like: Entry, split: str) -> Source | None:
        """That split of the first corpus of this kind and these languages that people wrote."""
        peers = (
            each for each in self.entries if (each.kind, each.langs) == (like.kind, like.langs)
        )
        found = (each.sources.get(split) for each in peers if not each.machine_made)
        return next(filter(None, found), None)

    def machine_references(self) -> Iterator[tuple[Entry, str]]:
        """The valid and test sets that `prepare` would fill with machine-made text."""
        for entry in filter(lambda entry: entry.machine_made, self.entries):
            drawn = {"valid": entry.sources["train"]} if "train" in entry.sources else {}
            for split, source in (drawn | entry.sources).items():
                if split != "train" and source is not self.written(entry, split):
                    yield entry, split


def stored_code(lang: str) -> str:
    """The code as a data-bin spells it: in a folder's name, a hyphen stands between languages."""
    return lang.replace("-", "_")


class _Mapping(dict[str, Any]):
    line: int


class _Loader(yaml.BaseLoader):
    """Reads every scalar as a string, so `no` is Norwegian, and refuses a repeated key.

    `<<` merges other mappings in, as YAML 1.1 has it: a mapping's own keys win, then the earlier.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.aliased: set[yaml.Node] = set()
        self._depth = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}  # each one's levels and values

    def compose_node(self, parent: Any, index: Any) -> Any:
        """An alias counts as what it stands for: a few lines of them can spell billions."""
        is_alias, mark = self.check_event(yaml.AliasEvent), self.peek_event().start_mark
        too_deep = yaml.MarkedYAMLError(None, None, f"nested over {MAX_DEPTH} levels deep", mark)
        if self._depth >= MAX_DEPTH:
            raise too_deep
        self._depth += 1
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias:
            self.aliased.add(node)
            return node
        inside = [] if isinstance(node, yaml.ScalarNode) else node.value
        if isinstance(node, yaml.MappingNode):
            inside = [each for pair in inside for each in pair]
        extents = [self._extents.get(each, (0, 0)) for each in inside]
        levels = 1 + max((levels for levels, _ in extents), default=0)
        values = 1 + sum(values for _, values in extents)
        if levels > MAX_DEPTH:
            raise too_deep
        if values > MAX_VALUES:
            raise yaml.MarkedYAMLError(None, None, f"over {MAX_VALUES:,} values", mark)
        self._extents[node] = levels, values
        return node

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        if re.search("[\0\ud800-\udfff]", text):  # an escape can spell what no name can hold
            raise yaml.MarkedYAMLError(None, None, "a NUL or half of a character", node.start_mark)
        return text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(None, None, f"`{key.value}` is repeated", key.start_mark)
            seen.add(key.value)
        mapping = _Mapping(super().construct_mapping(node, deep))  # type: ignore[arg-type]
        mapping.line = node.start_mark.line + 1
        merged = mapping.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                problem = "`<<` takes a mapping or a list of them, as in `<<: *defaults`"
                raise yaml.MarkedYAMLError(None, None, problem, node.start_mark)
            mapping.update({key: value for key, value in other.items() if key not in mapping})
        return mapping


def _read(path: Path) -> str:
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (size := size + len(line) + 1) > MAX_CHARACTERS:
            raise InputError(
                f"{path} is longer than a manifest's limit of {MAX_CHARACTERS:,} characters; "
                "name the YAML file that lists the corpora, and use globs in it"
            )
    return "\n".join(lines)


def _parse(path: Path) -> Any:
    text = _read(path)
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        top = root and loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; quote a path that starts with *" if "alias" in str(error) else ""
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except (yaml.YAMLError, OverflowError, ValueError) as error:  # as for the escape \UFFFFFFFF
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None
    if isinstance(top, _Mapping):
        for key, value in root.value:  # type: ignore[union-attr]
            if value in loader.aliased and key.value not in (*REQUIRED, *SETTINGS):
                top.pop(key.value, None)  # it is there only to be referred to
    return top


def _entry(item: Any, path: Path, languages: list[str], earlier: list[Entry]) -> Entry:
    where = f"{path}, line {item.line}" if isinstance(item, _Mapping) else f"{path}, `corpora`"
    kind = _mapping(item, where, ["kind"], ["lang", "langs", *SPLITS, *OPTIONS])["kind"]
    if not isinstance(kind, str) or kind not in SIDES:
        raise InputError(f"{where}: unknown kind {kind!r:.40}; choose from {', '.join(SIDES)}")
    sides = len(SIDES[kind])
    key, example = ("lang", "en") if sides == 1 else ("langs", "[en, zh]")
    langs = _strings(_mapping(item, where, ["kind", key], [*SPLITS, *OPTIONS]), key, where)
    if len(langs) != sides:
        raise InputError(f"{where}: a {kind} corpus takes `{key}` in the form {example}")
    langs = [_listed(lang, languages, where) for lang in langs]
    if kind == "parallel" and langs[0] == langs[1]:
        raise InputError(f"{where}: a parallel corpus needs two different languages")

    fields = tuple(_strings(item, "fields", where)) if "fields" in item else ()
    if fields and len(fields) != sides:
        raise InputError(f"{where}: `fields` must name one field for each language in `{key}`")
    format, encoding, lists = (_string(item, key, where) for key in ("format", "encoding", "lists"))
    if lists not in (None, "join", "split"):
        raise InputError(f"{where}: `lists` must be join or split, not {lists!r}")
    if lists == "split" and len(fields) != 2:
        raise InputError(f"{where}: `lists: split` pairs the items of two `fields`; name them")
    patterns = {split: _strings(item, split, where) for split in SPLITS if split in item}
    if not patterns:
        raise InputError(f"{where}: this corpus has no files; add `train`")
    is_dictionary = _boolean(item, "dictionary", where)
    if is_dictionary and (kind != "parallel" or fields):
        raise InputError(f"{where}: a dictionary has `kind: parallel`, and no `fields`")
    sources: dict[str, Source] = {}
    for split, listed in patterns.items():
        try:
            if is_dictionary or (kind == "parallel" and names_its_languages(listed, format)):
                reader = Dictionary if is_dictionary else Translations
                files = find_files(path.parent, listed, paired=False)
                sources[split] = reader(files, tuple(langs), format, encoding)
            else:
                files = find_files(path.parent, listed, paired=sides == 2 and not fields)
                sources[split] = Source(files, fields, format, encoding, lists)
        except InputError as error:
            raise InputError(f"{where}, `{split}`: {error}") from None

    peers = [other for other in earlier if (other.kind, list(other.langs)) == (kind, langs)]
    if any(other.sources == sources for other in peers):
        raise InputError(f"{where}: this corpus is listed twice; to see more of it, set `weight`")
    taken = {other.name.lower() for other in peers}  # some file systems ignore case
    name = _string(item, "name", where) or _default_name(next(iter(patterns.values()))[0], taken)
    if not NAME.fullmatch(name):
        raise InputError(f"{where}: `name` becomes a folder; use letters, digits, _, - and .")
    if name.lower() in taken:
        raise InputError(f"{where}: another corpus is called {name!r}; choose another `name`")
    weight = _positive(item, "weight", float(MAX_WEIGHT), where) if "weight" in item else 1.0
    return Entry(kind, tuple(langs), name, weight, sources, _boolean(item, "machine_made", where))


def _listed(lang: str, languages: list[str], where: str) -> str:
    """The language as `languages` spells it."""
    try:
        found = match_language(stored_code(lang), languages)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if found is None:
        raise InputError(f"{where}: unknown language {lang!r}; add it to `languages`")
    return found


def _model_name(name: str, manifest: Path) -> str:
    """A folder is relative to the manifest, whatever the working directory holds."""
    folder = manifest.parent / os.path.expanduser(name)
    return str(folder.absolute()) if folder.exists() or os.path.exists(name) else name


def _default_name(pattern: str, taken: set[str]) -> str:
    """wiki.en.txt is called wiki, and cnndm/train.source is called cnndm."""
    parts = WILDCARD.sub("", pattern).split(os.sep)
    stems = [re.sub(r"[^\w-]+", "_", part.partition(".")[0])[:60].strip("_-") for part in parts]
    stem = next((stem for stem in reversed(stems) if stem not in ("", *SPLITS)), "corpus")
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if name.lower() not in taken)


def _mapping(value: Any, where: str, required: Sequence[str], optional: Sequence[str]) -> _Mapping:
    if not isinstance(value, _Mapping):
        raise InputError(f"{where}: expected `key: value` pairs, with {' and '.join(required)}")
    known = [*required, *optional]
    for key in value:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, 1)
            advice = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(known)}"
            raise InputError(f"{where}: unknown key {key!r}; {advice}")
    for key in required:
        if key not in value:
            raise InputError(f"{where}: `{key}` is missing; add it")
    return value


def _strings(mapping: _Mapping, key: str, where: str) -> list[str]:
    values = mapping[key] if isinstance(mapping[key], list) else [mapping[key]]
    if not values or not all(value and isinstance(value, str) for value in values):
        raise InputError(
            f"{where}: `{key}` must be a value or a list of values, none of them empty"
        )
    return values


def _string(mapping: _Mapping, key: str, where: str) -> str | None:
    if key in mapping and not (mapping[key] and isinstance(mapping[key], str)):
        raise InputError(f"{where}: `{key}` must be a single value")
    return mapping.get(key)


def _boolean(mapping: _Mapping, key: str, where: str) -> bool:
    value = (_string(mapping, key, where) or "false").lower()
    if value not in ("true", "false"):
        raise InputError(f"{where}: `{key}` must be true or false, not {value!r}")
    return value == "true"


def _positive(mapping: _Mapping, key: str, most: float, where: str) -> Any:
    """A number of the same type as `most`."""
    try:
        if 0 < (value := type(most)(mapping[key])) <= most:
            return value
    except (TypeError, ValueError):
        pass
    sort = "whole number" if isinstance(most, int) else "number"
    raise InputError(
        f"{where}: `{key}` must be a {sort} above 0, not {mapping[key]!r:.40}; "
        f"the limit is {most:,.0f}"
    )
