"""Reading --objectives."""

import math

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.table import Table


def check_objective(name: str, table: Table) -> None:
    if name not in table:
        raise InputError(f"unknown objective {name!r}; choose from {', '.join(table)}")


def parse_weights(text: str, table: Table) -> dict[str, float]:
    """Read `mt=3,mlm` as {"mt": 3, "mlm": 1}. A weight of 0 leaves an objective out."""
    weights: dict[str, float] = {}
    for entry in text.split(","):
        name, equals, number = (part.strip() for part in entry.partition("="))
        check_objective(name, table)
        if name in weights:
            raise InputError(f"--objectives names {name} twice; give it one weight, as in {name}=2")
        try:
            weights[name] = float(number) if equals else table[name].weight
        except ValueError:
            weights[name] = math.nan
        if not 0 <= weights[name] < math.inf:
            raise InputError(f"--objectives {entry}: a weight is a number of 0 or more")
    if not any(weights.values()):
        raise InputError(f"--objectives {text}: at least one weight must be above 0")
    return {name: weights[name] for name in table if weights.get(name)}
