"""Each fault of a summary is repaired, or else the summary is withheld by name."""

import pytest
from scripted import scripted

from fairseq_mixlingual import InputError

GERMAN = (
    "Die Stadt baut bis 2027 eine neue Schule für 400 Kinder. Der Bau kostet 4,2 Millionen Euro. "
    "Zwei alte Gebäude werden dafür abgerissen, sobald die Ferien beginnen."
)
RIGHT = "Die Stadt baut eine neue Schule."
CHINESE = (
    "市政府周一宣布，将在北区新建一所学校，耗资300万元。工程明年五月开工，建成后可容纳四百名学生。"
)


def details(write, text=GERMAN, route="ms de de", **options):
    (summary,) = scripted(route, write).details([text], **options)
    return summary


def kinds(summary):
    return [problem.kind for problem in summary.problems]


def test_a_sound_summary_is_not_changed_and_costs_one_search():
    model = scripted("ms de de", "Zwei Gebäude weichen einer Schule für 4.2 Mio. Euro")
    (summary,) = model.details([GERMAN])
    assert summary.text == "Zwei Gebäude weichen einer Schule für 4.2 Mio. Euro"
    assert (summary.problems, summary.source_lang, summary.pivot) == ([], "de", None)
    assert len(model._model.prompts) == 1


FAULTY = {
    "invented_number": "Die Stadt baut drei neue Schulen.",
    "loop": "Die Stadt baut eine neue Schule eine neue Schule eine neue Schule.",
    "wrong_language": "The town is building a new school for the children.",
    "empty": " . ",
    "lost_character": "Die Stadt baut eine \ufffd Schule.",
    "cut": "Die Stadt baut bis 2027 eine|",
}


@pytest.mark.parametrize("kind", FAULTY)
def test_the_next_candidate_takes_the_place_of_a_faulty_one(kind):
    summary = details([FAULTY[kind], RIGHT])
    assert (summary.text, summary.problems) == (RIGHT, [])


@pytest.mark.parametrize(
    ("kind", "cure"),
    [
        ("invented_number", lambda settings: settings.beam > 1),
        ("loop", lambda settings: settings.no_repeat_ngram_size),
        ("wrong_language", lambda settings: settings.controls.keep_language),
        ("empty", lambda settings: settings.controls.min_words),
        ("cut", lambda settings: settings.controls.whole_ending),
    ],
)
def test_a_second_search_rules_the_fault_out(kind, cure):
    summary = details(lambda text, settings: RIGHT if cure(settings) else FAULTY[kind])
    assert (summary.text, summary.problems) == (RIGHT, [])


@pytest.mark.parametrize("kind", FAULTY)
def test_what_cannot_be_repaired_is_withheld_and_raw_shows_it(kind):
    summary = details(FAULTY[kind])
    assert (summary.text, kinds(summary)) == ("", [kind])
    with pytest.raises(InputError, match=r"texts\[1\]: "):
        scripted("ms de de", FAULTY[kind]).summarize(["", GERMAN])
    assert details(FAULTY[kind], raw=True).text == FAULTY[kind].replace("\ufffd", "").rstrip("|")


def test_only_the_sentence_with_an_invented_number_is_left_out_and_that_is_said():
    summary = details("A school will cost 3 million yuan. It has 900 pupils.", CHINESE, "cls zh en")
    assert (summary.text, kinds(summary)) == (
        "A school will cost 3 million yuan.",
        ["invented_number"],
    )
    assert "left out" in summary.problems[0].message and "900" in summary.problems[0].message


def test_a_number_that_the_user_asked_for_is_not_invented():
    assert details(f"Meldung 17: {RIGHT}", prefix="Meldung 17:").problems == []


@pytest.mark.parametrize(
    ("written", "whole", "route", "text"),
    [
        (f"{RIGHT} Der Bau kostet 4,2|", RIGHT, "ms de de", GERMAN),
        (f"{RIGHT} Das sagte Dr.|", RIGHT, "ms de de", GERMAN),
        (f"{RIGHT}|", RIGHT, "ms de de", GERMAN),
        ("die stadt baut eine schule. der bau|", "die stadt baut eine schule.", "ms de de", GERMAN),
        ("北区将建新学校。工程明年|", "北区将建新学校。", "ms zh zh", CHINESE),
        (f"{RIGHT} {RIGHT} Die Stadt baut|", RIGHT, "ms de de", GERMAN),
    ],
)
def test_at_a_limit_a_summary_ends_with_its_last_whole_sentence(written, whole, route, text):
    summary = details(written, text, route)
    assert (summary.text, summary.problems) == (whole, [])


def test_a_repetition_that_the_text_has_is_no_loop():
    text = f"{GERMAN} Der Satz endete 6:4 6:4 6:4 für die Gäste."
    assert details("Es endete 6:4 6:4 6:4.", text).problems == []


@pytest.mark.parametrize("text", ["Die Schule bleibt am Montag zu.", "Danke!", "42 🎉"])
def test_a_text_with_nothing_to_shorten_comes_back_as_it_is(text):
    model = scripted("ms de de", "Erfunden.")
    assert (model.summarize([text]), model._model.prompts) == ([text], [])


def test_a_short_text_still_comes_back_in_the_target_language():
    translator = scripted("mt de fr", {"Die Schule bleibt zu.": "L'école reste fermée."})
    (summary,) = scripted("ms de de", "Erfunden.").details(
        ["Die Schule bleibt zu."], translator=translator
    )
    assert (summary.text, summary.pivot) == ("L'école reste fermée.", "Die Schule bleibt zu.")


def test_a_summary_that_is_no_shorter_than_its_text_gives_way_to_the_text():
    text = "Die Stadt baut im Norden eine neue Schule für Kinder."
    assert details(f"{text} Der Bürgermeister freut sich sehr.", text).text == text


@pytest.mark.parametrize(
    ("copies", "options", "expected"),
    [(1, {}, 1), (3, {}, 20), (1, {"min_len": 22}, 22)],
)
def test_a_models_minimum_gives_way_to_a_short_text(copies, options, expected):
    seen = []
    model = scripted("ms de de", lambda _, search: seen.append(search.min_len) or RIGHT, min_len=20)
    model.summarize([" ".join([GERMAN] * copies)], **options)
    assert seen == [expected]


def test_a_text_that_the_model_cannot_read_is_withheld():
    (summary,) = scripted("ms zh zh", "学校", lacks=CHINESE).details([CHINESE])
    assert (summary.text, kinds(summary)) == ("", ["unreadable"])


def test_one_text_that_fails_costs_only_itself():
    def write(text, _):
        if "Ferien" not in text:
            raise MemoryError
        return RIGHT

    texts = [GERMAN, GERMAN.replace("Ferien", "Arbeiten"), f"{GERMAN} \ud83d", GERMAN]
    found = scripted("ms de de", write).details(texts)
    assert [each.text for each in found] == [RIGHT, "", "", RIGHT]
    assert [kinds(each) for each in found] == [[], ["failed"], ["unreadable"], []]
    with pytest.raises(InputError, match="out of memory"):
        scripted("ms de de", write).details(texts[1:2] * 20)


def test_front_matter_is_not_summarized_but_a_headline_is():
    prose = " ".join(f"The council has voted on bridge {name} today." for name in "ABCDEFGHIJKL")
    model = scripted("ms en en", "The council has voted.")
    model.summarize(
        [f"8 April 2015\n\nBridge vote\n\nHelen Brandt\n\n{prose}", f"Bridge vote\n\n{prose}"]
    )
    assert {each.text for each in model._model.prompts} == {prose, f"Bridge vote\n{prose}"}


@pytest.mark.parametrize(
    ("ending", "is_published", "kept"),
    [
        ("Zwei alte Gebäude werden", True, ""),
        ("Zwei alte Gebäude, die Schul-", True, ""),
        ("Zwei Gebäude weichen (in den Ferien)", True, " Zwei Gebäude weichen (in den Ferien)."),
        ("Zwei Gebäude weichen", False, " Zwei Gebäude weichen"),
    ],
)
def test_a_public_model_that_stops_within_a_sentence_loses_it(ending, is_published, kept):
    model = scripted("ms de de", f"{RIGHT} {ending}")
    model._model.is_published = is_published
    assert model.summarize([" ".join([GERMAN] * 4)]) == [RIGHT + kept]
