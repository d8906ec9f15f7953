"""The rules run with a judge of a test's own, and then the commands with the real models."""

import json
import sys

import pytest
from commands import mixlingual
from documents import STORY
from public_models import needs
from scripted import scripted

from fairseq_mixlingual import InputError, check, report, score, translate_corpus
from fairseq_mixlingual.evidence import checking, tracing

TEXT = " ".join(STORY)
TRUE, FALSE = "A ferry will cross the river.", "The council voted against the bridge."


@pytest.fixture
def judge(monkeypatch):
    """It believes whatever lacks "against", in English and German. Any sentence is evidence."""

    def entails(pairs):
        return [0.1 if "against" in claim or "gegen" in claim else 0.9 for _, claim in pairs]

    monkeypatch.setattr(checking, "_open_model", lambda *_: entails)
    monkeypatch.setattr(checking, "_languages_of", lambda _: ["en", "de"])
    monkeypatch.setattr(tracing, "_open_encoder", lambda *_: lambda texts: [None] * len(texts))
    monkeypatch.setattr(tracing, "_closest", lambda *_: [0])


@pytest.mark.parametrize(
    ("sentence", "lang", "reason"),
    [
        ("Work will last about eighteen months.", "en", None),
        ("The mayor, Helen Brandt, called it a relief.", "en", None),
        (FALSE, "en", "do not seem to say this"),
        ("Work will last about 19 months.", "en", "lack the number '19'"),
        ("The mayor, Helen Carter, called it a relief.", "en", "lacks the name 'Carter'"),
        ("Zebras sing.", "en", "nothing like it"),
        ("Der Stadtrat hat für die Brücke gestimmt.", "de", None),
        ("Der Stadtrat von Edinburgh hat für die Brücke gestimmt.", "de", "name 'Edinburgh'"),
        ("Kaupunginvaltuusto äänesti sillan puolesta.", "fi", "does not know Finnish"),
        ("Kaupunginvaltuusto äänesti maanantaina vanhan sillan puolesta.", "en", "know Finnish"),
    ],
)
def test_numbers_names_and_languages_overrule_the_model(judge, sentence, lang, reason):
    ((found,),) = check([TEXT], [sentence], lang)
    assert found.supported is (reason is None) and found.supported is (found.support > 0.5)
    assert reason is None or reason in found.reason


def test_the_supported_candidate_is_preferred_and_a_doubt_is_named(judge):
    model = scripted("ms en en", [f"{TRUE} {FALSE}", f"{TRUE} Work will start in May."])
    assert model.summarize([TEXT]) == [f"{TRUE} {FALSE}"]
    (summary,) = model.details([TEXT], check=True)
    assert summary.text == f"{TRUE} Work will start in May." and not summary.problems
    assert [each.text for each in summary.candidates] == [summary.text]

    (summary,) = scripted("ms en en", f"{TRUE} {FALSE}").details([TEXT], check=True)
    assert [each.supported for each in summary.evidence] == [True, False]
    assert [each.kind for each in summary.problems] == ["unsupported"]


def test_a_mistranslation_of_a_sound_pivot_is_doubted(judge):
    translator = scripted("mt en de", "Der Stadtrat hat gegen die alte Brücke gestimmt.")
    model = scripted("ms en en", "The council voted to rebuild the bridge.")
    (summary,) = model.details([TEXT], "de", translator=translator, check=True)
    assert summary.evidence[0].supported is False and "translation" in summary.evidence[0].reason


def test_scores_reports_and_corpora_use_the_share(judge, tmp_path):
    texts, outputs = [TEXT] * 2, [f"{TRUE} {FALSE}", TRUE]
    assert score(outputs, outputs, "en", check=True, articles=texts)["supported"]["score"] == 75
    systems = {"mine": outputs, "none": ["", ""]}
    given = {"references": outputs, "outputs": systems, "lang": "en", "check": True}
    for name in ("a.md", "a.html"):
        table = report(output=tmp_path / name, articles=texts, **given).read_text()
        assert "Supported sentences" in table and "75.0%" in table
    with pytest.raises(InputError, match="needs the articles"):
        report(output=tmp_path / "a.md", **given)

    rows = ({"a": TEXT, "b": f"The council voted {word} it."} for word in ("for", "against"))
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "mt.py").write_text(
        "import sys\nfor line in sys.stdin:\n"
        "    print('Der Rat stimmte', 'dagegen.' if 'against' in line else 'dafür.')"
    )
    options = {"fields": ["a", "b"], "lang": "en", "into": "de", "no_filter": True}
    options |= {"translator": f"{sys.executable} {tmp_path / 'mt.py'}", "min_supported": 100}
    found = translate_corpus(tmp_path / "a.jsonl", tmp_path / "out", **options)
    assert (found["kept"], found["rejected"]["unsupported"]) == (1, 1)


def test_a_model_that_is_no_checker_is_refused_before_any_work(public):
    model = scripted("ms en en", TRUE)
    with pytest.raises(InputError, match="no label called entailment"):
        model.details([TEXT], check=True, checker=public("bart"))
    assert not model._model.prompts


@pytest.mark.slow
def test_the_real_models_tell_true_from_false_in_both_languages(tmp_path):
    for name in (checking.ENGLISH, checking.MULTILINGUAL, tracing.SMALL_ENCODER):
        needs(name)
    german = "Eine Fähre wird den Fluss alle 20 Minuten überqueren. "
    german += "Der Stadtrat will die Brücke nicht wieder aufbauen."
    rows = [{"id": 1, "text": TEXT, "summary": each} for each in (f"{TRUE} {FALSE}", german, "")]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    done = mixlingual("check", "--input", path, "--lang", "en")
    records = list(map(json.loads, done.out.splitlines()))
    found = [record.pop("summary_evidence") for record in records]
    assert records == rows and "2 of 4 sentences are supported" in done.err
    assert [[each["supported"] for each in one] for one in found] == [[True, False]] * 2 + [[]]
    assert found[1][0]["sources"][0]["text"] == STORY[2]

    path.write_text(json.dumps(rows[0] | {"gold": TRUE}))
    flags = ["--ref", path, "--ref-field", "gold", "--hyp", path, "--hyp-field", "summary"]
    done = mixlingual(
        "score", *flags, "--lang", "en", "--check", "--input", path, "--field", "text"
    )
    assert "Supported sentences (%)      50.00" in done.out
