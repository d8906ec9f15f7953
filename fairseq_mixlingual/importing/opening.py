"""What a user names as a model: a checkpoint, an export, a transformers folder or a hub name.

torch is imported only for a model that needs it.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_mixlingual.checkpoints import export_folder
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.checksums import is_archive, is_whole_archive
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.importing.adapters import base_of
from fairseq_mixlingual.importing.public_vocabulary import (
    is_causal,
    read_encoder_vocabulary,
    read_public_vocabulary,
)
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint

ENCODER_TYPES = ("bert", "roberta", "xlm-roberta")


def is_export(model: str | Path) -> bool:
    """Whether this is a folder for CTranslate2."""
    return Path(model, export_folder.RECORD).is_file()


def is_chat_model(model: str | Path) -> bool:
    is_public = hub.has_weights(Path(model).expanduser()) or hub.is_hub_name(model)
    config = hub.find_file(base_of(model), "config.json") if is_public else None
    return config is not None and is_causal(hub.read_json(config))


def open_checkpoint(model: str | Path, encoders: bool = False) -> "Checkpoint":
    """A checkpoint, or a public encoder-decoder in that form. `encoders` admits BERT's kin too."""
    folder = Path(model).expanduser()
    if str(model).startswith("openai:"):
        raise InputError("an endpoint only summarizes and translates; name a model with weights")
    if is_export(model):
        raise InputError(f"{model} is an export, which can only summarize; name its checkpoint")
    if folder.is_dir() and not hub.has_weights(folder):
        raise InputError(
            f"{model} is not a folder from `mixlingual export` or from transformers; name one, "
            "or a checkpoint such as checkpoint_best.pt"
        )
    if folder.is_dir() or hub.is_hub_name(model):
        _check_undamaged(folder)

        from fairseq_mixlingual.importing.encoders import import_encoder
        from fairseq_mixlingual.importing.public_import import import_public

        is_encoder = encoders and _model_type(model) in ENCODER_TYPES
        return import_encoder(model) if is_encoder else import_public(model)

    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint

    return Checkpoint(model)


def open_vocabulary(model: str | Path) -> Vocabulary:
    """The vocabulary of a model or a data-bin."""
    if is_export(model):
        return export_folder.read_folder(Path(model))[0].vocabulary
    if Path(model, "vocabulary.json").is_file():
        return Vocabulary.load(Path(model))
    if Path(model).suffix == ".pt" and not Path(model).is_dir():
        return open_checkpoint(model).task.vocabulary
    _check_undamaged(Path(model).expanduser())
    if _model_type(model) in ENCODER_TYPES:
        return read_encoder_vocabulary(model)
    return read_public_vocabulary(model)[0]


def _check_undamaged(folder: Path) -> None:
    """As far as a folder of transformers has checksums."""
    export_folder.check_transformers_files(folder)
    for path in () if any(folder.glob("*.safetensors")) else folder.glob("pytorch_model*.bin"):
        if is_archive(path) and not is_whole_archive(path):  # the oldest are plain pickles
            raise InputError(f"{path} is damaged; copy or download it again")


def _model_type(model: str | Path) -> str | None:
    config = hub.find_file(base_of(model), "config.json")
    return str(hub.read_json(config).get("model_type")) if config else None
