"""A name that the source lacks is repaired, or its sentence is left out."""

import pytest
from scripted import Scripted

from fairseq_mixlingual import Summarizer

SENTENCE = "The maker contested an application that was granted to its rival."
RIGHT = "Der Hersteller focht einen Antrag an, der seinem Rivalen bewilligt wurde."
INVENTED = "Der Hersteller focht einen Ford-Antrag gegen seinen Rivalen an."
ARTICLE = (
    "Anna opened a bakery beside the harbour last spring, and her brother joined her in the "
    "autumn. They sell bread to the crews of the ferries. The town has asked them to open a second "
    "shop, but they want to wait another year."
)
NAMES = {"Ford", "Anna", "Tommy", "McDonald", "Vienna", "American", "Bakery"}


class Cased(Scripted):
    """As in a real tokenizer, a name in lower case takes one more piece."""

    def size(self, text, lang):
        return sum(1 + (word in {name.lower() for name in NAMES}) for word in text.split())


def written(route, write, text, **options):
    objective, source_lang, _ = route.split()
    model = Summarizer(Cased(route, write if callable(write) else lambda *_: write))
    (summary,) = model.details([text], objective=objective, source_lang=source_lang, **options)
    return summary.text, [problem.kind for problem in summary.problems]


def test_a_translation_with_a_new_name_gives_way_or_is_withheld():
    assert written("mt en de", [INVENTED, RIGHT], SENTENCE) == (RIGHT, [])
    assert written("mt en de", INVENTED, SENTENCE) == ("", ["invented_name"])
    assert written("mt en de", INVENTED, SENTENCE, raw=True) == (INVENTED, [])


def test_the_next_search_forbids_the_name():
    def write(_, settings):
        return RIGHT if "Ford" in settings.controls.forbid else INVENTED

    assert written("mt en de", write, SENTENCE) == (RIGHT, [])


def test_the_next_search_still_forbids_what_the_user_does():
    def write(_, settings):
        forbidden = settings.controls.forbid
        name = "her brother" if "Tommy" in forbidden else "Tommy"
        return f"Anna and {name} sell {'loaves' if 'bread' in forbidden else 'bread'}."

    found = written("ms en en", write, ARTICLE, forbid=["bread"])
    assert found == ("Anna and her brother sell loaves.", [])


@pytest.mark.parametrize(
    ("route", "sound", "invented"),
    [
        ("ms en en", "Anna opened a bakery.", " She sells bread to McDonald's."),
        ("cls en fr", "Anna a ouvert une boulangerie.", " Son frère Tommy travaille avec elle."),
        ("cls en zh", "Anna在港口旁边开了一家面包店。", "她的哥哥Tommy也加入了。"),
    ],
)
def test_a_summary_loses_only_the_sentence_with_the_new_name(route, sound, invented):
    assert written(route, sound + invented, ARTICLE) == (sound, ["invented_name"])


@pytest.mark.parametrize(
    ("route", "text", "output"),
    [
        ("mt de en", "Wir fahren morgen nach Wien.", "We are going to Vienna tomorrow."),
        ("mt en de", "The side has a new coach now.", "Das Team hat nun einen neuen Trainer."),
        ("mt en de", "They all work at FORD's plant.", "Sie arbeiten alle im Ford-Werk."),
        ("mt zh en", "他们都在福特的工厂工作。", "They all work at the Ford plant."),
        ("ms en en", ARTICLE, "Anna opened an American shop."),
        ("ms en en", ARTICLE.replace("bakery", "shop"), "Anna Opens a Bakery Beside the Harbour"),
    ],
)
def test_a_name_may_be_translated_and_a_capital_alone_makes_none(route, text, output):
    assert written(route, output, text) == (output, [])


def test_a_required_term_may_be_a_new_name():
    summary = "Anna and Tommy opened a bakery."
    assert written("ms en en", summary, ARTICLE, require=["Tommy"]) == (summary, [])
