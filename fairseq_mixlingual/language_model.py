"""UniLM's other two uses from Python: as an encoder, and as a left-to-right language model."""

import logging
from collections.abc import Iterable
from pathlib import Path

import torch
from torch import Tensor

from fairseq_mixlingual.engines.batching import encode_texts, map_in_batches
from fairseq_mixlingual.engines.torch_engine import TorchEngine
from fairseq_mixlingual.errors import InputError, naming_arguments
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.models.gpu import without_cudnn_attention
from fairseq_mixlingual.models.padding import pad_rows
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.unilm import Mode
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

logger = logging.getLogger(__name__)


class LanguageModel:
    """A pre-trained UniLM. Make one with `LanguageModel.load`."""

    def __init__(self, engine: TorchEngine, model: UniLM) -> None:
        self._engine, self._model, self._vocabulary = engine, model, engine.task.vocabulary

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> "LanguageModel":
        engine = TorchEngine.of(open_checkpoint(path, encoders=True), device and str(device))
        if not isinstance(engine.model, UniLM):
            raise InputError(f"{path} is not a UniLM; name a checkpoint of `--task unilm`")
        return cls(engine, engine.model)

    @naming_arguments()
    def features(self, texts: Iterable[str], lang: str, *, batch_size: int = 32) -> list[Tensor]:
        """For each text, the last layer's states under the bidirectional mask, on the CPU.

        Each is (tokens + 2, width): the first row belongs to [SOS], and the last to [EOS].
        """
        sources = encode_texts(texts, self._vocabulary, lang, self._model.shape.max_positions - 2)
        return map_in_batches(self._features, sources, batch_size)

    @naming_arguments()
    def continuations(
        self,
        texts: Iterable[str],
        lang: str,
        *,
        beam: int = 5,
        max_len: int = 50,
        no_repeat_ngram_size: int = 3,
        batch_size: int = 32,
    ) -> list[str]:
        """For each text, the likeliest words to follow it under the left-to-right mask."""
        lang = self._vocabulary.resolve_language(lang)
        engine, route = self._engine, Route("l2r", lang, lang)
        sources = encode_texts(
            texts, self._vocabulary, lang, max_length=2**31
        )  # its end matters most
        if route not in engine.task.routes:
            logger.warning(f"the last training did not include {route}")
        settings = engine.defaults.overridden(
            beam=beam, max_len=max_len, no_repeat_ngram_size=no_repeat_ngram_size
        )
        found = engine.searcher(route, settings, None)(sources, (), batch_size)
        return [self._vocabulary.decode(best.tokens) for best, *_ in found]

    @torch.no_grad()
    @without_cudnn_attention()
    def _features(self, sources: list[Tokens]) -> list[Tensor]:
        vocabulary = self._vocabulary
        tokens = pad_rows(sources, vocabulary.pad, [vocabulary.bos], [vocabulary.eos])
        tokens = tokens.to(self._engine.device)
        lengths = (tokens != vocabulary.pad).sum(1)
        modes, no_tags = (torch.full_like(lengths, n) for n in (Mode.BIDIRECTIONAL, vocabulary.pad))
        states, _ = self._model.states(tokens, modes, lengths, no_tags)
        return list(states.cpu().split(lengths.tolist()))
