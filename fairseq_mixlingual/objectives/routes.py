"""An objective with its two languages, and how generation settles on one."""

import logging
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES
from fairseq_mixlingual.objectives.weights import check_objective
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class Route(NamedTuple):
    objective: str
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.objective} {self.source}-{self.target}"


def choose_route(
    trained: Sequence[Route],
    vocabulary: Vocabulary,
    objective: str | None,
    source: str | None,
    target: str | None,
    flags: str,
) -> Route:
    """The one route that fits what the user named. `flags` tells them how to name more."""
    for lang in filter(None, (source, target)):
        vocabulary.check_language(lang)
    usable = [name for name, each in OBJECTIVES.items() if each.generates]
    if objective:
        check_objective(objective, {**OBJECTIVES, **UNILM_OBJECTIVES})
        if objective not in usable:
            raise InputError(f"{objective} is for training only; generate with {', '.join(usable)}")

    def fitting(routes: Sequence[Route]) -> list[Route]:
        wanted = (objective, source, target)
        return [r for r in routes if all(w in (None, v) for w, v in zip(wanted, r, strict=True))]

    offered = [route for route in trained if route.objective in usable]
    choices = fitting(offered)
    if not choices and (objective or source):  # something else was asked for on purpose
        names = [objective] if objective else sorted({"ms", *(r.objective for r in offered)})
        every = map(Route._make, product(names, vocabulary.languages, vocabulary.languages))
        choices = fitting([r for r in every if OBJECTIVES[r.objective].directions(*r[1:])])

    if len(choices) > 1:
        raise InputError(f"this checkpoint can do {_list(choices)}; choose one with {flags}")
    if not choices:
        asked = f"{objective or 'output'} from {source or 'any language'} to {target or 'any'}"
        raise InputError(
            f"this checkpoint has no {asked}: it was trained on {_list(trained)}; "
            f"choose with {flags}"
        )
    if choices[0] not in trained:
        logger.warning(f"using {choices[0]}, but the last training was on {_list(trained)}")
    return choices[0]


def _list(routes: Sequence[Route]) -> str:
    return ", ".join(map(str, routes))
