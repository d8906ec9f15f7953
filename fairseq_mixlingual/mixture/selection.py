"""From objectives and languages to the streams of a data-bin."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from fairseq_mixlingual.databin.corpus import Corpus
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.mixture.passages import PassageStream
from fairseq_mixlingual.mixture.stream import UNLIMITED, Stream
from fairseq_mixlingual.objectives.table import OBJECTIVES, NoiseRates, Table
from fairseq_mixlingual.vocabulary.framing import Framing, Route


@dataclass(frozen=True)
class Selection:
    """The part of a data-bin that a run may read, and how it is read."""

    data: DataBin
    source_lang: str | None = None
    target_lang: str | None = None
    names: Collection[str] = ()  # of corpora; none means all
    rates: NoiseRates = field(default_factory=NoiseRates)
    max_source: int = UNLIMITED  # positions; without a `framing`, tokens of text
    max_target: int = UNLIMITED  # tokens of text
    table: Table = field(default_factory=lambda: OBJECTIVES)
    framing: Framing | None = None

    def __post_init__(self) -> None:
        for side in ("source_lang", "target_lang"):
            if lang := getattr(self, side):
                object.__setattr__(self, side, self.data.vocabulary.resolve_language(lang))
        known = sorted({corpus.name for corpus in self.data.corpora})
        for name in self.names:
            if name not in known:
                raise InputError(f"unknown corpus {name!r}; choose from {', '.join(known)}")

    def streams(self, objective: str, split: str, keep_empty: bool = False) -> list[Stream]:
        """Every stream that has examples for the objective."""
        made = self.table[objective](self.data.vocabulary, self.rates)
        kind, streams = PassageStream if made.reads_passages else Stream, []
        for corpus, route in self.routes(objective, split):
            shards = corpus.open(split)
            if route.source != self._langs(corpus)[0]:
                shards = shards[::-1]
            room = made.room(self._max_text_length(route), self.max_target)
            streams.append(kind(corpus, route, made, shards[0], shards[-1], room, keep_empty))
        return [stream for stream in streams if len(stream)]

    def missing(self, objectives: Iterable[str], split: str) -> InputError:
        """The error for objectives that have no stream."""
        needs = []
        for name in objectives:
            objective = self.table[name]
            langs = "two languages" if objective.cross_lingual else "one language"
            needs.append(f"{name} needs a `{objective.kind}` corpus in {langs}")
        limits = {"-s": self.source_lang, "-t": self.target_lang, "--corpora": ",".join(self.names)}
        given = " ".join(f"{flag} {value}" for flag, value in limits.items() if value)
        return InputError(
            f"{' or '.join(needs)} with a {split} split{f' that fits {given}' if given else ''}, "
            "and the data has none; add one to corpora.yaml, or change the flags"
        )

    def routes(self, name: str, split: str) -> Iterator[tuple[Corpus, Route]]:
        objective = self.table[name]
        for corpus in self.data.corpora:
            named = not self.names or corpus.name in self.names
            if named and corpus.kind == objective.kind and split in corpus.splits:
                for direction in objective.directions(*self._langs(corpus)):
                    if self._wants(route := Route(name, *direction)):
                        yield corpus, route

    def _langs(self, corpus: Corpus) -> tuple[str, str]:
        resolve = self.data.vocabulary.resolve_language
        return resolve(corpus.langs[0]), resolve(corpus.langs[-1])

    def _max_text_length(self, route: Route) -> int:
        return (
            self.framing(route).max_text_length(self.max_source)
            if self.framing
            else self.max_source
        )

    def _wants(self, route: Route) -> bool:
        named = {self.source_lang, self.target_lang} - {None}
        objective = self.table[route.objective]
        if not objective.cross_lingual:
            return not named or route.source in named
        if not objective.generates:  # CMLM has two languages but no direction
            return named <= {route.source, route.target}
        return self.source_lang in (None, route.source) and self.target_lang in (None, route.target)
