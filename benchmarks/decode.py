"""Time beam search beside stock fairseq's Transformer and SequenceGenerator.

Every system has the same random weights, sources and threads, and writes the same number of tokens.
Repeats are interleaved, and the median counts. Needs the `export` extra.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from _paper_size import LANGUAGES, SYMBOLS, add_shared_arguments, setting, show, timed, write_words
from fairseq.models.transformer import TransformerModel
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.engines.ctranslate2_engine import ExportedEngine
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.exporting.ctranslate2_export import export_to_ctranslate2
from fairseq_mixlingual.importing.public_vocabulary import read_encoder_vocabulary
from fairseq_mixlingual.models.shape import ARCHITECTURES, TransformerShape
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.plugin.datasets.dictionary import TextDictionary
from fairseq_mixlingual.preparation.add_language import with_symbols_for
from fairseq_mixlingual.runtime.kernels import Dense, Kernels, fixed_linear
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

ROUTE = Route("cls", *LANGUAGES)
Search = Callable[[Tensor], list[list[int]]]  # sources (B, T) to each one's best output


def stock_search(model: Transformer, vocabulary: Vocabulary, settings: SearchSettings) -> Search:
    shape, dictionary = model.shape, TextDictionary(vocabulary)
    flags = argparse.Namespace(
        **asdict(shape),
        decoder_attention_heads=shape.encoder_attention_heads,
        encoder_normalize_before=shape.normalize_before,
        decoder_normalize_before=shape.normalize_before,
        share_all_embeddings=True,
    )
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    stock = TransformerModel.build_model(flags, task).eval()
    tied = {"decoder.output_projection.weight": model.embedding}
    stock.load_state_dict({**stock.state_dict(), **model.state_dict(), **tied})
    stock.to(model.embedding.device)

    tokens = torch.arange(1000, 1008, device=model.embedding.device)[None]
    ours = model.states(tokens, tokens)[0] @ model.embedding.T
    if shape.input_scale == 1 and not stock(tokens, None, tokens)[0][0].allclose(ours, atol=1e-2):
        sys.exit("error: stock fairseq gives other logits for the same weights")

    lengths = {"min_len": settings.min_len, "max_len_b": settings.max_len}
    generator = SequenceGenerator([stock], dictionary, settings.beam, **lengths)

    def search(sources: Tensor) -> list[list[int]]:
        batch = {"src_tokens": sources, "src_lengths": (sources != vocabulary.pad).sum(1)}
        found = generator.generate([stock], {"net_input": batch})
        return [best["tokens"].tolist() for best, *_ in found]

    return search


def our_searches(
    model: Transformer, task: TaskState, settings: SearchSettings, folder: Path, device: str
) -> dict[str, Search]:
    def with_torch(generator: Generator, sources: Tensor) -> list[list[int]]:
        return [best.tokens for best, *_ in generator(sources)]

    def exported(search: Callable[..., Any], sources: Tensor) -> list[list[int]]:
        return [best.tokens for best, *_ in search(list(sources[:, :-1].cpu().numpy()))]

    searches: dict[str, Search] = {}
    for precision in ("float32", "bf16", "int8") if device == "cpu" else ("float32", "bf16"):
        kernels = Kernels(precision)
        for suffix, ids in {"": None, "_shortlist": task.shortlist(ROUTE.target)}.items():
            generator = Generator([model], task.vocabulary, ROUTE, settings, ids, kernels)
            searches[precision + suffix] = partial(with_torch, generator)
    searches.pop("bf16_shortlist")
    for precision in ("float32", "int8"):
        export_to_ctranslate2(model, task, folder / precision, precision)
        try:
            search = ExportedEngine(folder / precision, device).searcher(ROUTE, settings, None)
        except InputError as error:
            print(f"ctranslate2_{precision} is left out: {error}", file=sys.stderr)
            continue
        searches[f"ctranslate2_{precision}"] = partial(exported, search)
    return searches


def operations(shape: TransformerShape, args: argparse.Namespace) -> float:
    """The multiplications and additions that no cached float32 search can do without."""
    width, length = shape.encoder_embed_dim, args.length
    feed_forward = 2 * width * shape.encoder_ffn_embed_dim
    source_token = shape.encoder_layers * (4 * width**2 + feed_forward + 2 * length * width)
    source_token += shape.decoder_layers * 2 * width**2  # its keys and values
    attention = 2 * (length + args.steps / 2) * width
    step = shape.decoder_layers * (6 * width**2 + feed_forward + attention) + width * SYMBOLS
    return 2 * args.sources * (length * source_token + args.beam * args.steps * step)


def multiply_rate(args: argparse.Namespace) -> float:
    """Operations a second in a large float32 product, by the fastest means at hand."""
    size = 4096 if args.device == "cuda" else 1024
    x = torch.randn(size, size, device=args.device)
    products = [
        partial(torch.mm, x, x),
        partial(fixed_linear(x), x),
        partial(Dense(x, None).product(), x),
    ]
    return 2 * size**3 / min(timed(product, args) for product in products * 10)


@torch.no_grad()
def measure(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    write_words(folder)
    vocabulary = with_symbols_for(read_encoder_vocabulary(folder), LANGUAGES)
    text = np.flatnonzero(vocabulary.is_text)
    task = TaskState(vocabulary, [ROUTE], args.length, {ROUTE.target: text[::2]})
    torch.manual_seed(0)
    shape = ARCHITECTURES[args.arch]
    model = Transformer(shape, len(vocabulary), vocabulary.pad).eval().to(args.device)
    sources = torch.from_numpy(np.random.default_rng(0).choice(text, (args.sources, args.length)))
    sources[:, -1] = vocabulary.eos
    sources = sources.to(args.device)

    settings = SearchSettings().changed(beam=args.beam, min_len=args.steps, max_len=args.steps)
    searches = {"stock": stock_search(model, vocabulary, settings)}
    searches |= our_searches(model, task, settings, folder, args.device)
    searches = {name: searches[name] for name in args.systems or searches}
    for name, search in searches.items():  # also warms up
        found = search(sources if args.device == "cuda" else sources[:1, -8:])
        if {sum(token != vocabulary.eos for token in each) for each in found} != {args.steps}:
            sys.exit(f"error: {name} did not write {args.steps} tokens")
    runs: dict[str, list[float]] = {name: [] for name in searches}
    for _ in range(args.repeats):
        for name, search in searches.items():
            runs[name].append(timed(partial(search, sources), args))
            print(f"{name}: {runs[name][-1]:.2f} s", file=sys.stderr)

    seconds, rate = {name: median(each) for name, each in runs.items()}, multiply_rate(args)
    seconds["float32_floor"] = operations(shape, args) / rate
    baseline = next(iter(searches))
    return {
        "setting": {**setting(args), "parameters": sum(p.numel() for p in model.parameters())},
        "runs": runs,
        "matrix_multiply_gflops": rate / 1e9,
        "seconds": seconds,
        f"speedup_over_{baseline}": {
            name: seconds[baseline] / each for name, each in seconds.items()
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_shared_arguments(parser)
    for name, default in {
        "sources": 32,
        "length": 256,
        "beam": 6,
        "steps": 64,
        "repeats": 3,
    }.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    parser.add_argument("--systems", nargs="+", help="only these; the first is the baseline")
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = str(args.threads)  # CTranslate2 reads it as a model loads
    torch.set_num_threads(args.threads)
    with tempfile.TemporaryDirectory() as folder:
        show(measure(args, Path(folder)), args.json)


if __name__ == "__main__":
    main()
