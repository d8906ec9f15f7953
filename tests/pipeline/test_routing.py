"""A text is routed by its language, and a route that the model lacks is refused before any work."""

import re

import pytest
from scripted import scripted

from fairseq_mixlingual import InputError

TEXTS = {
    "en": "The night train to the coast will not run this week, because a bridge is being mended.",
    "fr": "Le train de nuit ne circulera pas cette semaine, car un pont est en réparation.",
    "es": "El tren nocturno no circulará esta semana, porque están reparando un puente.",
}
SHORT = {
    "en": "The train is not running.",
    "fr": "Le train ne circule pas.",
    "es": "El tren no circula.",
}


def writer(routes):
    """It writes a text in the target language of whichever route it is asked for."""
    model = scripted(routes, None)
    steps = model.steps = []
    generate = model._model.generate

    def recording(route, prompts):
        steps.append(" ".join(route))
        texts = TEXTS if route.objective == "mt" and len(prompts[0].text) > 50 else SHORT
        model._model.write = lambda *_: texts[route.target]
        return generate(route, prompts)

    model._model.generate = recording
    return model


@pytest.mark.parametrize(
    ("routes", "source", "options", "steps"),
    [
        ("ms en en, ms fr fr", "fr", {}, ["ms fr fr"]),
        ("cls en fr, cls fr en", "fr", {}, ["cls fr en"]),
        ("ms en en, mt en fr", "en", {"target_lang": "fr"}, ["ms en en", "mt en fr"]),
        ("ms en en, mt en fr, cls en fr", "en", {"target_lang": "fr"}, ["cls en fr"]),
        ("ms en en, mt fr en", "fr", {"target_lang": "en"}, ["mt fr en", "ms en en"]),
        ("ms en en, mt * *", "es", {"target_lang": "fr"}, ["mt es en", "ms en en", "mt en fr"]),
        ("ms en en, mt * *", "en", {"target_lang": "en"}, ["ms en en"]),
        ("ms en en, mt en fr", "en", {"objective": "mt"}, ["mt en fr"]),
        ("mt * *", "fr", {"objective": "mt", "target_lang": "fr"}, []),
    ],
)
def test_a_text_takes_the_shortest_way_that_summarizes_it(routes, source, options, steps):
    model = writer(routes)
    (summary,) = model.details([TEXTS[source]], **options)
    assert (model.steps, summary.source_lang, summary.problems) == (steps, source, [])


def test_each_text_of_a_list_is_routed_by_itself():
    model, translator = writer("ms en en"), writer("mt fr en")
    found = model.details([TEXTS["en"], TEXTS["es"], TEXTS["fr"]], "en", translator=translator)
    assert [each.text for each in found] == [SHORT["en"], "", SHORT["en"]]
    assert [each.source_lang for each in found] == ["en", "es", "fr"]
    assert translator.steps == ["mt fr en"]
    (problem,) = found[1].problems
    assert problem.kind == "source_language"
    assert "in Spanish" in problem.message and "opus-mt-es-en" in problem.message


def test_a_text_that_is_surely_not_in_the_named_language_is_withheld():
    (summary,) = writer("ms en en, ms fr fr").details([TEXTS["fr"]], source_lang="en")
    assert not summary.text and "in French, not English" in summary.problems[0].message


@pytest.mark.parametrize(
    ("routes", "options", "message"),
    [
        (
            "ms en en, mt en fr",
            {"target_lang": "ja"},
            "cannot write Japanese.*`translator` facebook/m2m100",
        ),
        (
            "ms en en",
            {"source_lang": "es", "target_lang": "en"},
            "summarize Spanish.*opus-mt-es-en",
        ),
        ("ms en en", {"target_lang": "bo"}, "cannot write Tibetan.*nllb"),
        ("cls en fr", {"target_lang": "es"}, "it can summarize English in French.*opus-mt-en-es"),
        ("mt en fr", {"target_lang": "fr"}, "only translates.*bart-large-cnn"),
        ("mlm * *", {}, "was not trained to summarize"),
        ("cls en fr, cls en es", {}, "writes Spanish, French; choose one with `target_lang`"),
        ("ms l1 l1, ms l2 l2", {}, "name one with `source_lang`"),
    ],
)
def test_a_missing_route_is_refused_in_the_users_words(routes, options, message):
    model = writer(routes)
    with pytest.raises(InputError, match=message) as refusal:
        model.details([TEXTS["en"]], **options)
    assert not model.steps
    assert not re.search(r"(?<!`objective` )(?<!opus-)\b(ms|mt|cls)\b", str(refusal.value))


def test_a_raw_text_in_the_only_language_that_a_model_writes_is_summarized():
    model = scripted("cls * en, ms en en, mt * en", "Sales grew.")
    assert model.summarize(["Sales grew in Lima."], source_lang="en", raw=True) == ["Sales grew."]
