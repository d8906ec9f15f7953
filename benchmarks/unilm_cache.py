"""UniLM's cached beam search against the same search recomputing everything at each step."""

import argparse
import json
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.models.shape import UniLMShape
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.unilm import Mode
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.runtime.unilm_decoder import UniLMDecoder
from fairseq_mixlingual.search.beam_search import Decoder, beam_search, to_the_end
from fairseq_mixlingual.search.logits_processors import Columns
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Frame, Route

BOS, PAD, EOS, MASK, TAG, SYMBOLS = 0, 1, 2, 4, 5, 29_000
SOURCE, OUTPUT, BEAM = 192, 32, 5


class Recomputing:
    def __init__(self, model: UniLM, prompts: Tensor) -> None:
        self.model, self.tokens = model, prompts[:, None]  # (B, K, T)

    def logits(self) -> Tensor:
        rows = F.pad(self.tokens.flatten(0, 1), (0, 1), value=MASK)
        modes, lengths, tags = (
            rows.new_full((len(rows),), int(n)) for n in (Mode.SEQ2SEQ, SOURCE, TAG)
        )
        states, packing = self.model.states(rows, modes, lengths, tags)
        last = self.model.before_output(packing.unpack(states)[:, -1])
        logits = F.linear(last, self.model.embedding, self.model.output_bias)
        return logits.unflatten(0, self.tokens.shape[:2])

    def keep(self, sentences: Tensor) -> None:
        self.tokens = self.tokens[sentences]

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        past = self.tokens.gather(1, parents[:, :, None].expand(-1, -1, self.tokens.size(2)))
        self.tokens = torch.cat([past, tokens[:, :, None]], 2)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=12, help="of BERT-base's width")
    parser.add_argument("--sources", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    torch.manual_seed(0)
    with torch.device(args.device):
        model = UniLM(UniLMShape(args.layers, 768, 3072, 12, 512), SYMBOLS, PAD).eval()
        prompts = torch.randint(10, SYMBOLS, (args.sources, SOURCE))
        none = torch.arange(0)
        symbols = Columns(EOS, torch.arange(SYMBOLS), torch.tensor([PAD]), none, none)
        prompts[:, 0] = BOS
        limits = torch.full((args.sources,), OUTPUT)
    settings = SearchSettings(beam=BEAM, min_len=OUTPUT, max_len=OUTPUT, no_repeat_ngram_size=3)
    controls: Any = SimpleNamespace(bos=BOS, pad=PAD, eos=EOS, mask=MASK)  # of a vocabulary
    job = DecoderContext(
        controls, Route("ms", "en", "en"), Frame([], [], [TAG]), slice(None), Kernels()
    )
    decoders: dict[str, Callable[[], Decoder]] = {
        "cached": lambda: UniLMDecoder(model, prompts[:, 1:], job),
        "recomputed": lambda: Recomputing(model, prompts),
    }

    seconds, outputs = dict.fromkeys(decoders, float("inf")), {}
    for name in list(decoders) * args.repeats:
        start = time.perf_counter()
        outputs[name] = [
            best.tokens
            for best, *_ in to_the_end(beam_search(decoders[name](), limits, symbols, settings))
        ]
        seconds[name] = min(seconds[name], round(time.perf_counter() - start, 3))
    speedup = round(seconds["recomputed"] / seconds["cached"], 1)
    same = outputs["cached"] == outputs["recomputed"]
    print(json.dumps({"seconds": seconds, "speedup": speedup, "same_output": same}))


if __name__ == "__main__":
    main()
