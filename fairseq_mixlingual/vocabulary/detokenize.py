"""Putting back the spacing that BERT's tokenizer forgets.

It cuts at every punctuation mark and Chinese character, so "don't" and "don ' t" give the same
pieces. These rules choose the likelier spelling.
"""

import regex

_CLITIC = r"(?i:s|t|d|m|re|ve|ll)\b"
_ELIDED = r"(?i:[cdjlmnot]|qu)"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\u3001-\u303f\uff01-\uff65]"
_JOINER = r"[-‐–/_@\\^]"

# Both patterns match stretches that lose their spaces. This one settles what is no quote or stop.
_WORD = regex.compile(
    rf"""
      (?<=\w)\ ['’]\ (?={_CLITIC})                  # it's
    | (?<=\b{_ELIDED})\ ['’]\ (?=\w)                # O'Neill, l'eau
    | (?<=\d)(?<!\b(?:19|20)\d\d)\ [.:]\ (?=\d)     # 3.5 and 10:30, but not "in 2019. 5 were"
    | (?<=\b\d{{1,3}})\ ,\ (?=\d{{3}}\b)            # 1,000
    | (?<=(?<!['’]\ )\b\p{{L}})\ \.\ (?=\p{{L}}\ \.)  # U.S.
    | (?<=\bwww)\ \.\ | \ \.\ (?=(?:com|org|net|edu|gov|io)\b) | :\ /\ /
    | (?<=\w)\ \+\ \+                               # C++
    """,
    regex.VERBOSE,
)
_MARK = regex.compile(
    rf"""
      \ (?=[.,;:!?%…\p{{Pe}}] | {_JOINER} | {_UNSPACED})
    | (?<=[\p{{Ps}}¿¡\#] | {_JOINER} | {_UNSPACED})\x20
    | (?<=\p{{Sc}})\ (?=\d)
    | (?<=s)\ (?=['’](?!\S))                        # the models' outputs
    | (?<=^["']|[“‘„])\ | \ (?=["']$|”)               # a quote whose partner is in another line
    """,
    regex.VERBOSE,
)
# Two single quotes that both follow an s are taken for possessives.
_QUOTED = regex.compile(
    r"""(?<!\S)(?|
      (")\ (.+?)\ (") | („)\ (.+?)\ ([“”]) | (“)\ (.+?)\ (”) | (‘)\ (.+?)\ (’) | («)\ (.+?)\ (»)
    | (?<!s\ )(')\ (.+?)\ (') | (')\ ([^']*[^s'])\ (')
    )(?!\S)""",
    regex.VERBOSE,
)


def detokenize(words: list[str]) -> str:
    text = _WORD.sub(lambda match: match[0].replace(" ", ""), " ".join(words))
    return _MARK.sub("", _hug_quotes(text))


def _hug_quotes(text: str) -> str:
    return _QUOTED.sub(lambda match: match[1] + _hug_quotes(match[2]) + match[3], text)
