"""What counts as a token and as a sentence, in each family of languages."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.porter import porter_stem
from fairseq_mixlingual.evaluation.scoring.sentences import rouge_sentences
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.text.languages import base_language, is_chinese
from fairseq_mixlingual.text.words import split_words

_ALPHANUMERIC = bytes(code if bytes([code]).isalnum() else ord(" ") for code in range(256))


class Tokenizer:
    """Any language: case-folded words, or single characters in scripts that have no spaces."""

    name = "unicode"

    def __init__(self, lang: str) -> None:
        self.lang = lang

    def sentences(self, text: str) -> list[str]:
        return rouge_sentences(text, self.lang)

    def tokens(self, sentence: str) -> list[str]:
        return self.words(sentence)

    def words(self, sentence: str) -> list[str]:
        """The tokens before any stemming."""
        return split_words(sentence, self.lang)


class EnglishTokenizer(Tokenizer):
    """ROUGE-1.5.5: runs of ASCII letters and digits in lower case, stemmed if longer than three."""

    name = "rouge-1.5.5"

    def __init__(self, stem: bool = True, exceptions: Mapping[str, str] | None = None) -> None:
        super().__init__("en")
        irregular = exceptions or {}

        @cache
        def normal_form(word: str) -> str:
            word = word.lower()
            return (irregular.get(word) or porter_stem(word)) if stem and len(word) > 3 else word

        self._normal_form = normal_form

    def tokens(self, sentence: str) -> list[str]:
        return list(map(self._normal_form, self.words(sentence)))

    def words(self, sentence: str) -> list[str]:
        # Several times as fast as a regular expression.
        return sentence.encode("ascii", "replace").translate(_ALPHANUMERIC).decode().split()


class ChineseTokenizer(Tokenizer):
    """NCLS: a Latin word, a number, or any other one character except the full stop."""

    name = "ncls"

    def sentences(self, text: str) -> list[str]:
        return re.split("[。\n]", text)

    def words(self, sentence: str) -> list[str]:
        return re.findall(r"[A-Za-z]+|[0-9]+(?:\.[0-9]+)?|[^\s。]", sentence)


def tokenizer_for(lang: str, wordnet: str | Path | None = None) -> Tokenizer:
    language = base_language(lang)
    if language == "en":
        return EnglishTokenizer(exceptions=None if wordnet is None else _read_exceptions(wordnet))
    if wordnet is not None:
        raise InputError(f"WordNet's lists are for English, not for '{lang}'; leave out --wordnet")
    return ChineseTokenizer(language) if is_chinese(language) else Tokenizer(language)


def _read_exceptions(folder: str | Path) -> dict[str, str]:
    """WordNet's irregular forms, such as geese -> goose.

    Of two entries for a word, the later one holds. ROUGE-1.5.5 takes the files in the order of
    the disk; this order reads "best" as "good", not "well".
    """
    exceptions = {}
    for name in ("adv.exc", "adj.exc", "noun.exc", "verb.exc"):
        path = Path(folder, name)
        if not path.is_file():
            raise InputError(
                f"{folder} has no {name}; give --wordnet ROUGE-1.5.5's data/WordNet-2.0-Exceptions"
            )
        entries = map(str.split, read_lines(path))
        exceptions.update({words[0]: words[1] for words in entries if len(words) > 1})
    return exceptions
