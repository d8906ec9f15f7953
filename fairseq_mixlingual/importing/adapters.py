"""A peft adapter, which is loaded on the model that it names as its base."""

from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.importing.public_files import loading


def base_of(model: str | Path) -> str | Path:
    """The model itself, unless it is an adapter."""
    if hub.find_file(model, "config.json") or not (
        path := hub.find_file(model, hub.ADAPTER_CONFIG)
    ):
        return model
    config = hub.read_json(path)
    base, revision = str(config.get("base_model_name_or_path") or ""), config.get("revision")
    if base and Path(base).is_dir():
        return base
    if not hub.is_hub_name(base):
        raise InputError(
            f"{path}: its base {base!r} is neither a folder nor a Hugging Face name; "
            "correct `base_model_name_or_path`"
        )
    return f"{base}@{revision}" if revision else base


def merged(network: Any, adapter: str | Path) -> Any:
    """The network with the adapter's changes in its own weights."""
    peft = import_extra("peft", "pretrained")
    with loading(adapter, "adapter") as (name, options):
        adapted = peft.PeftModel.from_pretrained(network, name, revision=options["revision"])
    if not hasattr(adapted.base_model, "merge_and_unload"):
        raise InputError(
            f"{adapter} is a prompt, which cannot be merged into weights; name a LoRA adapter"
        )
    return adapted.merge_and_unload()
