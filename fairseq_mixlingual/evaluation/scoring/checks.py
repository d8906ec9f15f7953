"""The slips that would otherwise give a believable but wrong score."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.texts import Texts
from fairseq_mixlingual.files.fields import fold_name
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.streams import display_name
from fairseq_mixlingual.text.identification import other_language
from fairseq_mixlingual.text.languages import base_language, english_name
from fairseq_mixlingual.text.scripts import fits_language

logger = logging.getLogger(__name__)

LANGUAGE_SAMPLE, FEWEST_WORDS = 40, 12
ENGLISH_SHARE, _ENGLISH = 0.05, {"and", "by", "for", "from", "that", "the", "to", "with"}
_COUNTRIES = {"cn": "zh", "chs": "zh", "jp": "ja"}
_OTHER = re.compile(r"[^\0-\u024f\u2000-\u206f]")  # than Latin letters and punctuation
_MARKER = re.compile(
    r"<(?i:/?(?:[pst]|seg|sent|sentence)|[nq]|br ?/?|eos|sep|s_sep)>|\[(?:X_)?SEP\]"
)


def check_language_code(lang: str) -> None:
    """Any code gets some tokenizer, so "english" would quietly lose its stemming."""
    language = base_language(lang) if isinstance(lang, str) else ""
    if language in _COUNTRIES or not re.fullmatch("[a-z]{2,3}", language):
        example = _COUNTRIES.get(language, "en, zh or de")
        raise InputError(f"{lang!r} is not a language code; use one such as {example}")


def in_wrong_script(texts: Sequence[str], lang: str) -> list[int]:
    """The indices of the texts that are not written in the script of `lang`."""
    if fits_language("a", lang):  # then most texts need no closer look
        suspects = [i for i, text in enumerate(texts) if not text.isascii() and _OTHER.search(text)]
    else:
        suspects = list(range(len(texts)))
    return [index for index in suspects if fits_language(texts[index], lang) is False]


def wrong_script_share(
    path: str | Path, texts: Sequence[str], lang: str, warn: bool = True
) -> float | None:
    """The percentage of outputs in another script, or None if the language's is not known."""
    if fits_language("a", lang) is None:
        return None
    share = 100 * len(in_wrong_script(texts, lang)) / len(texts)
    if warn and share > 50:
        logger.warning(f"warning: {share:.0f}% of {display_name(path)} is not written in {lang!r}")
    return share


def check_script(
    path: str | Path,
    texts: Sequence[str],
    lang: str,
    advice: str = "give its language as --lang",
    unit: str = "line",
) -> None:
    """Refuse a file that is mostly in another script than that of `lang`."""
    wrong = in_wrong_script(texts, lang)
    total = sum(bool(text.strip()) for text in texts)
    if 2 * len(wrong) <= total:
        return
    chinese = fits_language(texts[wrong[0]], "zh")
    problem = (
        f"{'this looks like Chinese (zh), not' if chinese else 'not in the script of'} {lang!r}, "
        f"like {len(wrong) / total:.0%} of the {unit}s; {advice}"
    )
    raise InputError(f"{display_name(path)}, {unit} {wrong[0] + 1}: {problem}")


def check_language(references: Texts, lang: str) -> None:
    """Refuse references that are plainly in another language of the same script."""
    filled = [text for text in references.items if text.strip()]
    sample = filled[:: max(1, len(filled) // LANGUAGE_SAMPLE)]
    words = " ".join(sample).lower().split()
    is_english = sum(word in _ENGLISH for word in words) > ENGLISH_SHARE * len(words)
    if len(words) < FEWEST_WORDS or (base_language(lang) == "en" and is_english):
        return  # without the second that the identifier takes to load
    other, count = Counter(other_language(text, lang) for text in sample).most_common(1)[0]
    if other and 2 * count > len(sample):
        raise InputError(
            f"{references.name} is in {english_name(other)}, not {english_name(lang)}; "
            f"give --lang {other}, or other references"
        )


def check_different_columns(
    references: Iterable[RecordFile], outputs: Iterable[RecordFile]
) -> None:
    def column(file: RecordFile) -> tuple[Path, str]:
        return Path(file.path).resolve(), fold_name("".join(file.fields))

    taken = {column(file) for file in references if file.fields}
    for file in outputs:
        if column(file) in taken:
            raise InputError(
                f"{display_name(file.path)}: the field {file.fields[0]!r} is both the reference "
                f"and the output, which would score 100; name another with {file.flag}"
            )


def warn_of_markup(texts: Texts, rouge: Rouge) -> None:
    """Sentence markers and subword pieces would be counted as words."""
    marked = (rouge.without_separators(text) for text in texts.items if "<" in text or "[" in text)
    if markers := next(filter(None, map(_MARKER.findall, marked)), None):
        marker = next((each for each in markers if each.startswith("</")), markers[0])
        logger.warning(
            f"warning: {texts.name} holds {marker}, which is scored as text; "
            f"if it ends sentences, pass --separator '{marker}'"
        )
    pieces = sum("▁" in text or "@@ " in text or " ##" in text for text in texts.items)
    if 2 * pieces > len(texts.items):
        logger.warning(
            f"warning: {texts.name} seems to hold subword pieces; join them into words first"
        )


def warn_of_wordless(references: Texts, rouge: Rouge) -> None:
    """No output can match a reference of which the tokenizer keeps nothing."""
    words = rouge.tokenizer.words
    found = [i for i, text in enumerate(references.items) if not (words(text[:20]) or words(text))]
    if found:
        logger.warning(
            f"warning: {references.at(found[0])}: no word that ROUGE counts in this "
            f"language, so it scores 0 (such {references.unit}s: {len(found):,})"
        )
