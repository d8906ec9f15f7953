"""A checkpoint, an export or a public model that runs in this process."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from fairseq_mixlingual.checkpoints.export_folder import read_transformers_record
from fairseq_mixlingual.databin.integrity import checksum
from fairseq_mixlingual.engines.engine import Engine, Searcher
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing import catalogue
from fairseq_mixlingual.pipeline.instructions import around
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Search, TextModel
from fairseq_mixlingual.search.consensus import by_consensus
from fairseq_mixlingual.search.constraints import Constraints
from fairseq_mixlingual.search.hypotheses import Candidate, Hypothesis, SourceConstraints
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.text.terms import names_in
from fairseq_mixlingual.vocabulary.framing import BARE, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

SHORTEST_INPUT = 8
USUAL_BEAM = 16  # with a wider one, a batch has fewer texts


def identity_on_disk(path: Path) -> list[str]:
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [checksum(file) for file in files if file.is_file()]


class LocalModel(TextModel):
    def __init__(self, name: str, engine: Engine) -> None:
        self.name, self.engine, task = name, engine, engine.task
        self.routes, self.supports, self.parameters = (
            task.routes,
            engine.supports,
            engine.parameters,
        )
        self._vocabulary, self._path = task.vocabulary, Path(name).expanduser()
        self.pivot = task.pivot
        can_repair = "keep_language" in engine.supports  # an export could only drop the sentence
        self.translates_every_word = task.translates_every_word and can_repair
        is_our_export = self._path.is_dir() and read_transformers_record(self._path) is not None
        self.is_published = bool(task.origin) and not task.command and not is_our_export
        self._encode = lru_cache(256)(self._vocabulary.encode)
        self._searcher = lru_cache(16)(self._new_searcher)
        self._settings = lru_cache(64)(self._new_settings)
        self._as_read = lru_cache(1 << 14)(self._round_trip)

    @cached_property
    def identity(self) -> str | list[str]:
        if self._path.exists():
            return identity_on_disk(self._path)
        return f"{self.name}@{self.engine.task.origin.get('revision')}"

    @property
    def languages(self) -> list[str]:
        return self._vocabulary.all_languages

    @cached_property
    def invents_below(self) -> float | None:
        entry = self.is_published and catalogue.find(self.engine.task.origin["name"], {})
        return entry.invents_below if entry else None

    def spelling_of(self, lang: str) -> str | None:
        conventions = self._vocabulary.conventions
        if not conventions:
            return match_language(lang, self.languages) if self.languages else lang
        spelling = self._vocabulary.resolve_language(lang)
        return None if conventions.codes and spelling not in self.languages else spelling

    def settings(self, search: Search) -> SearchSettings:
        return self._settings(search)

    def check(self, route: Route, search: Search) -> None:
        self.max_input_length(route, search)
        Constraints(self.settings(search), self._vocabulary, route.target, None)
        self._searcher(self._framed(route), search, ())

    @property
    def is_told_the_target(self) -> bool:
        return bool(self._vocabulary.conventions and self._vocabulary.conventions.uses_codes)

    def with_instruction(self, instruction: str, objective: str | None) -> TextModel:
        if not (self._vocabulary.conventions or self.follows_instructions):
            raise InputError(f"{self.name} is told its task by tags; leave out --instruction")
        return super().with_instruction(instruction, objective)

    def size(self, text: str, lang: str) -> int:
        return len(self._encode(text, lang))

    def max_input_length(self, route: Route, search: Search) -> int:
        max_length = self._room(route, search)
        if search.max_source_len is None:
            return max_length
        if not SHORTEST_INPUT <= search.max_source_len <= max_length:
            raise InputError(
                f"--max-source-len must be from {SHORTEST_INPUT} to this model's {max_length}, "
                f"not {search.max_source_len}"
            )
        return search.max_source_len

    def as_read(self, text: str, lang: str) -> str:
        return self._as_read(text, lang)

    def generate(self, route: Route, prompts: Sequence[Prompt]) -> list[list[Output]]:
        alike: dict[Search, list[int]] = defaultdict(list)
        for index, prompt in enumerate(prompts):
            alike[prompt.search].append(index)
        outputs: dict[int, list[Output]] = {}
        for search, indices in alike.items():
            found = self._generate(route, search, [prompts[index] for index in indices])
            outputs.update(zip(indices, found, strict=True))
        return [outputs[index] for index in range(len(prompts))]

    def _generate(self, route: Route, search: Search, prompts: list[Prompt]) -> list[list[Output]]:
        settings, max_length = self.settings(search), self.max_input_length(route, search)
        sources = [self._source(route, prompt, max_length) for prompt in prompts]
        constraints = [
            SourceConstraints(
                prompt.terms, names_in(prompt.text) if settings.controls.keep_language else ()
            )
            for prompt in prompts
        ]
        terms = {term for prompt in prompts for term in prompt.terms} if search.shortlist else ()
        searcher = self._searcher(self._framed(route), search, tuple(sorted(terms)))
        width = settings.nbest if settings.sampling else settings.beam
        batch_size = min(search.batch_size, max(1, search.batch_size * USUAL_BEAM // width))
        found = searcher(sources, constraints, batch_size)
        return [
            self._ranked(
                [self._output(each, route, prompt) for each in own], settings, route.target
            )
            for own, prompt in zip(found, prompts, strict=True)
        ]

    def _framed(self, route: Route) -> Route:
        """A model that others trained without instructions gets none to summarize."""
        conventions = self._vocabulary.conventions
        has_seen_none = self.is_published and conventions and conventions.objective != "mlm"
        is_bare = self.instruction_for(route) or (has_seen_none and route.objective != "mt")
        return route._replace(objective=BARE) if is_bare else route

    def _room(self, route: Route, search: Search) -> int:
        """The positions that are left for a text."""
        words = around(self.instruction_for(route) or "{text}", route)
        taken = sum(self.size(part, route.source) for part in words)
        frame = self.engine.framing(self._framed(route))
        return frame.max_text_length(self.engine.task.max_source_positions - taken)

    def _source(self, route: Route, prompt: Prompt, max_length: int) -> Tokens:
        """An instruction is split together with its text, as transformers would split them."""
        before, after = around(self.instruction_for(route) or "{text}", route)
        if self.size(prompt.text, route.source) <= max_length:
            return self._encode(before + prompt.text + after, route.source)
        opening = self._encode(before + prompt.text, route.source)
        kept = opening[: max_length + self.size(before, route.source)]
        return np.concatenate([kept, self._encode(after, route.source)])

    def _output(self, found: Hypothesis, route: Route, prompt: Prompt) -> Output:
        text = self._vocabulary.decode(found.tokens)
        has_gaps = self._vocabulary.unk in found.tokens
        with_gaps = self._vocabulary.decode_with_gaps(found.tokens) if has_gaps else text
        mean = sum(found.log_probs) / len(found.log_probs) if found.log_probs else None
        return Output(text, with_gaps, found.score, found.is_cut, mean_log_prob=mean)

    def _ranked(self, outputs: list[Output], settings: SearchSettings, lang: str) -> list[Output]:
        """A text that the search found in other pieces too comes again only after the others."""
        if settings.consensus:
            scores = dict(
                by_consensus([Candidate(each.text, each.score) for each in outputs], lang)
            )
            outputs = [each._replace(score=scores[each.text]) for each in outputs]
            outputs.sort(key=lambda each: -each.score)
        firsts = {each.text: each for each in reversed(outputs)}
        return sorted(outputs, key=lambda each: firsts[each.text] is not each)

    def _new_settings(self, search: Search) -> SearchSettings:
        settings = self.engine.defaults.overridden(**dict(search.options))
        return settings.changed(whole_ending=search.whole_ending)

    def _new_searcher(self, route: Route, search: Search, terms: tuple[str, ...]) -> Searcher:
        """A shortlist gains the pieces of all that an output must have."""
        settings, shortlist = self.settings(search), None
        if search.shortlist:
            constraints = Constraints(settings, self._vocabulary, route.target, None)
            demanded = [*map(constraints.spell, terms), *constraints.terms, constraints.prefix]
            forms = chain.from_iterable(term.forms for term in demanded if term)
            pieces = np.array(list(chain.from_iterable(forms)), np.int64)
            shortlist = np.union1d(self.engine.task.shortlist(route.target), pieces)
        return self.engine.searcher(route, settings, shortlist)

    def _round_trip(self, text: str, lang: str) -> str:
        return self._vocabulary.decode_with_gaps(self._vocabulary.encode(text, lang).tolist())
