"""Whether a sentence's evidence supports it: by an entailment model, its numbers and its names."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairseq_mixlingual.errors import FatalError, InputError
from fairseq_mixlingual.evidence.evidence import NOT_FOUND, Evidence
from fairseq_mixlingual.evidence.names import foreign_names
from fairseq_mixlingual.evidence.sources import SourceText
from fairseq_mixlingual.evidence.tracing import Claim, shares_words
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.text.languages import english_name
from fairseq_mixlingual.text.numbers import SourceNumbers
from fairseq_mixlingual.text.sentences import join_sentences

if TYPE_CHECKING:
    from fairseq_mixlingual.engines.encoders import EntailmentModel

ENGLISH = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
THRESHOLD = 0.5
LONGEST_PREMISE = 1200  # bytes of UTF-8, which go with a model's tokens better than characters
NOT_ENTAILED = "its sources do not seem to say this"
MISTRANSLATED = "its translation does not seem to say the same"


class Traced(NamedTuple):
    source: SourceText
    claim: Claim
    indices: list[int]  # of its sentences in the source

    @property
    def is_copied(self) -> bool:
        """Whether it is a whole sentence of the source, which needs no model to judge it."""
        words = self.claim.sentence.split()
        return any(self.source.sentences[index].text.split() == words for index in self.indices)

    def steps(self) -> list["Traced"]:
        sentence, lang, original = self.claim
        if not original:
            return [self]
        between = SourceText(original, self.source.lang)
        return [
            self._replace(claim=Claim(original, self.source.lang)),
            Traced(between, Claim(sentence, lang), list(range(len(between.sentences)))),
        ]

    def evidence(self, support: float | None = None, reason: str | None = None) -> Evidence:
        sources = [self.source.sentences[index] for index in self.indices]
        supported = None if support is None else reason is None
        return Evidence(self.claim.sentence, sources, support, supported, reason)


class Checker:
    """It checks what the reader gets, so a mistranslation shows too."""

    def __init__(self, model: str | Path | None = None, device: str | None = None) -> None:
        self._model, self._device = model and str(model), device

    def model_for(self, source_lang: str, lang: str) -> str:
        is_english = shares_words(source_lang, "en") and shares_words(lang, "en")
        return self._model or (ENGLISH if is_english else MULTILINGUAL)

    def load(self, source_lang: str, lang: str) -> "EntailmentModel":
        return _open_model(self.model_for(source_lang, lang), self._device)

    def unknown_language(self, source_lang: str, lang: str) -> str | None:
        known = _languages_of(self.model_for(source_lang, lang))
        unknown = (
            each for each in (lang, source_lang) if not any(shares_words(each, k) for k in known)
        )
        return next(unknown, None)

    def __call__(self, traced: Sequence[Traced]) -> list[Evidence]:
        """A translation is checked in two steps: its original against the source, and it against
        its original. The models are far better at each of those than at both in one.
        """
        steps = [each.steps() for each in traced]
        verdicts = iter(self._verdicts([step for each in steps for step in each]))
        found = []
        for each, own in zip(traced, steps, strict=True):
            (support, reason), *translation = islice(verdicts, len(own))
            for second, fault in translation:
                support = min(support, second)
                reason = reason or (MISTRANSLATED if fault in (NOT_ENTAILED, NOT_FOUND) else fault)
            found.append(each.evidence(support, reason))
        return found

    def _verdicts(self, traced: Sequence[Traced]) -> list[tuple[float, str | None]]:
        languages = [(each.source.lang, each.claim.lang) for each in traced]
        models = {pair: self.load(*pair) for pair in dict.fromkeys(languages)}
        reasons = list(map(self._plain_fault, traced))
        supports = [
            float(not why and each.is_copied) for each, why in zip(traced, reasons, strict=True)
        ]
        for pair, model in models.items():
            places = [n for n, each in enumerate(languages) if each == pair and not reasons[n]]
            for has_context in (False, True):  # a second try, for those that fail the first
                places = [n for n in places if supports[n] < THRESHOLD]
                asked = [
                    (_premise(traced[n], has_context), traced[n].claim.sentence) for n in places
                ]
                for place, support in zip(places, model(asked), strict=True):
                    supports[place] = max(supports[place], round(support, 4))
            for place in places:
                reasons[place] = NOT_ENTAILED if supports[place] < THRESHOLD else None
        return list(zip(supports, reasons, strict=True))

    def _plain_fault(self, traced: Traced) -> str | None:
        source, (sentence, lang, _), indices = traced
        if unknown := self.unknown_language(source.lang, lang):
            return f"it cannot be checked, since the checker does not know {english_name(unknown)}"
        if not indices:
            return NOT_FOUND
        if numbers := SourceNumbers(_premise(traced, True), source.lang).lacks(sentence, lang):
            return f"its sources lack the number {numbers[0][:40]!r}"
        if names := foreign_names(sentence, lang, source):
            return f"the text lacks the name {names[0][:40]!r}"
        return None


def _premise(traced: Traced, has_context: bool) -> str:
    """Its sources. What stands before them, and the text's opening, may say who is meant."""
    sentences, chosen = traced.source.sentences, set(traced.indices)
    before = [index - 1 for index in traced.indices if index]
    size = sum(len(sentences[index].text.encode(errors="replace")) for index in chosen)
    for index in dict.fromkeys([*before[:1], 0, *before[1:]]) if has_context else ():
        more = len(sentences[index].text.encode(errors="replace"))
        if index not in chosen and size + more <= LONGEST_PREMISE:
            chosen.add(index)
            size += more
    return join_sentences((sentences[index].text for index in sorted(chosen)), traced.source.lang)


@cache
def _languages_of(model: str) -> list[str]:
    """English, and those that its card lists."""
    listed = hub.read_card(model).get("language") or []
    # In YAML, Norwegian's code is a truth value.
    return ["en", *(each or "no" for each in (listed if isinstance(listed, list) else [listed]))]


@lru_cache(2)
def _open_model(name: str, device: str | None) -> "EntailmentModel":
    from fairseq_mixlingual.engines.encoders import EntailmentModel

    try:
        return EntailmentModel(name, device)
    except InputError as error:
        raise FatalError(f"the check needs a --checker: {error}") from None
