"""An encoder-decoder through transformers' own `forward` and cache. It is always right."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.models.padding import pad_rows
from fairseq_mixlingual.models.pretrained import Pretrained
from fairseq_mixlingual.objectives.routes import UNNAMED
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.kernels import UnpackedKernels
from fairseq_mixlingual.search.beam_search import Decoder
from fairseq_mixlingual.vocabulary.framing import Frame, Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

# Of the logits' spread, by the precision of the weights. A missing step differs by far more.
TOLERANCES = {torch.float32: 0.01, torch.float16: 0.1, torch.bfloat16: 0.25}
COMPARED_TOKENS, COMPARED_COLUMNS = 8, 256


class PlainDecoder:
    """transformers has a row for each beam of each sentence, so B sentences have B * K rows."""

    def __init__(self, model: Pretrained, src_tokens: Tensor, context: DecoderContext) -> None:
        self.model, self.outputs, self.beams = model, context.outputs, 1
        if context.kernels.precision in ("bf16", "int8"):
            for layer in (each for each in model.modules() if isinstance(each, nn.Linear)):
                layer.forward = partial(_in_float32, context.kernels.linear(layer))  # type: ignore[method-assign]
        self.memory, self.present = model.encode(src_tokens)
        self.cache: Any = None
        self._run(src_tokens.new_tensor(context.frame.prompt).expand(len(src_tokens), -1))

    def logits(self) -> Tensor:
        return self.last_logits.unflatten(0, (-1, self.beams))

    def keep(self, sentences: Tensor) -> None:
        self._select(sentences, torch.arange(self.beams, device=sentences.device))

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self._select(torch.arange(len(parents), device=parents.device), parents)
        self.beams = tokens.size(1)
        self._run(tokens.reshape(-1, 1))

    def _select(self, sentences: Tensor, beams: Tensor) -> None:
        rows = (sentences[:, None] * self.beams + beams).flatten()
        self.memory, self.present = self.memory[rows], self.present[rows]
        self.cache.reorder_cache(rows)

    def _run(self, tokens: Tensor) -> None:
        found = self.model.forward_decoder(
            tokens, self.memory, self.present, past_key_values=self.cache, use_cache=True
        )
        self.last_logits, self.cache = found.logits[:, -1, self.outputs], found.past_key_values


@torch.inference_mode()
def agrees_with_plain(
    start: Callable[[Pretrained, Tensor, DecoderContext], Decoder],
    model: Pretrained,
    vocabulary: Vocabulary,
) -> bool:
    """Whether another decoder gives the plain one's logits, for two tokens of a padded batch."""
    frame, route = Frame([], [vocabulary.eos], [vocabulary.eos]), Route("ms", UNNAMED, UNNAMED)
    text = vocabulary.is_text.nonzero()[0][:COMPARED_TOKENS].tolist()
    short = [*frame.before, *text[::2], *frame.after, *[vocabulary.pad] * (len(text) // 2)]
    sources = model.embedding.new_tensor(
        [[*frame.before, *text, *frame.after], short], dtype=torch.long
    )
    context = DecoderContext(vocabulary, route, frame, slice(COMPARED_COLUMNS), UnpackedKernels())

    def logits(decoder: Decoder) -> Tensor:
        first = decoder.logits()
        decoder.extend(sources.new_zeros((2, 1)), sources.new_full((2, 1), text[0]))
        return torch.cat([first, decoder.logits()]).float()

    expected = logits(PlainDecoder(model, sources, context))
    try:
        found = logits(start(model, sources, context))
    except (AttributeError, IndexError, RuntimeError, TypeError):  # its layers are not as assumed
        return False
    return bool(
        (found - expected).abs().max() <= TOLERANCES[model.embedding.dtype] * expected.std()
    )


@torch.inference_mode()
def steps_equal_whole(model: Pretrained, vocabulary: Vocabulary) -> bool:
    """Whether a padded batch, decoded by steps, gets the logits of one pass over a single text."""
    text = vocabulary.is_text.nonzero()[0][:COMPARED_TOKENS].tolist()
    short = [*text[::2], vocabulary.eos]
    sources = pad_rows([[*text, vocabulary.eos], short], vocabulary.pad)
    frame, route = Frame([], [], [vocabulary.eos]), Route("ms", UNNAMED, UNNAMED)
    context = DecoderContext(vocabulary, route, frame, slice(None), UnpackedKernels())
    decoder = PlainDecoder(model, sources, context)
    for token in text[:2]:
        decoder.extend(sources.new_zeros((2, 2)), sources.new_full((2, 2), token))
    written = torch.tensor([[*frame.prompt, *text[:2]]])
    whole = model.forward_decoder(written, *model.encode(torch.tensor([short])), use_cache=False)
    expected = whole.logits[0, -1]
    difference = (decoder.logits()[1, 1] - expected).abs().max()
    return bool(difference <= TOLERANCES[torch.float32] * expected.std())


def _in_float32(product: Block, x: Tensor) -> Tensor:
    return product(x).float()
