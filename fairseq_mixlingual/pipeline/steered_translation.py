"""Making a translation obey constraints that are about the whole text, a sentence at a time."""

import math
from collections.abc import Mapping
from dataclasses import replace

from fairseq_mixlingual.pipeline.constraints import Constraints
from fairseq_mixlingual.pipeline.repairing import sound_sentences
from fairseq_mixlingual.pipeline.summary import Draft, Problem
from fairseq_mixlingual.pipeline.translating import SentencePairs, Translator
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.text.terms import fold, has_term

MARGIN = 1.15  # on the least length, since two languages' lengths go together only roughly
MOST_SEARCHED = 100  # sentences of an article
OVER_THE_LIMIT = Problem("controls", "the last sentences were left out, to keep to --max-words")


def pivot_length(pairs: SentencePairs, lang: str, constraints: Constraints) -> Constraints | None:
    """The length that a summary in `lang` needs, if that of its translation is not allowed."""
    count = constraints.count(sound_sentences([draft for _, draft in pairs], constraints.lang).text)
    pivot = Constraints(lang)
    ratio = pivot.count(join_sentences((sentence for sentence, _ in pairs), lang)) / max(count, 1)
    if constraints.max_words and count > constraints.max_words:
        return replace(pivot, max_words=max(1, math.floor(ratio * constraints.max_words)))
    if count < constraints.min_words:
        return replace(pivot, min_words=math.ceil(MARGIN * ratio * constraints.min_words) + 1)
    return None


def with_required_terms(
    translator: Translator,
    pairs: SentencePairs,
    article: str,
    constraints: Constraints,
    source_terms: Mapping[str, str],
) -> SentencePairs:
    """A summary that lacks a required term gains the article's first sentence that has it.

    Forcing the term into a sentence about something else would make that sentence untrue.
    """
    lang = translator.step.route.source

    def is_about(term: str, sentence: str) -> bool:
        return has_term(fold(sentence, lang), fold(source_terms.get(term, term), lang))

    pairs = list(pairs)
    for term in constraints.require:
        lacks = Constraints(constraints.lang, require=(term,)).missing_terms
        if any(is_about(term, sentence) or not lacks(draft.text) for sentence, draft in pairs):
            continue
        sentences = split_sentences(article, lang)
        found = [each for each in sentences if is_about(term, each)][:1]
        # A term that is given only in the target language shows once the article is translated.
        tried = found or sentences[:MOST_SEARCHED]
        for sentence, draft in zip(tried, translator.sentences(tried), strict=True):
            if not draft.faults and (found or not lacks(draft.text)):
                pairs.append((sentence, draft))
                break
    return pairs


def obeying(
    translator: Translator,
    pairs: SentencePairs,
    constraints: Constraints,
    source_terms: Mapping[str, str],
) -> Draft:
    """The sentences' translations as one text. Only those that must change are searched again.

    `source_terms` has the source language's word for a required term, if a glossary gave it.
    """
    lang, source = constraints.lang, " ".join(sentence for sentence, _ in pairs)
    whole = sound_sentences([draft for _, draft in pairs], lang)
    if whole.faults or not constraints.broken_by(whole.text, source):
        return _with_pivot(whole, pairs, translator)

    sentences, drafts = map(list, zip(*(each for each in pairs if not each[1].faults), strict=True))
    rules = [replace(constraints, min_words=0, max_words=None, prefix="", require=())] * len(drafts)
    rules[0] = replace(rules[0], prefix=constraints.prefix)
    for term in constraints.require:
        place = _place_for(term, source_terms.get(term, term), translator, sentences, drafts, rules)
        rules[place] = replace(rules[place], require=(*rules[place].require, term))
    broken = [n for n, draft in enumerate(drafts) if rules[n].broken_by(draft.text, sentences[n])]
    steered = translator.sentences([sentences[n] for n in broken], [rules[n] for n in broken])
    for place, draft in zip(broken, steered, strict=True):
        drafts[place] = draft

    def excess() -> int:
        text = join_sentences((draft.text for draft in drafts if not draft.faults), lang)
        return constraints.count(text) - (constraints.max_words or constraints.count(text))

    count = len(drafts)
    for place in reversed(range(count)):
        if excess() > 0 and len(drafts) > 1 and not rules[place].given_text:
            del sentences[place], drafts[place], rules[place]
    if 0 < (over := excess()) < constraints.count(drafts[-1].text):
        shorter = replace(rules[-1], max_words=constraints.count(drafts[-1].text) - over)
        (drafts[-1],) = translator.sentences(sentences[-1:], [shorter])

    found = sound_sentences(drafts, lang)
    notes = [*whole.notes, *found.notes, *([OVER_THE_LIMIT] if len(drafts) < count else [])]
    found = replace(found, notes=tuple(dict.fromkeys(notes)))
    if not found.faults and constraints.broken_by(found.text, source):
        found = replace(found, faults=(constraints.problem(),))
    return _with_pivot(found, list(zip(sentences, drafts, strict=True)), translator)


def _with_pivot(whole: Draft, pairs: SentencePairs, translator: Translator) -> Draft:
    pivot = join_sentences((sentence for sentence, _ in pairs), translator.step.route.source)
    sound = tuple((sentence, draft.text) for sentence, draft in pairs if not draft.faults)
    return replace(whole, pivot=pivot, translations=sound)


def _place_for(
    term: str,
    source_term: str,
    translator: Translator,
    sentences: list[str],
    drafts: list[Draft],
    rules: list[Constraints],
) -> int:
    """The sentence that has the term in either language, or else the one that it harms least."""
    lang, with_term = translator.step.route.source, Constraints(rules[0].lang, require=(term,))
    for place, draft in enumerate(drafts):
        if not with_term.missing_terms(draft.text):
            return place
    for place, sentence in enumerate(sentences):
        if len(sentences) == 1 or has_term(fold(sentence, lang), fold(source_term, lang)):
            return place
    tried = translator.sentences(sentences, [with_term] * len(sentences))
    return min(
        range(len(sentences)),
        key=lambda n: (
            bool(tried[n].faults),
            bool(tried[n].notes),
            drafts[n].score - tried[n].score,
        ),
    )
