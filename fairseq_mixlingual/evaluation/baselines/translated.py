"""The two pipelines of Zhu et al. (2019): TETran translates first, and TLTran translates last."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fairseq_mixlingual.evaluation.baselines.lexrank import extract
from fairseq_mixlingual.pipeline.command_model import CommandModel
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.reading import read
from fairseq_mixlingual.pipeline.repairing import sound_sentences
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import translation_step
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.pipeline.translating import Translator


def tetran(
    chunks: Iterable[Sequence[str]], translator: TextModel, request: Request, count: int
) -> Iterator[Summary]:
    """LexRank's choice among the translated sentences of each article."""
    assert request.source_lang and request.target_lang
    step = translation_step(translator, request.source_lang, request.target_lang)
    translate = Translator(step, request.search, request.raw or _is_measured_as_it_is(translator))
    for articles in chunks:
        for pairs in translate.texts(list(map(read, articles))):
            whole = sound_sentences([draft for _, draft in pairs], request.target_lang)
            sentences = [draft.text for _, draft in pairs if draft.text and not draft.faults]
            text = "" if whole.faults else extract(sentences, count, request.target_lang)
            yield Summary(text, request.source_lang, problems=list(whole.faults))


def tltran(model: TextModel, translator: TextModel, request: Request) -> Pipeline:
    raw_translator = _is_measured_as_it_is(translator)
    return Pipeline(
        model,
        replace(request, objective="ms", translator=translator, raw_translator=raw_translator),
    )


def _is_measured_as_it_is(translator: TextModel) -> bool:
    """A command is someone else's system, which a baseline is there to score, not to improve."""
    return isinstance(translator, CommandModel)
