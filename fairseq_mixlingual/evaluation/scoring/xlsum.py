"""The multilingual ROUGE of XL-Sum (Hasan et al. 2021): its tokens and stems, and our counting."""

import importlib
import logging
from collections.abc import Callable, Sequence
from functools import cache

import regex

from fairseq_mixlingual import __version__
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.evaluation.scoring.metric import Scores
from fairseq_mixlingual.evaluation.scoring.rouge import METRICS, Summary
from fairseq_mixlingual.text.languages import base_language, english_name

logger = logging.getLogger(__name__)

Segmenter = Callable[[str], list[str]]

NAMES = ("rouge1", "rouge2", "rougeL")
SNOWBALL = "ar da de en es fi fr hu it nl no pt ro ru sv"
OWN_STEMMERS = "bn hi tr"  # XL-Sum has one for each, which is not repeated here
SHORTEST_STEMMED = 4

_INVISIBLE = regex.compile(r"(?V1)[[\pC\ufffd]--[\t\n\r]]")
_PUNCTUATION = regex.compile(r"[\pP$+<=>^`|~]")
# OpenNMT's aggressive mode: a run of letters, a run of digits, or one symbol, each with its marks.
_RUN = regex.compile(r"\pL[\pL\pM]*|\pN[\pN\pM]*|\S\pM*")
_IDEOGRAPH = regex.compile(
    "([\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U0002a6df\U0002a700-\U0002ceaf\U0002f800-\U0002fa1f])"
)


class XLSumTokenizer:
    def __init__(self, lang: str) -> None:
        self.name, self._segment = _segmenter(base_language(lang))

    def __call__(self, text: str) -> list[str]:
        text = " ".join(_PUNCTUATION.sub(" ", _INVISIBLE.sub("", text.lower())).split())
        return self._segment(text) if text else []


class XLSumRouge:
    """With several references, each metric takes the one with the best F, as rouge-score does."""

    def __init__(self, lang: str) -> None:
        self._tokenizer = XLSumTokenizer(lang)
        stemmer, self._stem = _stemmer(base_language(lang))
        self.signature = (
            f"lang:{base_language(lang)}|tok:{self._tokenizer.name}|stem:{stemmer}"
            f"|version:{__version__}"
        )

    def score_lines(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        scores: Scores = {f"xlsum_{name}": [] for name in NAMES}
        for hypothesis, texts in zip(hypotheses, references, strict=True):
            found, *wanted = map(self._summary, (hypothesis, *texts))
            for name in NAMES:
                each = (METRICS[name](found, reference).score() for reference in wanted)
                best = max(each, key=lambda score: score.f)
                scores[f"xlsum_{name}"].append({"f": best.f, "p": best.p, "r": best.r})
        return scores

    def _summary(self, text: str) -> Summary:
        words = self._tokenizer(text)
        stems = (self._stem(word) if len(word) >= SHORTEST_STEMMED else word for word in words)
        return Summary([list(filter(None, stems))])


def _segmenter(lang: str) -> tuple[str, Segmenter]:
    """The spaces that jieba and PyThaiNLP give back count as tokens, as they do in XL-Sum."""
    if lang == "zh":
        jieba = import_extra("jieba", "metrics")
        jieba.setLogLevel(logging.WARNING)
        return "jieba", jieba.lcut
    try:
        if lang == "th":
            thai = importlib.import_module("pythainlp.tokenize")
            return "newmm", lambda text: thai.word_tokenize(text, engine="newmm")
        if lang == "ja":
            tagger = importlib.import_module("fugashi").Tagger("-O wakati -b 50000")
            return f"mecab-{tagger.dictionary_info[0]['size']}", lambda s: tagger.parse(s).split()
    except (ImportError, RuntimeError):
        advice = {
            "th": "`pip install pythainlp`",
            "ja": "`pip install 'fugashi[unidic]'`, and `python -m unidic download`",
        }
        raise InputError(f"XL-Sum's {english_name(lang)} tokens need {advice[lang]}") from None
    if lang == "my":
        raise InputError(
            "XL-Sum's Burmese tokens are not implemented; leave out --xlsum and --lase"
        )
    return "xlsum", lambda text: _IDEOGRAPH.sub(r" \1 ", " ".join(_RUN.findall(text))).split()


def _stemmer(lang: str) -> tuple[str, Callable[[str], str]]:
    """Its name for the signature, and the function."""
    if lang in OWN_STEMMERS.split():
        logger.warning(
            f"warning: XL-Sum's {english_name(lang)} stemmer is not implemented, so this score "
            "is that of its ROUGE without stemming"
        )
    if lang not in SNOWBALL.split():
        return "no", str
    snowball = import_extra("nltk.stem.snowball", "metrics").SnowballStemmer
    language = english_name(lang).lower()
    try:
        return "snowball", cache(snowball(language, ignore_stopwords=True).stem)
    except LookupError:
        logger.warning(
            "warning: XL-Sum does not stem NLTK's stop words, which are not installed, so this "
            "score may differ slightly; run `python -m nltk.downloader stopwords`"
        )
        return "snowball-all-words", cache(snowball(language).stem)
