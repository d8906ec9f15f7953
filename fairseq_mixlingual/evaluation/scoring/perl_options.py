"""ROUGE-1.5.5's command line, as files2rouge's --args passes it on."""

import getopt
import re
from dataclasses import dataclass

from fairseq_mixlingual.errors import InputError

_REFUSED = {
    "-2": "skip bigrams",
    "-3": "basic elements",
    "-b": "a limit in bytes",
    "-e": "another data folder",
    "-H": "help",
    "-h": "help",
    "-l": "a limit in words",
    "-M": "stemming of references only",
    "-s": "stop word removal",
    "-t": "averages over tokens",
    "-U": "skip bigrams",
    "-u": "skip bigrams",
    "-v": "debugging output",
    "-w": "ROUGE-W",
    "-z": "a list of files",
}


@dataclass(frozen=True)
class PerlOptions:
    max_n: int
    lcs: bool
    stem: bool
    per_line: bool
    alpha: float
    resamples: int
    confidence: str  # printed as it was typed

    @classmethod
    def parse(cls, text: str) -> "PerlOptions":
        try:
            pairs, rest = getopt.getopt(text.split(), "ab:c:de:f:hHl:mMn:p:r:st:uUvw:xz:2:3:")
        except getopt.GetoptError as error:
            raise InputError(f"ROUGE {error.msg}; correct --args") from None
        given = dict(pairs)
        if given.get("-t") == "0":  # the default
            del given["-t"]
        if refused := [f"{flag} ({_REFUSED[flag]})" for flag in given if flag in _REFUSED]:
            raise InputError(
                f"not implemented: ROUGE option {', '.join(refused)}; "
                "use only -a -c -d -f -m -n -p -r -x, or run the original files2rouge"
            )
        if rest:
            raise InputError(f"{rest[0]!r} is not a ROUGE option; remove it from --args")

        def number(flag: str, default: str, form: str, least: int, most: int) -> str:
            value = given.get(flag, default)
            if not (re.fullmatch(form, value) and least <= float(value) <= most):
                kind = "a whole number" if form == whole else "a number"
                raise InputError(
                    f"ROUGE option {flag} takes {kind} from {least} to {most:,}, not {value!r}"
                )
            return value

        whole, decimal = "[0-9]+", r"[0-9]+\.?[0-9]*|\.[0-9]+"
        options = cls(  # -a and -f mean nothing with one system and one reference
            max_n=int(number("-n", "0", whole, 0, 100)),
            lcs="-x" not in given,
            stem="-m" in given,
            per_line="-d" in given,
            alpha=float(number("-p", "0.5", decimal, 0, 1)),
            resamples=int(number("-r", "1000", whole, 1, 1_000_000)),
            confidence=number("-c", "95", decimal, 0, 100),
        )
        if not (options.max_n or options.lcs):
            raise InputError("without ROUGE-L there is nothing to compute; give -n 1 or more")
        return options
