"""One public model in each library, behind one interface. Run it to time a system's first summary.

Nothing is imported before it is needed, so that a system pays only for its own libraries.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Summarize = Callable[[list[str], int], list[str]]  # articles and a batch size to summaries

# The settings that each model was published with, but with the same shortest output.
SEARCH = {"beam": 4, "lenpen": 2.0, "no_repeat_ngram_size": 3, "min_len": 30, "max_len": 140}
SYSTEMS = "transformers", "float32", "int8", "ctranslate2_float32", "ctranslate2_int8"


def prefix_of(model: str) -> str:
    return "summarize: " if "t5" in model else ""


def load(system: str, model: str, folder: Path, device: str) -> Summarize:
    """`folder` has what `convert` wrote."""
    if system == "transformers":
        return _transformers(model, device)
    if system.startswith("ctranslate2"):
        return _ctranslate2(model, folder, system.removeprefix("ctranslate2_"), device)
    from fairseq_mixlingual import Summarizer

    summarizer = Summarizer.load(model, device, precision=system)
    search: dict[str, Any] = SEARCH
    return lambda texts, size: summarizer.summarize(texts, batch_size=size, raw=True, **search)


def convert(model: str, folder: Path) -> None:
    """With CTranslate2's own converter, as its users would."""
    transformers = library()
    from ctranslate2.converters import TransformersConverter

    for precision in ("float32", "int8"):
        TransformersConverter(model).convert(str(folder / precision), quantization=precision)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))


def library() -> Any:
    from fairseq_mixlingual.models.transformers_library import import_transformers

    return import_transformers()


def _transformers(model: str, device: str) -> Summarize:
    transformers = library()
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(model, dtype="float32").to(device)
    own = network.generation_config
    first, last = (
        token is not None for token in (own.forced_bos_token_id, own.forced_eos_token_id)
    )
    options = {
        "num_beams": SEARCH["beam"],
        "length_penalty": SEARCH["lenpen"],
        "no_repeat_ngram_size": SEARCH["no_repeat_ngram_size"],
        "min_length": SEARCH["min_len"] + 1 + first,  # it counts the start and the forced tokens
        "max_length": SEARCH["max_len"] + 1 + first + last,
    }

    def summarize(texts: list[str], size: int) -> list[str]:
        found = []
        for start in range(0, len(texts), size):
            rows = [prefix_of(model) + text for text in texts[start : start + size]]
            batch = tokenizer(rows, padding=True, truncation=True, return_tensors="pt").to(device)
            found += tokenizer.batch_decode(network.generate(**batch, **options), True)
        return [" ".join(text.split()) for text in found]

    return summarize


def _ctranslate2(model: str, folder: Path, precision: str, device: str) -> Summarize:
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]  # only its converters need it
    import ctranslate2
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    translator = ctranslate2.Translator(str(folder / precision), device)
    forced = [] if prefix_of(model) else ["<s>"]

    def summarize(texts: list[str], size: int) -> list[str]:
        results = translator.translate_batch(
            [tokenizer.encode(prefix_of(model) + text).tokens for text in texts],
            [forced] * len(texts),
            max_batch_size=size,
            beam_size=SEARCH["beam"],
            length_penalty=SEARCH["lenpen"],
            no_repeat_ngram_size=SEARCH["no_repeat_ngram_size"],
            min_decoding_length=SEARCH["min_len"] + len(forced),
            max_decoding_length=SEARCH["max_len"] + len(forced),
        )
        ids: Any = (list(map(tokenizer.token_to_id, each.hypotheses[0])) for each in results)
        return [" ".join(tokenizer.decode(each).split()) for each in ids]

    return summarize


if __name__ == "__main__":
    system, model, folder, device, article = json.loads(sys.argv[1])
    load(system, model, Path(folder), device)([article], 1)
