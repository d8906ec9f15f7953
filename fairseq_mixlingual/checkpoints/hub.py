"""The files of a pretrained model, named by its folder or by its Hugging Face name."""

import json
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError, import_extra


def find_file(model: str | Path, name: str) -> Path | None:
    """One file of a model, downloaded once into Hugging Face's cache. None if it has no such."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return folder / name if (folder / name).is_file() else None
    if folder.exists():
        raise InputError(f"{model} is a file; name the model's folder")
    return _download(str(model), name)


def require_file(model: str | Path, name: str) -> Path:
    if path := find_file(model, name):
        return path
    raise InputError(f"{model} has no {name}; name a BERT, such as google-bert/bert-base-cased")


def read_json(path: Path) -> dict[str, Any]:
    try:
        if isinstance(contents := json.loads(path.read_bytes()), dict):
            return contents
    except ValueError:
        pass
    raise InputError(f"{path} is not a JSON object; copy or download it again")


def _download(model: str, name: str) -> Path | None:
    hub, errors = (
        import_extra("huggingface_hub", "unilm"),
        import_extra("huggingface_hub.errors", "unilm"),
    )
    try:
        return Path(hub.hf_hub_download(model, name))
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        raise InputError(
            f"{model} is neither a folder nor a Hugging Face model that you can read; check the "
            "name, which looks like google-bert/bert-base-cased"
        ) from None
    except errors.LocalEntryNotFoundError as error:
        # A mirror's bare 404 raises this too, and so does a file known to be absent, offline.
        status = getattr(getattr(error.__cause__, "response", None), "status_code", None)
        if status == 404 or hub.try_to_load_from_cache(model, name) is not None:
            return None
        problem = "Hugging Face cannot be reached or refuses, and its cache lacks the file"
    except errors.EntryNotFoundError:
        return None
    except Exception as error:  # the HTTP library, and so its errors, varies with the release
        problem = str(error).strip().partition("\n")[0] or type(error).__name__
    raise InputError(
        f"{model} is no folder, and its {name} cannot be downloaded ({problem}); "
        "check the name and the connection, or name a folder with a copy of the model"
    )
