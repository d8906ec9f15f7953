"""How generation settles on one objective and its two languages."""

import logging
from collections.abc import Sequence
from itertools import product

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES
from fairseq_mixlingual.objectives.weights import check_objective
from fairseq_mixlingual.vocabulary.conventions import SOURCE, TARGET
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


ANY = "*"  # in the routes of a public model, a side whose languages are many or unknown
UNNAMED = "und"
EVERY_ROUTE = tuple(Route(objective, ANY, ANY) for objective in ("cls", "ms", "mt"))


def generating_routes(routes: Sequence[Route]) -> list[Route]:
    """Those whose output a user would want, the likeliest to be meant first."""
    return [route for name in ("cls", "ms", "mt") for route in routes if route.objective == name]


def main_route(routes: Sequence[Route]) -> Route | None:
    return next(iter(generating_routes(routes)), None)


def check_generates(objective: str) -> None:
    check_objective(objective, {**OBJECTIVES, **UNILM_OBJECTIVES})
    if objective not in (usable := _usable()):
        raise InputError(f"{objective} is for training only; generate with {', '.join(usable)}")


def choose_route(
    trained: Sequence[Route],
    vocabulary: Vocabulary,
    objective: str | None,
    source: str | None,
    target: str | None,
    flags: str,
) -> Route:
    """The one route that fits what the user named. `flags` tells them how to name more."""
    source, target = (lang and vocabulary.resolve_language(lang) for lang in (source, target))
    trained = [_filled(route, source, target) for route in trained]
    languages = dict.fromkeys(filter(None, [*vocabulary.languages, source, target]))
    if objective:
        check_generates(objective)

    def fitting(routes: Sequence[Route]) -> list[Route]:
        wanted = (objective, source, target)
        return [r for r in routes if all(w in (None, v) for w, v in zip(wanted, r, strict=True))]

    offered = [route for route in trained if route.objective in _usable()]
    choices = fitting(offered)
    if not choices and (objective or source):  # something else was asked for on purpose
        names = [objective] if objective else sorted({"ms", *(r.objective for r in offered)})
        every = map(Route._make, product(names, languages, languages))
        choices = fitting([r for r in every if OBJECTIVES[r.objective].directions(*r[1:])])

    if vocabulary.conventions and (main := main_route(choices)):  # it summarizes unless told not to
        choices = [route for route in choices if route.objective == main.objective]
    if len(choices) > 1:
        raise InputError(f"this checkpoint can do {_list(choices)}; choose one with {flags}")
    if not choices:
        asked = f"{objective or 'output'} from {source or 'any language'} to {target or 'any'}"
        raise InputError(
            f"this checkpoint has no {asked}: it was trained on {_list(trained)}; "
            f"choose with {flags}"
        )
    if UNNAMED in choices[0] and (own := vocabulary.conventions):
        symbols = own.before + own.after + own.prompt
        unnamed = (
            side
            for side, lang in zip((SOURCE, TARGET), choices[0][1:], strict=True)
            if lang == UNNAMED
        )
        if any(side in symbols for side in unnamed):
            raise InputError(f"this model knows many languages; name both with {flags}")
    if choices[0] not in trained:
        logger.warning(f"using {choices[0]}, but the last training was on {_list(trained)}")
    return choices[0]


def _usable() -> list[str]:
    return [name for name, each in OBJECTIVES.items() if each.generates]


def _filled(route: Route, source: str | None, target: str | None) -> Route:
    """With the user's languages where the model takes any."""
    if (
        route.source == ANY
        and not {**UNILM_OBJECTIVES, **OBJECTIVES}[route.objective].cross_lingual
    ):
        source = target = source or target
    return Route(
        route.objective,
        (source or UNNAMED) if route.source == ANY else route.source,
        (target or UNNAMED) if route.target == ANY else route.target,
    )


def _list(routes: Sequence[Route]) -> str:
    return ", ".join(map(str, routes))
