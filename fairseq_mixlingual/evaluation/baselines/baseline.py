"""`baseline`, for Python users and for the command."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Literal, Protocol, TypedDict, get_args

from typing_extensions import Unpack

from fairseq_mixlingual.engines.batching import check_texts
from fairseq_mixlingual.errors import InputError, WrongTypeError, naming_arguments
from fairseq_mixlingual.evaluation.baselines import constant, lead, lexrank
from fairseq_mixlingual.evaluation.scoring.checks import check_language_code
from fairseq_mixlingual.evaluation.scoring.files import check_paired
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.pipeline.job import Job
from fairseq_mixlingual.pipeline.opening import open_model
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.reading import read
from fairseq_mixlingual.pipeline.repairing import sound_sentences
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import translation_step
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.pipeline.translating import Translator
from fairseq_mixlingual.text.sentences import split_sentences

logger = logging.getLogger(__name__)

Name = Literal["constant", "lead", "lexrank", "tetran", "tltran"]
CHUNK = 1000  # articles


class SizedTexts(Protocol):
    def __iter__(self) -> Iterator[str]: ...

    def __len__(self) -> int: ...


class Options(TypedDict, total=False):
    references: Sequence[str]  # constant: the training summaries
    any_words: bool  # constant: their best bag of words instead
    sentences: int | None  # lead, lexrank and tetran: 3 by default
    words: int | None  # lead: so many words instead
    tune_on: tuple[Sequence[str], Sequence[str]]  # lead: valid articles and references, for `words`
    target_lang: str  # this and the rest are for tetran and tltran
    checkpoint: str | Path | None  # the model that summarizes, and by default translates too
    translator: str | Path | None
    beam: int | None
    max_len: int | None
    no_repeat_ngram_size: int | None
    raw: bool
    device: str | None
    progress: bool


@naming_arguments(*Options.__annotations__)
def baseline(name: Name, texts: Iterable[str], lang: str, **options: Unpack[Options]) -> list[str]:
    """A baseline's summary of each text in `lang`. One that fails the checks is empty.

    >>> baseline("lead", ["Sales grew. Costs fell."], "en", sentences=1)
    ['Sales grew.']

    "constant" needs `references`. "tetran" (Zhu et al. 2019) translates into `target_lang` and then
    applies LexRank, and "tltran" summarizes and then translates. `Options` lists the keywords.
    """
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise WrongTypeError(
            f"unknown option {unknown[0]!r}; choose from {', '.join(Options.__annotations__)}"
        )
    return [summary.text for summary in baseline_summaries(name, check_texts(texts), lang, options)]


def baseline_summaries(
    name: str, articles: SizedTexts, lang: str, options: Options
) -> Iterable[Summary]:
    check_language_code(lang)
    count = options.get("sentences") or 3
    if name == "constant":
        best = constant.best_words if options.get("any_words") else constant.best_reference
        text = " ".join(best(check_texts(options.get("references", ())), Rouge(lang)).split())
        return (Summary(text) for _ in articles)
    if name == "lead":
        if words := options.get("words") or _tuned_words(options, lang):
            return (Summary(lead.lead_words(text, words)) for text in articles)
        return (Summary(lead.lead_sentences(text, count, lang)) for text in articles)
    if name == "lexrank":
        split = (split_sentences(read(text), lang) for text in articles)
        return (Summary(lexrank.extract(sentences, count, lang)) for sentences in split)
    if name not in get_args(Name):
        raise InputError(f"unknown baseline {name!r}; choose from {', '.join(get_args(Name))}")
    return _translated(name, articles, lang, options, count)


def _tuned_words(options: Options, lang: str) -> int | None:
    if "tune_on" not in options:
        return None
    articles, references = map(check_texts, options["tune_on"])
    check_paired("--tune-on's references", len(references), "its articles", len(articles), "line")
    if not articles:
        raise InputError("--tune-on is empty; give it a valid split")
    words = lead.best_word_count(articles, references, Rouge(lang))
    logger.info(f"the best length is --words {words}")
    return words


def _translated(
    name: str, articles: SizedTexts, lang: str, options: Options, count: int
) -> Iterator[Summary]:
    target, checkpoint, device = (
        options.get("target_lang"),
        options.get("checkpoint"),
        options.get("device"),
    )
    translator_name = checkpoint if options.get("translator") is None else options["translator"]
    if not target or translator_name is None or (name == "tltran" and not checkpoint):
        raise InputError(f"{name} needs --target-lang and a --checkpoint")
    check_language_code(target)
    search = {key: options.get(key) for key in ("beam", "max_len", "no_repeat_ngram_size")}
    request = Request(
        None, lang, target, search, translator_options=search, raw=options.get("raw", False)
    )
    translator = open_model(translator_name, device)
    if name == "tltran" and checkpoint:
        model = translator if checkpoint == translator_name else open_model(checkpoint, device)
        pipeline = Pipeline(model, replace(request, objective="ms", translator=translator))
        with Job(pipeline, len(articles), options.get("progress", False)) as job:
            yield from job.over(_chunks(articles, job.chunk_size))
        return
    translate = Translator(translation_step(translator, lang, target), request.search, request.raw)
    for chunk in _chunks(articles, CHUNK):
        for pairs in translate.texts(list(map(read, chunk))):
            faults = sound_sentences([draft for _, draft in pairs], target).faults
            sentences = [draft.text for _, draft in pairs if draft.text and not draft.faults]
            text = "" if faults else lexrank.extract(sentences, count, target)
            yield Summary(text, lang, problems=list(faults))
    translator.report()


def _chunks(texts: Iterable[str], size: int) -> Iterator[list[str]]:
    remaining = iter(texts)
    return iter(lambda: list(islice(remaining, size)), [])
