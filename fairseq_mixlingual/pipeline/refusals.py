"""Why a route is refused, in the user's words, and a model that has it."""

from collections import defaultdict
from collections.abc import Sequence

from fairseq_mixlingual.importing import catalogue
from fairseq_mixlingual.objectives.routes import ANY, generating_routes
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.text.languages import base_language, english_name
from fairseq_mixlingual.vocabulary.framing import Route

SUMMARIZER = "facebook/bart-large-cnn"
_TASKS = {"ms": "summarize {0}", "mt": "translate {0} into {1}", "cls": "summarize {0} in {1}"}
_MOST_LISTED = 6


def described(routes: Sequence[Route]) -> str:
    """As in "summarize English and translate English into German or French"."""
    targets: dict[tuple[str, str], list[str]] = defaultdict(list)
    for objective, source, target in routes:
        targets[objective, source].append(_name(target))
    tasks = [
        _TASKS[objective].format(_name(source), _listed(names, "or"))
        for (objective, source), names in targets.items()
    ]
    return _listed(tasks, "and")


def translators_for(source: str, target: str) -> str:
    names = [name for name, _ in catalogue.defaults_for("mt", source, target)]
    return " or ".join(names[:2]) or "facebook/nllb-200-distilled-600M, which has 200 languages"


def no_translation(model: TextModel, source: str | None, target: str | None) -> str:
    task = " ".join(
        [
            "translate",
            *([_name(source)] if source else []),
            *(["into", _name(target)] if target else []),
        ]
    )
    suggested = translators_for(source or ("de" if target == "en" else "en"), target or "en")
    return f"{model.name} cannot {task}{_abilities(model)}; name a translator such as {suggested}"


def no_summary(model: TextModel, request: Request, source: str | None, target: str | None) -> str:
    routes = [route for route in generating_routes(model.routes) if route.objective != "mt"]
    if not routes:
        if generating_routes(model.routes):
            return (
                f"{model.name} only translates; name it as the --translator of a summarizer such "
                f"as {SUMMARIZER}, or add --objective mt for a translation; if it was "
                "fine-tuned to summarize, add --instruction '{text}'"
            )
        return (
            f"{model.name} was not trained to summarize; fine-tune it with `mixlingual train`, or "
            f"name a summarizer such as {SUMMARIZER}"
        )
    within = [route.source for route in routes if route.objective == "ms"]
    if request.objective or request.translate_first or not within:
        task = " ".join(
            [
                "summarize",
                _name(source) if source else "a text",
                *(["in", _name(target)] if target else []),
            ]
        )
        if request.translate_first and target:
            return (
                f"with --translate-first, the translator must write {_name(target)} and "
                f"{model.name} must know it; leave it out, or name other models"
            )
        advice = f"name {SUMMARIZER}"
        if foreign := [each for each in (source, target) if each and base_language(each) != "en"]:
            pair = ("en", foreign[0]) if foreign == [target] else (foreign[0], target or "en")
            advice += f" with --translator {translators_for(*pair)}"
        return f"{model.name} cannot {task}{_abilities(model)}; {advice}"

    bases = [base_language(lang) for lang in within]
    reads = source is None or ANY in within or base_language(source) in bases
    own = source if source and reads else within[0].replace(ANY, "en")
    missing = (own, target or own) if reads else (source or own, own)
    if request.translator:
        return no_translation(request.translator, *missing)
    task = f"write {_name(missing[1])}" if reads else f"summarize {_name(missing[0])}"
    suggested = translators_for(*missing)
    return f"{model.name} cannot {task}{_abilities(model)}; add --translator {suggested}"


def several_targets(model: TextModel, targets: Sequence[str]) -> str:
    names = "many languages" if ANY in targets else ", ".join(map(_name, targets))
    return f"{model.name} writes {names}; choose one with -t"


def _abilities(model: TextModel) -> str:
    routes = generating_routes(model.routes)
    if not routes or any(route.target == ANY for route in routes):
        return ""
    return f" (it can {described(routes)})"


def _listed(items: list[str], conjunction: str) -> str:
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], "more"]
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _name(lang: str) -> str:
    return "any language" if lang == ANY else english_name(lang)
