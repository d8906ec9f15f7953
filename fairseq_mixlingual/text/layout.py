"""What a text's line breaks mean. Wrapped lines are joined; turns and list items stay apart."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

import regex

from fairseq_mixlingual.text.words import UNSPACED

WIDTHS = range(20, 200)  # of wrapped lines, in characters
FULL = 0.8  # of the width; a line that had more room than this left was ended on purpose
LONGEST_LABEL = 150  # characters

BULLET = re.compile(r"[-*+–—]\s+|[•‣◦▪●·]\s*")
_NUMBERED = re.compile(r"\(?(\d{1,3})[.)、]\s*(?=\D)")
# "Anna:", "Dr. Li (chair):", "#Person1#:", "[10:32] SPEAKER 2:" and "张三："
_SPEAKER = regex.compile(
    r"(?:\[[\d:.]+\] ?)?#?[\p{Lu}\p{Lo}][\w#.'’-]{0,24}(?: [\p{Lu}\d(][\w#.'’()-]{0,24}){0,3} ?"
    r"(?::\s+|：\s*)(?=\S)"
)
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"' ]*$")
_UNSPACED_EDGE = regex.compile(rf"[{UNSPACED}\u3000-\u303f\uff00-\uffef]{{2}}")


def has_final_stop(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-12:]))


def speaker_label(line: str) -> str:
    """The name that opens a turn of speech, with its colon and space, or else nothing."""
    found = _SPEAKER.match(line)
    return found[0] if found else ""


def unwrap(text: str) -> str:
    """One line for each paragraph, heading, turn or list item. A line's own spacing stays."""
    lines = [line.strip() for line in text.splitlines()]
    if len(lines) < 2:
        return "".join(lines)
    width = max(map(len, lines))
    paragraphs = (each.split("\n") for each in re.split(r"\n{2,}", "\n".join(lines).strip()))
    return "\n".join(line for each in paragraphs for line in _unwrapped(each, width))


def without_front_matter(unwrapped: str) -> str:
    """Without the title, authors and date above prose, which a model would run into one sentence.

    A single such line is a headline, and stays.
    """

    def is_label(line: str) -> bool:
        is_item = speaker_label(line) or BULLET.match(line)
        return len(line) < LONGEST_LABEL and not (is_item or has_final_stop(line))

    lines = unwrapped.split("\n")
    count = sum(1 for _ in takewhile(is_label, lines))
    rest = "\n".join(lines[count:])
    return rest if count > 1 and len(rest) > 0.8 * len(unwrapped) else unwrapped


def as_running_text(unwrapped: str) -> str:
    """Without the line breaks that a full stop makes needless, so a model reads no layout."""
    lines = unwrapped.split("\n")
    parts = lines[:1]
    for line, following in pairwise(lines):
        stands_apart = speaker_label(following) or BULLET.match(following)
        parts += ["\n" if stands_apart or not has_final_stop(line) else _gap(line, following)]
        parts += [following]
    return "".join(parts)


def _unwrapped(lines: list[str], width: int) -> Iterator[str]:
    is_prose = any(has_final_stop(line) for line in lines)
    parts, next_item = lines[:1], 1 + _item_number(lines[0])
    for line, following in pairwise(lines):
        is_item = _item_number(following) in (1, next_item)
        next_item = 1 + _item_number(following) if is_item else next_item
        if is_item or BULLET.match(following) or speaker_label(following):
            goes_on = False
        elif following[0].islower() or line.endswith((",", "，")):
            goes_on = True
        else:  # it was wrapped if the next word would not have fitted
            needed = len(line) + min(len(following.partition(" ")[0]), 20)
            goes_on = is_prose and width in WIDTHS and needed >= FULL * width
        if goes_on:
            parts.append(_gap(line, following))
        else:
            yield "".join(parts)
            parts = []
        parts.append(following)
    yield "".join(parts)


def _item_number(line: str) -> int:
    found = _NUMBERED.match(line)
    return int(found[1]) if found else -1


def _gap(line: str, following: str) -> str:
    after_a_hyphen = line.endswith("-") and line[-2:-1].isalpha()
    return "" if after_a_hyphen or _UNSPACED_EDGE.fullmatch(line[-1] + following[0]) else " "
