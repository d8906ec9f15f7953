"""Repair: mend the text, try the next candidate, search again, or leave a sentence out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from fairseq_mixlingual.pipeline.summary import Draft, Problem
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Search, Step
from fairseq_mixlingual.text.layout import has_final_stop
from fairseq_mixlingual.text.scripts import foreign_letters
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.text.words import split_words

MOST_SEARCHES = 3
WIDER_BEAM = 4


class Job(Protocol):
    """One text on its way through one step."""

    prompt: Prompt

    def take(self, outputs: list[Output]) -> Prompt | None:
        """Consider the outputs of `prompt`. The answer is a prompt to try next, if one may help."""


def search_until_sound(step: Step, jobs: Sequence[Job]) -> None:
    """All the jobs search together, and then those that are not done."""
    for _ in range(MOST_SEARCHES):
        found = step.model.generate(step.route, [job.prompt for job in jobs]) if jobs else []
        going_on = []
        for job, outputs in zip(jobs, found, strict=True):
            again = job.take(outputs)
            if again and again != job.prompt:
                job.prompt = again
                going_on.append(job)
        jobs = going_on


def stricter(
    step: Step, search: Search, faults: Sequence[Problem], invented_names: Sequence[str]
) -> Search:
    """A search that has more candidates, and rules out these faults as far as the model can."""
    kinds, settings = {fault.kind for fault in faults}, step.model.settings(search)
    options: dict[str, object] = {}
    if settings.sampling:
        options["nbest"] = max(settings.nbest, WIDER_BEAM)
    elif settings.beam < WIDER_BEAM:
        options["beam"] = WIDER_BEAM
    if kinds & {"empty", "loop"} and not 0 < settings.no_repeat_ngram_size <= 3:
        options["no_repeat_ngram_size"] = 3
    if "empty" in kinds and not settings.controls.min_words:
        options["min_words"] = min(3, settings.controls.max_words or 3)
    if invented_names:
        options["forbid"] = tuple(dict.fromkeys([*settings.controls.forbid, *invented_names]))
    if "wrong_language" in kinds and foreign_letters(step.route.target):
        options["keep_language"] = True
    if step.model.follows_instructions:  # it is told what was wrong, which costs no wider search
        options = {k: v for k, v in options.items() if k not in ("beam", "nbest", "min_words")}
        search = replace(search, faults=(*search.faults, *sorted(kinds)))
    return search.changed(**{k: v for k, v in options.items() if k in step.model.supports})


def whole_sentences(text: str, lang: str) -> str:
    """Without the last sentence, if a limit has cut it short."""
    *whole, last = split_sentences(text, lang) or [""]
    if has_final_stop(last) and split_sentences(f"{last} The end.", lang)[-1] == "The end.":
        return text
    if len(sentences := split_sentences(f"{text} end.", lang)) > len(whole) + 1:
        whole = sentences[:-1]  # a text in lower case is split only if it ends like prose
    return join_sentences(whole, lang)


def breaks_off(text: str, lang: str) -> bool:
    """t5-small may stop within a sentence, since its training summaries were cut at a length."""
    is_open = text[-1:].isalnum() or text.endswith(("-", ",", ";", ":"))
    return is_open and whole_sentences(text, lang).endswith(".")


def with_final_stop(text: str, lang: str) -> str:
    """bart-large-cnn leaves it out after a quotation or a bracket, as its training text does."""
    if has_final_stop(text) or not text.endswith(("'", '"', "’", "”", ")")):
        return text
    *earlier, _ = split_sentences(text, lang)
    return f"{text}." if any(map(has_final_stop, earlier)) else text


def without_repeats(text: str, lang: str) -> str:
    """Without each sentence that has only the words of an earlier one."""
    sentences = split_sentences(text, lang)
    if len(sentences) < 2:
        return text
    kept: dict[str, str] = {}  # by their words
    for sentence in sentences:
        words = f" {' '.join(split_words(sentence, lang))} "
        if not any(words == earlier or (words in earlier and len(words) > 20) for earlier in kept):
            kept[words] = sentence
    return text if len(kept) == len(sentences) else join_sentences(kept.values(), lang)


def left_out(sentence: Draft) -> Problem:
    fault = sentence.faults[0]
    return replace(fault, message=f"a sentence was left out: {fault.message}")


def sound_sentences(sentences: Sequence[Draft], lang: str) -> Draft:
    """As one text. It has faults only if no sentence that says anything is sound."""
    sound = [each for each in sentences if not each.faults]
    faulty = [each for each in sentences if each.faults]
    if faulty and not any(map(str.isalnum, "".join(each.text for each in sound))):
        return Draft(
            join_sentences((each.text for each in sentences), lang), faults=faulty[0].faults
        )
    notes = [*map(left_out, faulty), *(note for each in sound for note in each.notes)]
    return Draft(join_sentences((each.text for each in sound), lang), notes=tuple(notes))
