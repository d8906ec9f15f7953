"""Summarizing from Python. It never imports fairseq, and torch only for a checkpoint."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.engines.batching import check_texts
from fairseq_mixlingual.errors import (
    InputError,
    WrongTypeError,
    naming_arguments,
    with_argument_names,
)
from fairseq_mixlingual.pipeline.choosing import Chooser, pipeline_for
from fairseq_mixlingual.pipeline.endpoint_model import EndpointModel, EndpointOptions, at_address
from fairseq_mixlingual.pipeline.job import summarize_all
from fairseq_mixlingual.pipeline.local_model import LocalModel
from fairseq_mixlingual.pipeline.opening import open_model
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.search.hypotheses import Candidate
from fairseq_mixlingual.search.options import OPTIONS

logger = logging.getLogger(__name__)

_REQUEST = {each.name for each in fields(Request)} - {"options", "translator_options", "device"}
_KEYWORDS = {*_REQUEST, *OPTIONS}
MOST_UNPICKLED = 2  # that a process keeps loaded: a summarizer, and its translator


class _Origin(NamedTuple):
    """What `Summarizer.load` was given, such that another process finds the same model."""

    path: str | None = None
    device: str | None = None
    precision: str | None = None
    base_url: str | None = None
    concurrency: int = 8
    timeout: float = 120


class Summarizer:
    """A trained model. Make one with `Summarizer.load`.

    A pickled one holds only the model's name, so the workers of `datasets.map` or Ray load it for
    themselves, each once.
    """

    def __init__(self, model: TextModel | Chooser, origin: _Origin | None = None) -> None:
        origin = origin or _Origin()
        self._model, self._origin = model, origin
        self._device, self._base_url = origin.device, origin.base_url
        self._version = _version_of(origin.path) if isinstance(model, LocalModel) else None

    def __reduce__(self) -> tuple[Any, ...]:
        origin, model = self._origin, self._model
        if (
            isinstance(model, LocalModel) and not self._version
        ):  # it is on the hub, which may move on
            name, revision = model.name.partition("@")[0], model.engine.task.origin["revision"]
            origin = origin._replace(path=f"{name}@{revision}")
        return _unpickled, (origin, self._version)

    @classmethod
    @naming_arguments()
    def load(
        cls,
        path: str | Path | None = None,
        device: str | None = None,
        *,
        precision: str | None = None,
        base_url: str | None = None,
        concurrency: int = 8,
        timeout: float = 120,
    ) -> "Summarizer":
        """Load a checkpoint, a folder from `mixlingual export`, or a public model.

        A public model is a folder that transformers saved, or a Hugging Face name, which may end
        in @REVISION. The device, such as "cpu" or "cuda:1", defaults to the GPU if there is one.
        The precision is "float32", unless you choose "int8" (on a CPU) or "bf16" for speed.

        "openai:NAME" is a model at the OpenAI-compatible endpoint `base_url`, which gets up to
        `concurrency` requests at once, and `timeout` seconds for each. Without a `path`, a model is
        chosen for each text's language, and the choice is logged before anything is downloaded.
        """
        device, options = device and str(device), (precision, base_url, concurrency, timeout)
        if path is None:
            return cls(Chooser(device, precision), _Origin(None, device, *options))
        endpoint = EndpointOptions(concurrency, timeout)
        model = open_model(at_address(path, base_url), device, precision, endpoint)
        own = Path(path).expanduser()
        is_on_disk = isinstance(model, LocalModel) and own.exists()
        return cls(model, _Origin(str(own.absolute() if is_on_disk else path), device, *options))

    @property
    def languages(self) -> list[str]:
        """None are listed if it may know any."""
        return [] if isinstance(self._model, Chooser) else self._model.languages

    @property
    def usage(self) -> dict[str, int]:
        """The `requests`, `prompt_tokens` and `completion_tokens` that an endpoint has counted."""
        return dict(self._model.client.usage) if isinstance(self._model, EndpointModel) else {}

    def summarize(
        self,
        texts: Iterable[str],
        target_lang: str | None = None,
        *,
        source_lang: str | None = None,
        objective: str | None = None,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        shortlist: bool = False,
        batch_size: int = 32,
        progress: bool = False,
        translator: "Summarizer | str | Path | None" = None,
        translate_first: bool = False,
        long: str | None = None,
        max_source_len: int | None = None,
        glossary: str | Path | Mapping[str, str] | None = None,
        raw: bool = False,
        instruction: str | None = None,
        **search: Any,
    ) -> list[str]:
        """One summary for each text, in order. An empty text gets an empty summary.

        Each text's language is identified, unless `source_lang` names it. The summaries' language
        defaults to the one that the model was trained to write. With `objective="mt"`, the texts
        are translated instead. The search defaults to that of the model's paper, or to a public
        model's own, and takes the search flags of `mixlingual summarize` as keywords. Lengths are
        in subword pieces. `shortlist` considers only the pieces that are common in the target
        language.

        With a `translator`, which is a loaded model or a name, this model summarizes within one
        language, and the translator translates a sentence at a time, with its own settings. It
        translates the summaries, unless `translate_first` is set or this model summarizes only in
        the target language.

        A text with more than `max_source_len` pieces, by default the model's limit, is condensed,
        or cut with `long="truncate"`. A `glossary` is a table's path or a dict: where an article
        has a source term, its summary has the target term. With `raw`, the summaries are the
        search's own output, with nothing verified or repaired. An `instruction`, such as
        "TL;DR in {target_language}: {text}", replaces the words that the model gets with a text.

        Raises:
            InputError: If an argument is wrong, or if a text cannot be summarized rightly. The
                message then has the text's index; `details` keeps the other summaries.
        """
        found = self.candidates(
            texts, target_lang, source_lang=source_lang, objective=objective, beam=beam,
            min_len=min_len, max_len=max_len, lenpen=lenpen, shortlist=shortlist,
            no_repeat_ngram_size=no_repeat_ngram_size, batch_size=batch_size, progress=progress,
            translator=translator, translate_first=translate_first, long=long,
            max_source_len=max_source_len, glossary=glossary, raw=raw, instruction=instruction,
            **search,
        )  # fmt: skip
        return [best.text for best, *_ in found]

    def candidates(
        self, texts: Iterable[str], target_lang: str | None = None, **options: Any
    ) -> list[list[Candidate]]:
        """Like `summarize`, but each text gets `nbest` pairs of `text` and `score`, best first."""
        summaries = self.details(texts, target_lang, **options)
        for index, summary in enumerate(summaries):
            messages = "; ".join(problem.message for problem in summary.problems)
            if summary.is_withheld:
                raise InputError(
                    f"texts[{index}]: {messages} (`details` gives the other summaries)"
                )
            if messages:
                logger.warning(f"warning: texts[{index}]: {messages}")
        return [summary.candidates for summary in summaries]

    @naming_arguments(*_KEYWORDS)
    def details(
        self, texts: Iterable[str], target_lang: str | None = None, **options: Any
    ) -> list[Summary]:
        """Like `summarize`, but each text gets its `text`, `source_lang`, `pivot` and `problems`.

        A text that cannot be summarized rightly gets an empty `text`, and a problem that says why.
        With `evidence=True`, each sentence gets its `sources`, which an `encoder` finds across
        languages. With `check=True`, a `checker` also says whether they support it, and the
        candidate with the most support is preferred.
        """
        texts, progress = check_texts(texts), options.pop("progress", False)
        options["translator"] = self._translator(options.get("translator"))
        asked = {name: options.pop(name) for name in _REQUEST & options.keys()}
        request = Request(target_lang=target_lang, options=options, device=self._device, **asked)
        summaries = summarize_all(pipeline_for(self._model, request), texts, bool(progress))
        return list(map(_with_argument_names, summaries))

    def _translator(self, given: object) -> TextModel | None:
        if given is None:
            return None
        if isinstance(given, Summarizer) and isinstance(given._model, TextModel):
            return given._model
        if isinstance(given, str | Path):
            return open_model(at_address(given, self._base_url), self._device)
        raise WrongTypeError(
            f"translator must be a Summarizer or a model's name, not {given!r:.40}"
        )


def _version_of(path: str | None) -> tuple[tuple[int, int], ...]:
    """The size and the date of each of a model's files. `datasets` keys its results by them."""
    if not (path and os.path.exists(path)):
        return ()
    files = sorted(Path(path).glob("[!.]*")) if os.path.isdir(path) else [Path(path)]
    return tuple((each.stat().st_size, int(each.stat().st_mtime)) for each in files)


@lru_cache(MOST_UNPICKLED)
def _unpickled(origin: _Origin, version: tuple[tuple[int, int], ...] | None) -> Summarizer:
    if version and _version_of(origin.path) != version:
        raise InputError(
            f"{origin.path} has changed since this Summarizer was loaded, or is missing on this "
            "machine; load it again, from a folder that every worker sees"
        )
    return Summarizer.load(**origin._asdict())


def _with_argument_names(summary: Summary) -> Summary:
    problems = [
        replace(each, message=with_argument_names(each.message, _KEYWORDS))
        for each in summary.problems
    ]
    return replace(summary, problems=problems)
