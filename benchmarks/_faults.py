"""Rules that find the faults in an English text's summary, which is in English or in German.

Except for numbers, they share no code with the pipeline's own checks.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import py3langid
import wordfreq

from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.text.numbers import SourceNumbers
from fairseq_mixlingual.text.sentences import split_sentences

STOP = re.compile(r"""[.!?…]['"’”“»)\] ]*$""")


def is_cut(text: str, summary: Summary, lang: str) -> bool:
    """A headline that came back without a full stop is whole."""
    return not STOP.search(summary.text) and bool(STOP.search(text))


def is_in_another_language(text: str, summary: Summary, lang: str) -> bool:
    sentences = [each for each in split_sentences(summary.text, lang) if len(each.split()) >= 6]
    return any((py3langid.classify(each)[0] == "en") != (lang == "en") for each in sentences)


def loops(text: str, summary: Summary, lang: str) -> bool:
    words = re.findall(r"\w+", summary.text.lower())
    thrice = (
        max(Counter(zip(words, words[1:], words[2:], words[3:], strict=False)).values(), default=0)
        >= 3
    )
    return thrice or bool(re.search(r"\b(\w+(?: \w+){2,}) \1\b|\b(\w+) \2 \2\b", " ".join(words)))


def loses_a_character(text: str, summary: Summary, lang: str) -> bool:
    """A word of the text without its accented letters, or a German one without its Ä or Ö."""
    own = set(re.findall(r"\w+", text))
    stripped = {word.encode("ascii", "ignore").decode() for word in own if not word.isascii()}
    for word in set(re.findall(r"\w{3,}", summary.text)) - own:
        whole = max(wordfreq.word_frequency(letter + word, lang) for letter in "äö")
        if word in stripped or (lang == "de" and whole > 10 * wordfreq.word_frequency(word, lang)):
            return True
    return "\ufffd" in summary.text


def loses_a_sentence(text: str, summary: Summary, lang: str) -> bool:
    """The pipeline says so, or the translation has fewer sentences and is much shorter."""
    if any("left out" in problem.message for problem in summary.problems):
        return True
    pivot = summary.pivot or ""
    is_fewer = len(split_sentences(summary.text, lang)) < len(split_sentences(pivot, "en"))
    return len(summary.text) < (0.9 if is_fewer else 0.6) * len(pivot)


def invents_a_number(text: str, summary: Summary, lang: str) -> bool:
    return bool(SourceNumbers(text, "en").lacks(summary.text, lang))


def adds_sentences(text: str, summary: Summary, lang: str) -> bool:
    return len(summary.text if lang == "en" else summary.pivot or "") > 1.2 * len(text)


FAULTS: dict[str, Callable[[str, Summary, str], bool]] = {
    "empty": lambda text, summary, lang: not summary.text.strip(),
    "cut": is_cut,
    "wrong language": is_in_another_language,
    "looping": loops,
    "lost character": loses_a_character,
    "lost sentence": loses_a_sentence,
    "invented number": invents_a_number,
    "longer than its text": adds_sentences,
}


def faults_of(text: str, summary: Summary, lang: str) -> list[str]:
    if summary.is_withheld:
        return ["withheld"]
    return [name for name, has_fault in FAULTS.items() if has_fault(text, summary, lang)]


def read_stories(path: Path, count: int) -> tuple[list[str], list[str]]:
    """SumCoT's articles that keep their letter case, and their original highlights."""
    stories = json.loads(path.read_text("utf-8"))["cnndm"]
    cased = [each for each in stories if not each["src"].islower()][:count]
    return [each["src"] for each in cased], [each["original_summary"] for each in cased]
