"""The files of a public model: a folder, or a Hugging Face NAME or NAME@REVISION."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from fairseq_mixlingual.errors import FatalError, InputError, import_extra
from fairseq_mixlingual.files import stored

ADAPTER_CONFIG = "adapter_config.json"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(@\S+)?", re.ASCII)


class HubFault(FatalError):
    """It says nothing of the model, so it is no reason to choose another."""


def is_hub_name(model: str | Path) -> bool:
    """Whether to ask the hub. A mistyped checkpoint, such as runs/best.pt, is not sent there."""
    name = Path(split_revision(model)[0])
    return not name.exists() and name.suffix != ".pt" and bool(_HUB_NAME.fullmatch(str(model)))


def split_revision(model: str | Path) -> tuple[str, str | None]:
    if Path(model).expanduser().exists():
        return str(Path(model).expanduser()), None
    name, _, revision = str(model).partition("@")
    return name, revision or None


def find_file(model: str | Path, name: str) -> Path | None:
    """One file of a model, downloaded once into Hugging Face's cache. None if it has no such."""
    if folder := local_folder(model):
        return folder / name if (folder / name).is_file() else None
    return _download(*split_revision(model), name)


def require_file(model: str | Path, name: str) -> Path:
    if path := find_file(model, name):
        return path
    raise InputError(
        f"{model} has no {name}; name a model that transformers saved, such as "
        "google-t5/t5-small, or for UniLM a BERT, such as google-bert/bert-base-cased"
    )


def read_json(path: Path) -> dict[str, Any]:
    try:
        if isinstance(contents := stored.read_json(path), dict):
            return contents
    except ValueError:
        pass
    raise InputError(f"{path} is not a JSON object; copy or download it again")


def read_origin(model: str | Path) -> dict[str, str]:
    """The model's name, its commit on the hub, and the licence that its card states."""
    origin = {"name": split_revision(model)[0]}
    if not Path(origin["name"]).exists():
        config = find_file(model, "config.json") or require_file(model, ADAPTER_CONFIG)
        origin["revision"] = config.parent.name
    card = read_card(model)
    if licence := card.get("license") or card.get("licenses"):
        origin["licence"] = (
            ", ".join(map(str, licence)) if isinstance(licence, list) else str(licence)
        )
    return origin


def read_card(model: str | Path) -> dict[str, Any]:
    """The header of its README.md, if it has one."""
    try:
        card = find_file(model, "README.md")
    except InputError:  # transformers does not cache it, so offline it may be all that is missing
        card = None
    if card:
        hub = import_extra("huggingface_hub", "pretrained")
        with suppress(TypeError, ValueError, yaml.YAMLError):  # its header is damaged
            text = card.read_text("utf-8", "replace")
            return hub.ModelCard(text, ignore_metadata_errors=True).data.to_dict()
    return {}


def local_folder(model: str | Path) -> Path | None:
    """The model's own folder, or its copy in the cache if the hub does not serve it now."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder
    if folder.exists():
        raise InputError(f"{model} is a file; name the model's folder")
    return _copy_if_not_served(*split_revision(model))


def is_downloaded(model: str | Path) -> bool:
    """Whether Hugging Face's cache has some revision's weights. The hub is not asked."""
    return _cached_config(*split_revision(model)) is not None


def has_weights(folder: Path) -> bool:
    return any([*folder.glob("*.safetensors"), *folder.glob("*_model*.bin")])


def _cached_config(model: str, revision: str | None) -> Path | None:
    """The weights are downloaded last, so a copy that has them lacks only what the model lacks."""
    hub = import_extra("huggingface_hub", "pretrained")
    names = ("config.json", ADAPTER_CONFIG) if _HUB_NAME.fullmatch(model) else ()
    cached = (hub.try_to_load_from_cache(model, name, revision=revision) for name in names)
    config = next((Path(each) for each in cached if isinstance(each, str)), None)
    return config if config and has_weights(config.parent) else None


@cache
def _copy_if_not_served(model: str, revision: str | None) -> Path | None:
    hub = import_extra("huggingface_hub", "pretrained")
    if not (config := _cached_config(model, revision)):
        return None
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(model, config.name, revision=revision))
    except Exception:  # the HTTP library, and so its errors, varies with the release
        return config.parent
    return None


def _download(model: str, revision: str | None, name: str) -> Path | None:
    hub = import_extra("huggingface_hub", "pretrained")
    errors = import_extra("huggingface_hub.errors", "pretrained")
    try:
        return Path(hub.hf_hub_download(model, name, revision=revision))
    except errors.GatedRepoError:
        raise InputError(
            f"{model} is gated; accept its terms on its Hugging Face page, and run `hf auth login`"
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(
            f"{model} has no revision {revision}; name a branch, tag or commit"
        ) from None
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise InputError(
            f"{model} is neither a folder nor a Hugging Face model that you can read; check the "
            "name, which looks like google-t5/t5-small, or run `hf auth login`"
        ) from None
    except errors.LocalEntryNotFoundError as error:
        cause: BaseException = error.__cause__ or error
    except errors.EntryNotFoundError:
        return None
    except Exception as error:
        cause = error

    status = getattr(getattr(cause, "response", None), "status_code", None)
    is_known_absent = hub.try_to_load_from_cache(model, name, revision=revision) is not None
    if status == 404 or is_known_absent:
        return None
    failed = f"{model} is no file or folder, and its {name} cannot be downloaded"
    if isinstance(cause, errors.OfflineModeIsEnabled):
        raise InputError(
            f"{failed}: HF_HUB_OFFLINE is set, and the cache lacks it; run `hf download {model}` "
            "where the hub can be reached"
        )
    if status == 403:
        raise InputError(
            f"{failed}: the hub forbids it (403); check that your token may read it, and that "
            "your proxy or mirror serves it"
        )
    raise HubFault(f"{failed}: {_fault(status)}")


def _fault(status: int | None) -> str:
    if status == 401:
        return "the hub does not accept your token (401); run `hf auth login`, or unset HF_TOKEN"
    if status == 429:
        return "the hub limits your requests (429); wait a few minutes, or run `hf auth login`"
    if status:
        return f"the hub answers {status}; try again later"
    return (
        "the hub cannot be reached; check the connection, or set HF_HUB_OFFLINE=1 to use only "
        "the cache"
    )
