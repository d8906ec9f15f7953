"""Which objectives each stage trains on. docs/results.md has the runs that chose the weights."""

from collections.abc import Iterable, Mapping

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import Family
from fairseq_mixlingual.objectives.weights import parse_weights
from fairseq_mixlingual.preparation.manifest import Entry
from fairseq_mixlingual.vocabulary.framing import Route

Weights = Mapping[str, float]

# They are shares of the examples, and a sentence costs a fraction of what an article does.
PRETRAINING: Weights = {"mlm": 1, "dae": 1, "ms": 3, "cmlm": 1, "mt": 32}
# With few pairs, there is time to keep up the two halves of the route through a translation.
BESIDE_FEW_PAIRS: Weights = {"ms": 8, "mt": 16}
BESIDE_MANY_PAIRS: Weights = {"ms": 3, "mt": 2}
WITHOUT_PRETRAINING: Weights = {"mlm": 1, "dae": 1}
MAIN_WEIGHT = 8
FEW_PAIRS = 5_000


def available(weights: Weights, entries: Iterable[Entry], route: Route, family: Family) -> Weights:
    """Those of the objectives that have a corpus in the route's languages."""
    trained = [
        each for each in entries if "train" in each.sources and set(each.langs) <= set(route[1:])
    ]
    return {
        name: weight
        for name, weight in weights.items()
        if (objective := family.objectives.get(name))
        if any(
            objective.kind == entry.kind and objective.directions(entry.langs[0], entry.langs[-1])
            for entry in trained
        )
    }


def for_pretraining(
    further: list[Entry], route: Route, family: Family, asked: str | None
) -> Weights:
    if not asked:
        return available(PRETRAINING, further, route, family)
    weights = parse_weights(asked, family.objectives)
    if lacking := weights.keys() - available(weights, further, route, family).keys():
        name = min(lacking)
        raise InputError(
            f"--pretrain-objectives names {name}, but no further text suits it; add some with "
            f"--{family.objectives[name].kind}"
        )
    return weights


def for_finetuning(
    further: list[Entry], route: Route, family: Family, pairs: int, is_pretrained: bool
) -> Weights:
    beside = BESIDE_FEW_PAIRS if pairs < FEW_PAIRS else BESIDE_MANY_PAIRS
    wanted = {**beside, **({} if is_pretrained else WITHOUT_PRETRAINING)}
    weights = available(wanted, further, route, family)
    if pairs:
        return {**weights, route.objective: MAIN_WEIGHT}
    if "ms" not in weights:
        raise InputError(
            "there are no training pairs; add `train` files to that corpus, or give summaries in "
            "one language with --summaries, and translations with --parallel"
        )
    return weights


def as_flag(weights: Weights) -> str:
    if len(weights) == 1:
        return next(iter(weights))
    return ",".join(f"{name}={weight:g}" for name, weight in weights.items())
