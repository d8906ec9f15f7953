"""Longest common subsequences, with a whole column of the usual table in one integer.

Bit i of a column is 0 where the LCS grows by taking reference token i into account, so one
addition replaces the table's inner loop (Crochemore et al. 2001).
"""

from collections.abc import Sequence

Tokens = Sequence[str]


def lcs_length(reference: Tokens, hypothesis: Tokens) -> int:
    places = _places(reference)
    column = ones = (1 << len(reference)) - 1
    for matches in filter(None, map(places.get, hypothesis)):
        column = _advance(column, matches) & ones
    return len(reference) - column.bit_count()


def union_lcs(reference: Tokens, hypotheses: Sequence[Tokens]) -> list[str]:
    """The tokens of a reference sentence that lie on its LCS with any hypothesis sentence."""
    places = _places(reference)
    used = 0
    for hypothesis in hypotheses:
        used |= _lcs_places([places.get(token, 0) for token in hypothesis], len(reference))
    return [token for place, token in enumerate(reference) if used >> place & 1]


def _places(tokens: Tokens) -> dict[str, int]:
    """For each token, a bit at every place where it stands."""
    places: dict[str, int] = {}
    for place, token in enumerate(tokens):
        places[token] = places.get(token, 0) | 1 << place
    return places


def _advance(column: int, matches: int) -> int:
    kept = column & matches
    return (column + kept) | (column - kept)


def _lcs_places(hypothesis: Sequence[int], length: int) -> int:
    """The reference places of one LCS, given the places that each hypothesis token matches.

    Which of several equally long ones is taken changes the union. ROUGE-1.5.5 walks back from the
    end, takes a match where it stands on one, and otherwise prefers to drop a reference token.
    """
    column = ahead = (1 << length) - 1
    columns = [column := _advance(column, matches) if matches else column for matches in hypothesis]
    used = 0
    for matches, column in zip(reversed(hypothesis), reversed(columns), strict=True):
        stops = (matches | ~column) & ahead
        if not stops:
            break
        last = 1 << stops.bit_length() - 1
        if matches & last:
            used |= last
            ahead = last - 1
        else:
            ahead = 2 * last - 1
    return used
