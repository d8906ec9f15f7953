"""Longest common subsequences, with a whole column of the usual table in one integer.

Bit i of a column is 0 where the LCS grows by taking reference token i into account, so one
addition replaces the table's inner loop (Crochemore et al. 2001).
"""

from collections.abc import Sequence

Tokens = Sequence[str]


class TokenPositions:
    """Where a reference's tokens stand, as bits. A spare bit follows each sentence."""

    def __init__(self, sentences: Sequence[Tokens]) -> None:
        places: dict[str, int] = {}
        self._spans = []
        bit = 1
        for sentence in sentences:
            first = bit
            for token in sentence:
                places[token] = places[token] | bit if token in places else bit
                bit += bit
            self._spans.append(bit - first)
            bit += bit
        self.of = places
        self._everywhere = bit - 1

    def lcs_length(self, hypothesis: Tokens) -> int:
        """The length of the LCS with the whole reference."""
        column = ones = self._everywhere
        for matches in filter(None, map(self.of.get, hypothesis)):
            kept = column & matches
            column = (column + kept) | (column - kept)
        return (~column & ones).bit_count()

    def on_union_lcs(self, hypotheses: Sequence[Tokens]) -> int:
        """The places that lie on the LCS of their sentence with any hypothesis sentence.

        Which of several equally long ones is taken changes the union. ROUGE-1.5.5 walks back from
        the end, takes a match where it stands on one, and otherwise drops a reference token if that
        costs nothing.
        """
        used = 0
        for hypothesis in hypotheses:
            steps = self._steps_back(hypothesis)
            for ahead in self._spans:
                for matches, stops in steps:
                    if not (stops := stops & ahead):
                        break
                    last = 1 << stops.bit_length() - 1
                    if matches & last:
                        used |= last
                        ahead &= last - 1
                    else:
                        ahead &= last + last - 1
        return used

    def _steps_back(self, hypothesis: Tokens) -> list[tuple[int, int]]:
        """For each token that matches, last first: its places, and where the walk stops for it.

        That is where the LCS grows or the token matches. But if the next token matches nothing,
        the walk has already gone on to where the LCS grows.
        """
        column = ones = sum(self._spans)  # the spare bits stop a carry at the end of a sentence
        found = list(map(self.of.get, hypothesis))
        steps = []
        for matches, following in zip(found, [*found[1:], 1], strict=False):
            if matches:
                kept = column & matches
                column = ((column + kept) | (column - kept)) & ones
                grows = column ^ ones
                steps.append((matches, grows | matches if following else grows))
        return steps[::-1]
