"""What is known of well-known models. catalogue.yaml holds the facts."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from fairseq_mixlingual.importing.hub import split_revision
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.vocabulary.framing import Route


class Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str  # a regular expression, or for a default, a name that may have {source} and {target}
    routes: list[str]  # "objective sources targets"; one list of languages stands for both
    instructed: bool = False  # whether it is told each task by an instruction, as T5 is
    search: dict[str, int] = {}  # as its card passes them to `generate`
    invents_below: float | None = None  # the mean log-probability of a translation's pieces
    max_source_positions: int | None = None
    config_key: str | None = None  # among its `task_specific_params`; it tells a copy by any name
    parameters: int | None = None
    licence: str | None = None
    is_default: bool = False  # whether it may be chosen for a user who names no model

    @property
    def all_routes(self) -> list[Route]:
        routes = []
        for objective, *sides in map(str.split, self.routes):
            for source, target in product(sides[0].split(","), sides[-1].split(",")):
                if source == ANY or (source != target) == (objective in ("cls", "mt")):
                    routes.append(Route(objective, source, target))
        return routes


@cache
def entries() -> list[Entry]:
    text = Path(__file__).with_suffix(".yaml").read_text("utf-8")
    return msgspec.yaml.decode(text, type=list[Entry])


def find(model: str | Path, config: Mapping[str, Any]) -> Entry | None:
    """A folder, or a name without an owner, is known by its last part."""
    name = split_revision(model)[0]
    is_whole_name = "/" in name and not Path(name).exists()
    if Path(name).exists():
        name = Path(name).resolve().name
        if (snapshots := Path(model).resolve().parent).name == "snapshots":  # in the hub's cache
            name = snapshots.parent.name.rpartition("--")[2]
    for entry in entries():
        pattern = entry.name if is_whole_name else entry.name.partition("/")[2]
        if "{" not in pattern and re.fullmatch(pattern, name, re.IGNORECASE):
            return entry
    keys = config.get("task_specific_params") or {}
    return next((entry for entry in entries() if entry.config_key in keys), None)


def defaults_for(objective: str, source: str, target: str) -> Iterator[tuple[str, Entry]]:
    """The names of the models that may be chosen for this route, best first."""
    route = Route(objective, base_language(source), base_language(target))
    for entry in entries():
        if entry.is_default and route in entry.all_routes:
            yield entry.name.format(source=route.source, target=route.target), entry
