"""The slips that would otherwise give a believable but wrong score."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.tokenizers import Tokenizer, base_language
from fairseq_mixlingual.files.streams import display_name, error_at
from fairseq_mixlingual.text.scripts import fits_language

logger = logging.getLogger(__name__)

_COUNTRIES = {"cn": "zh", "chs": "zh", "jp": "ja"}
_OTHER = re.compile(r"[^\0-\u024f\u2000-\u206f]")  # than Latin letters and punctuation
_SEPARATOR = re.compile(r"<S_SEP>|\[X_SEP\]|<[nq]>|</[st]>")


def check_language_code(lang: str) -> None:
    """Any code gets some tokenizer, so "english" would quietly lose its stemming."""
    language = base_language(lang)
    if language in _COUNTRIES or not re.fullmatch("[a-z]{2,3}", language):
        example = _COUNTRIES.get(language, "en, zh or de")
        raise InputError(f"{lang!r} is not a language code; use one such as {example}")


def in_wrong_script(texts: Sequence[str], lang: str) -> list[int]:
    """The indices of the texts that are not written in the script of `lang`."""
    lang = _short_code(lang)
    if fits_language("a", lang):  # then most texts need no closer look
        suspects = [i for i, text in enumerate(texts) if not text.isascii() and _OTHER.search(text)]
    else:
        suspects = list(range(len(texts)))
    return [index for index in suspects if fits_language(texts[index], lang) is False]


def wrong_script_share(path: str | Path, texts: Sequence[str], lang: str) -> float | None:
    """The percentage of outputs in another script, or None if the language's is not known."""
    if fits_language("a", _short_code(lang)) is None:
        return None
    share = 100 * len(in_wrong_script(texts, lang)) / len(texts)
    if share > 50:
        logger.warning(f"warning: {share:.0f}% of {display_name(path)} is not written in {lang!r}")
    return share


def check_script(
    path: str | Path, texts: Sequence[str], lang: str, cure: str = "give its language as --lang"
) -> None:
    """Refuse a file that is mostly in another script than that of `lang`."""
    wrong = in_wrong_script(texts, lang)
    total = sum(bool(text.strip()) for text in texts)
    if 2 * len(wrong) <= total:
        return
    chinese = fits_language(texts[wrong[0]], "zh")
    problem = (
        f"{'this looks like Chinese (zh), not' if chinese else 'not in the script of'} {lang!r}, "
        f"like {len(wrong) / total:.0%} of the lines; {cure}"
    )
    raise error_at(path, wrong[0] + 1, problem)


def warn_of_markup(path: str | Path, texts: Sequence[str], separator: str | None) -> None:
    """Sentence markers and subword pieces would be counted as words."""
    name = display_name(path)
    if separator is None and (marker := _SEPARATOR.search("\n".join(texts))):
        logger.warning(
            f"warning: {name} holds {marker[0]}, which is scored as text; "
            f"if it ends sentences, pass --separator '{marker[0]}'"
        )
    if 2 * sum("▁" in text or "@@ " in text or " ##" in text for text in texts) > len(texts):
        logger.warning(f"warning: {name} seems to hold subword pieces; join them into words first")


def warn_of_wordless(path: str | Path, references: Sequence[str], tokenizer: Tokenizer) -> None:
    """No output can match a reference of which the tokenizer keeps nothing."""
    if lines := [n for n, text in enumerate(references, 1) if not tokenizer.words(text)]:
        logger.warning(
            f"warning: {display_name(path)}, line {lines[0]}: no word that ROUGE counts in this "
            f"language, so it scores 0 (such lines: {len(lines):,})"
        )


def _short_code(lang: str) -> str:
    """Such as zh_TW for zho_TW."""
    return re.sub("^[^_-]*", base_language(lang), lang)
