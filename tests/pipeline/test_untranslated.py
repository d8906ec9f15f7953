"""A word that is left in the source's script is a fault, if the model's own corpus had none."""

import pytest
from scripted import Scripted

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.pipeline.untranslated import translates_every_word, untranslated_words
from fairseq_mixlingual.text.terms import names_in

ARTICLE = "Anna went to the corner shop on her way home, and bought a burger and a glass of milk."
MIXED, RIGHT = (
    "Anna在回家的路上买了一个burger和一杯牛奶。",
    "Anna在回家的路上买了一个汉堡和一杯牛奶。",
)


def summarized(write, translates_all=True, **options):
    model = Scripted("cls en zh", write)
    model.translates_every_word = translates_all
    (summary,) = Summarizer(model).details([ARTICLE], **options)
    return summary.text, [problem.kind for problem in summary.problems]


@pytest.mark.parametrize(
    ("source_lang", "lang", "output", "words"),
    [
        ("en", "zh", MIXED, ["burger"]),
        ("en", "ru", "Анна купила burger и iPhone.", ["burger"]),
        ("zh", "en", "Anna bought a 汉堡 at the shop.", ["汉堡"]),
        ("en", "zh", "#Person1#在NASA跑了5 km，见https://example.org/runs 和{user}。", []),
        ("en", "de", "Anna kaufte in 北京 einen burger.", []),
    ],
)
def test_only_ordinary_words_in_the_sources_script_count(source_lang, lang, output, words):
    assert untranslated_words(output, source_lang, lang) == words


def test_a_corpus_that_keeps_its_terms_lets_the_model_keep_them():
    assert translates_every_word([RIGHT] * 99 + [MIXED], "en", "zh")
    assert not translates_every_word([RIGHT] * 9 + ["用grep查找文件。"], "en", "zh")
    assert summarized(lambda *_: [MIXED, RIGHT], translates_all=False) == (MIXED, [])


def test_it_gives_way_to_the_next_candidate_or_to_a_search_in_one_script():
    def write(_, settings):
        return RIGHT if settings.controls.keep_language else MIXED

    assert summarized(lambda *_: [MIXED, RIGHT]) == (RIGHT, [])
    assert summarized(write) == (RIGHT, [])
    assert summarized(write, raw=True) == (MIXED, [])
    assert summarized(write, require=["burger"]) == (MIXED, [])
    assert summarized(lambda *_: MIXED) == ("", ["wrong_language"])


def test_a_name_may_also_be_a_word():
    text = "#Person1#: The bill came. A person gave Bill the bill."
    assert names_in(text) == ["Person", "A", "Bill"]
