"""Summarizing from Python. It never imports fairseq, and torch only for a checkpoint."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fairseq_mixlingual.generation.batching import check_texts
from fairseq_mixlingual.generation.stages import Engine, Request, open_engine, open_stage


class Summarizer:
    """A trained model. Make one with `Summarizer.load`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> "Summarizer":
        """Load a checkpoint, a folder from `mixlingual export`, or a public model.

        A public model is a folder that transformers saved, or a Hugging Face name, which may end
        in @REVISION. The device, such as "cpu" or "cuda:1", defaults to the GPU if there is one.
        """
        return cls(open_engine(path, device and str(device)))

    @property
    def languages(self) -> list[str]:
        return self._engine.task.vocabulary.all_languages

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
        translator: "Summarizer | None" = None,
        translate_first: bool = False,
        **search: Any,
    ) -> list[str]:
        """One summary for each text, in order. An empty text gets an empty summary.

        The objective ("cls", "ms" or "mt") and the languages default to those that the checkpoint
        was trained on; where that leaves several choices, an InputError lists them. The search
        defaults to that of the model's paper, or to a public model's own, and takes the search
        flags of `mixlingual summarize` as keywords. Lengths are in subword pieces. `shortlist`
        considers only the pieces that are common in the target language.

        With a `translator`, this model summarizes within one language, and the translator
        translates a sentence at a time, with its own settings. It translates the summaries, unless
        `translate_first` is set or this model summarizes only in the target language.
        """
        texts = check_texts(texts)
        search |= {"beam": beam, "min_len": min_len, "max_len": max_len, "lenpen": lenpen}
        search |= {"no_repeat_ngram_size": no_repeat_ngram_size}
        request = Request(
            *(objective, source_lang, target_lang, search, shortlist, batch_size, progress),
            translator=translator._engine if translator else None,
            translate_first=translate_first,
        )
        with open_stage(self._engine, request, len(texts)) as stage:
            return stage(texts)
