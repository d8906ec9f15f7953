"""Loading a public model's parts with transformers. No code that comes with a model is run."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.models.transformers_library import import_transformers

TOKENIZER_FILES = (
    *("tokenizer.json", "spiece.model", "vocab.json", "sentencepiece.bpe.model", "vocab.txt"),
    "tokenizer.model",
)


def load_tokenizer(model: str | Path) -> Any:
    # Without these files, transformers makes an empty tokenizer and says nothing.
    if not any(hub.find_file(model, name) for name in TOKENIZER_FILES):
        raise InputError(f"{model} has no tokenizer; save one there with its `save_pretrained`")
    with loading(model, "tokenizer") as (name, options):
        return import_transformers().AutoTokenizer.from_pretrained(name, **options)


def load_config(model: str | Path) -> Any:
    with loading(model, "configuration") as (name, options):
        return import_transformers().AutoConfig.from_pretrained(name, **options)


def load_generation_config(model: str | Path) -> Any:
    """The model's own settings. Older models keep them in config.json."""
    path = hub.find_file(model, "generation_config.json")
    kind = import_transformers().GenerationConfig
    with loading(model, "generation settings"):
        if path:
            return kind.from_dict(hub.read_json(path))
        return kind.from_model_config(hub.read_json(hub.require_file(model, "config.json")))


def encoder_decoder_types() -> Collection[str]:
    auto = import_transformers().models.auto.modeling_auto
    return auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES


def load_seq2seq(model: str | Path) -> Any:
    with loading(model, "weights") as (name, options):
        network, report = import_transformers().AutoModelForSeq2SeqLM.from_pretrained(
            name, dtype="float32", output_loading_info=True, **options
        )
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{model} lacks {len(missing)} weights, such as {missing[0]}, which would be random; "
            "name a whole encoder-decoder"
        )
    return network


def count_parameters(config: Any) -> int:
    """Those of a language model, before its weights are read."""
    import torch

    with torch.device("meta"), quietly():
        return int(import_transformers().AutoModelForCausalLM.from_config(config).num_parameters())


def load_causal(model: str | Path, dtype: str) -> Any:
    with loading(model, "weights") as (name, options):
        network, report = import_transformers().AutoModelForCausalLM.from_pretrained(
            name, dtype=dtype, output_loading_info=True, **options
        )
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{model} lacks {len(missing)} weights, such as {missing[0]}; get it again"
        )
    return network


def load_encoder_weights(model: str | Path) -> dict[str, Any]:
    """With those of its heads that it has, and without the prefix of its kind."""
    with loading(model, "weights") as (name, options):
        network, report = import_transformers().AutoModelForPreTraining.from_pretrained(
            name, dtype="float32", output_loading_info=True, **options
        )
    prefix, missing = f"{network.base_model_prefix}.", set(report["missing_keys"])
    if needed := sorted(key for key in missing if key.startswith(prefix) and "pooler" not in key):
        raise InputError(
            f"{model} lacks {len(needed)} weights, such as {needed[0]}; name a whole BERT"
        )
    weights = network.state_dict().items()
    return {key.removeprefix(prefix): weight for key, weight in weights if key not in missing}


@contextmanager
def quietly() -> Iterator[None]:
    """Downloads show their progress, and nothing else of transformers is heard."""
    logging = import_transformers().logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda make, args, kw: make(*args, **kw | {"disable": True}))
    try:
        with warnings.catch_warnings():  # Marian's tokenizer asks for a library that it never calls
            warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")
            yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


@contextmanager
def loading(model: str | Path, part: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Gives what `from_pretrained` takes."""
    folder = hub.local_folder(model)
    name, revision = (str(folder), None) if folder else hub.split_revision(model)
    try:
        with quietly():
            yield name, {"revision": revision, "trust_remote_code": False}
    except InputError:
        raise
    except Exception as error:  # a damaged file raises whatever its parser does
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise InputError(
            f"{model}: transformers cannot load its {part} ({reason}); copy or download it again"
        ) from None
