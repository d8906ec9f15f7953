"""From texts to their candidates, by one route of one model."""

import logging
from collections.abc import Sequence
from itertools import chain

import numpy as np

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.progress import progress_bar
from fairseq_mixlingual.generation.batching import SourceEncoder, map_in_batches
from fairseq_mixlingual.generation.condense import Condenser
from fairseq_mixlingual.generation.consensus import by_consensus
from fairseq_mixlingual.generation.controls import Controls
from fairseq_mixlingual.generation.hypotheses import Candidate, Demands, Hypothesis
from fairseq_mixlingual.generation.request import LONG, Engine, Request
from fairseq_mixlingual.generation.settings import TEXT_CONTROLS, flag_of
from fairseq_mixlingual.text.identification import is_other_language
from fairseq_mixlingual.text.terms import names_in
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

logger = logging.getLogger(__name__)

LEAST_ROOM = 8
USUAL_BEAM = 16  # with a wider one, a batch has fewer texts


class RouteSearch:
    """Call it on the `total` texts, a chunk at a time. As it closes, it warns of what it saw."""

    def __init__(
        self,
        engine: Engine,
        route: Route,
        request: Request,
        total: int | None,
        terms: Sequence[str] = (),
    ) -> None:
        """`terms` are all those that a text may demand."""
        self.request, self.route, self.vocabulary = request, route, engine.task.vocabulary
        self.settings = engine.defaults.overridden(**request.search)
        controls = Controls(self.settings, self.vocabulary, route.target, None)
        demanded = [controls.term(text, "--glossary") for text in terms] + controls.terms
        shortlist = None
        if request.shortlist:
            forms = (term.forms for term in filter(None, [*demanded, controls.prefix]))
            pieces = np.array(list(chain.from_iterable(chain.from_iterable(forms))), np.int64)
            shortlist = np.union1d(engine.task.shortlist(route.target), pieces)
        self.search = engine.searcher(route, self.settings, shortlist)

        room = engine.framing(route).text_room(engine.task.max_source_positions)
        if request.max_source_len is not None:
            if not LEAST_ROOM <= request.max_source_len <= room:
                raise InputError(
                    f"--max-source-len must be from {LEAST_ROOM} to this model's {room}, "
                    f"not {request.max_source_len}"
                )
            room = request.max_source_len
        if request.long not in LONG:
            raise InputError(f"--long is {' or '.join(LONG)}, not {request.long!r}")
        self.condense = None
        if request.long == "condense":
            if route.objective == "mt":
                raise InputError("--long condense is for summaries; leave it out to translate")
            self.condense = Condenser(self.vocabulary, route.source, room)
        self.encode = SourceEncoder(self.vocabulary, route.source, room)
        self.cut = self.foreign = 0
        self.bar = progress_bar(str(route), total, request.progress, unit=" texts")

    def __call__(
        self, texts: Sequence[str], terms: Sequence[Sequence[str]] = ()
    ) -> list[list[Candidate]]:
        """Each text's candidates, best first. With `terms`, each text has some to require."""
        settings = self.settings
        if self.condense:
            read = progress_bar(
                "condensing", None, self.request.progress, iterable=texts, leave=False
            )
            texts = list(map(self.condense, read))
        names = map(names_in, texts) if settings.keep_language else [()] * len(texts)
        demands = list(map(Demands, terms or [()] * len(texts), names))
        sources, size = self.encode(texts), self.request.batch_size
        width = settings.nbest if settings.sampling else settings.beam
        size = min(size, max(1, size * USUAL_BEAM // width))
        found = map_in_batches(self._search, sources, size, self.bar.update, demands)
        for number, (each, demand) in enumerate(zip(found, demands, strict=True)):
            if not each:
                raise self._impossible(self.encode.texts - len(texts) + number + 1, demand)
        candidates = list(map(self._candidates, found))
        self.cut += sum(
            len(best.tokens) - (self.vocabulary.eos in best.tokens) >= settings.max_len
            for best, *_ in found
        )
        self.foreign += sum(
            is_other_language(best.text, self.route.target, self.route.source)
            for best, *_ in candidates
        )
        return candidates

    def texts(self, texts: list[str]) -> list[str]:
        return [best.text for best, *_ in self(texts)]

    def __enter__(self) -> "RouteSearch":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self.bar.close()
        if error is None:
            self._warn()

    def _warn(self) -> None:
        translates, total = self.route.objective == "mt", self.encode.texts
        self.encode.warn("" if translates else "; --long condense reads them to the end")
        if self.cut and translates and self.request.search.get("max_len") is None:
            logger.warning(
                f"{self.cut:,} of {total:,} translations are cut at {self.settings.max_len} "
                "pieces; translate shorter texts, or raise --max-len"
            )
        if self.foreign:
            cure = "" if self.settings.keep_language else "; try --keep-language"
            logger.warning(
                f"{self.foreign:,} of {total:,} outputs are not in {self.route.target}{cure}"
            )

    def _search(self, sources: list[Tokens], demands: list[Demands]) -> list[list[Hypothesis]]:
        kept = None if self.settings.consensus else 2 * self.settings.nbest
        return [each[:kept] for each in self.search(sources, demands)]

    def _candidates(self, found: list[Hypothesis]) -> list[Candidate]:
        """A text that a beam found in other pieces too comes again only to make up the number."""
        count = self.settings.nbest
        found = found if count > 1 or self.settings.consensus else found[:1]
        every = [Candidate(self.vocabulary.decode(each.tokens), each.score) for each in found]
        if self.settings.consensus:
            every = by_consensus(every, self.route.target)
        firsts = {each.text: each for each in reversed(every)}
        chosen = sorted(every, key=lambda each: firsts[each.text] is not each)[:count]
        return sorted(chosen, key=lambda each: -each.score)

    def _impossible(self, number: int, demands: Demands) -> InputError:
        flags = list(map(flag_of, self.settings.in_use(TEXT_CONTROLS)))
        flags += [f"the glossary's {', '.join(map(repr, demands.terms))}"] if demands.terms else []
        return InputError(
            f"text {number:,}: the search found no summary that obeys {' and '.join(flags)} within "
            "its lengths and its ban on repeats; allow a longer one, or ask for less"
        )
