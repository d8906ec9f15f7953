"""The model that a run starts from."""

import logging
from collections.abc import Iterator

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.importing.shallow_decoder import with_decoder_layers
from fairseq_mixlingual.text.languages import base_language, english_name
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

SCRATCH = "scratch"
T5_LANGUAGES = {"en", "de", "fr", "ro"}
MBART_LANGUAGES = (
    "af ar az bn cs de en es et fa fi fr gl gu he hi hr id it ja ka kk km ko lt lv mk ml mn mr my "
    "ne nl pl ps pt ro ru si sl sv sw ta te th tl tr uk ur vi xh zh"
)
OLDER_CODES = {"fil": "tl"}  # as OPUS and mBART spell them
MEDIUM_GPU = 16 * 2**30  # t5-base needs about 13 GiB in float32
LARGE_GPU = 20 * 2**30  # holds 600 million parameters, their optimizer and a batch


def open_start(
    name: str | None, route: Route, machine: Machine, decoder_layers: int | None = None
) -> Checkpoint | None:
    """The named model, or the best that the hub offers. None stands for a new one."""
    if name == SCRATCH:
        return None
    checkpoint = open_checkpoint(name or _choose(route, machine), encoders=True)
    if origin := checkpoint.task.origin:
        licence = origin.get("licence", "not stated")
        logger.info(
            f"{origin['name']} has {checkpoint.parameters:,} parameters; licence: {licence}"
        )
    return with_decoder_layers(checkpoint, decoder_layers) if decoder_layers else checkpoint


def candidates(route: Route, machine: Machine) -> Iterator[tuple[str, str]]:
    """Models that cover the two languages and fit the machine, best first, each with its reason."""
    source, target = map(base_language, route[1:])
    t5_sizes = ["base", "small"] if machine.gpu_bytes >= MEDIUM_GPU else ["small"]
    is_known_to_t5 = source == "en" and target in T5_LANGUAGES
    for size in t5_sizes if is_known_to_t5 else ():
        yield f"google-t5/t5-{size}", f"it summarizes English and writes {english_name(target)}"
    pair = [OLDER_CODES.get(lang, lang) for lang in (source, target)]
    if machine.gpu_bytes >= LARGE_GPU and set(pair) <= set(MBART_LANGUAGES.split()):
        yield "facebook/mbart-large-50-many-to-many-mmt", "it reads and writes both languages"
    for kind in ("opus-mt", "opus-mt-tc-big") if source != target else ():
        yield f"Helsinki-NLP/{kind}-{'-'.join(pair)}", "it translates between the two languages"
    size = "base" if machine.gpu_bytes >= LARGE_GPU else "small"
    yield f"google/mt5-{size}", "it has read 101 languages"
    if not is_known_to_t5:
        yield "google-t5/t5-small", "it can gain the pieces of a new language"


def _choose(route: Route, machine: Machine) -> str:
    tried, errors = [], []
    for name, reason in candidates(route, machine):
        try:
            hub.require_file(name, "config.json")
        except hub.HubFault:
            raise
        except InputError as error:
            tried.append(name)
            errors.append(error)
            continue
        passed = f"; the hub does not serve {', '.join(tried)} here" if tried else ""
        logger.info(f"starting from {name}, since {reason}, and it trains on {machine}{passed}")
        return name
    raise InputError(
        f"none of {', '.join(tried)} can be had, so give --from a folder, another name or "
        f"scratch ({errors[0]})"
    )
