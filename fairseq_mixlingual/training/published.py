"""Recipes: the settings of a published run, as a YAML file of `train`'s arguments."""

from pathlib import Path
from typing import Any

import msgspec
import yaml

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.lines import read_lines

FOLDER = Path(__file__).with_name("recipes")


class PublishedRecipe(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    source_lang: str | None = None
    target_lang: str | None = None
    start: str | None = msgspec.field(default=None, name="from")
    minutes: float | None = None
    pretrain_minutes: float | None = None
    pretrain_objectives: str | None = None
    decoder_layers: int | None = None
    no_filter: bool = False
    xlsum: bool = False
    search: dict[str, bool | int | float] = {}
    fairseq_flags: str = ""


def recipe_names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def with_recipe(given: dict[str, Any], name: str | Path) -> dict[str, Any]:
    """The user's own arguments win, and so do their flags for fairseq, which come last."""
    recipe = msgspec.structs.asdict(_load(name))
    own_flags = given.get("fairseq_flags", ())
    if not isinstance(own_flags, str):  # which is refused later
        given = given | {"fairseq_flags": [*recipe["fairseq_flags"].split(), *own_flags]}
    return {key: value for key, value in recipe.items() if value is not None} | given


def _load(name: str | Path) -> PublishedRecipe:
    path = FOLDER / f"{name}.yaml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InputError(
            f"there is no recipe {name}; name a YAML file, or one of {', '.join(recipe_names())}"
        )
    try:
        return msgspec.convert(yaml.safe_load("\n".join(read_lines(path))), PublishedRecipe)
    except (msgspec.ValidationError, RecursionError, yaml.YAMLError) as error:
        problem = " ".join(str(error).split())
        raise InputError(f"{path} is not a recipe ({problem}); copy one from {FOLDER}") from None
