"""A fluent translation of some other sentence is repaired, or left out by name."""

import pytest
from scripted import Scripted, scripted

from fairseq_mixlingual import Summarizer

SENTENCE = "The ferry from Hamburg will now also call at Rotterdam."
RIGHT = "Die Fähre aus Hamburg legt nun auch in Rotterdam an."
INVENTED = "Der Präsident hat sich für die nächste Runde qualifiziert."


class Measured(Scripted):
    """It is as sure of each candidate as the table says."""

    invents_below = -1.0

    def __init__(self, table):
        super().__init__("mt en de", list)
        self.write, self.table = lambda *_: list(table), table

    def generate(self, route, prompts):
        return [
            [each._replace(mean_log_prob=self.table[each.text]) for each in outputs]
            for outputs in super().generate(route, prompts)
        ]


def translated(model, text=SENTENCE, **options):
    (summary,) = model.details([text], objective="mt", source_lang="en", **options)
    return summary.text, [problem.kind for problem in summary.problems]


def test_a_translation_without_any_of_the_names_gives_way_or_is_withheld():
    assert translated(scripted("mt en de", [INVENTED, RIGHT])) == (RIGHT, [])
    assert translated(scripted("mt en de", INVENTED)) == ("", ["unrelated"])
    assert translated(scripted("mt en de", INVENTED), raw=True) == (INVENTED, [])


@pytest.mark.parametrize(
    ("route", "text", "translation"),
    [
        (
            "de",
            "We flew from Munich to Venice on Friday.",
            "Wir flogen freitags von München nach Venedig.",
        ),
        ("de", "Council Closes Harbour Bridge", "Stadtrat sperrt die Hafenbrücke"),
        ("pl", SENTENCE, "Prom z tego miasta będzie teraz zawijał także do Rotterdamu."),
        ("ru", SENTENCE, "Паром из Гамбурга теперь будет заходить и в Роттердам."),
        ("zh", SENTENCE, "从汉堡出发的渡轮现在也将停靠鹿特丹。"),
    ],
)
def test_names_may_be_translated_inflected_or_written_in_another_script(route, text, translation):
    assert translated(scripted(f"mt en {route}", translation), text) == (translation, [])


def test_a_model_that_was_unsure_once_must_then_be_surer_than_usual():
    text, second = "The boat will now also call at the island.", "Die Regierung hat nun gewonnen."
    right = "Das Boot legt nun auch an der Insel an."
    assert translated(Summarizer(Measured({right: -0.9})), text) == (right, [])
    candidates = {INVENTED: -1.4, second: -0.9, right: -0.5}
    assert translated(Summarizer(Measured(candidates)), text) == (right, [])
    assert translated(Summarizer(Measured({INVENTED: -1.4})), text) == ("", ["unrelated"])


def test_a_few_words_may_leave_a_model_unsure():
    assert translated(Summarizer(Measured({"Na gut.": -1.6})), "Oh well.") == ("Na gut.", [])
