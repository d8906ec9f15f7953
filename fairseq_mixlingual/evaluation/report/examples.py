"""Articles, references and outputs side by side, in HTML."""

from collections.abc import Iterator
from html import escape

from fairseq_mixlingual.evaluation.report import systems
from fairseq_mixlingual.evaluation.report.runs import Direction
from fairseq_mixlingual.evaluation.report.scores import Scored

MAX_EXAMPLES = 100


def examples(direction: Direction, scored: list[Scored]) -> Iterator[str]:
    """Radio buttons choose the number of pairs. The style sheet does that, with no script."""
    total = len(direction.articles)
    count = min(total, MAX_EXAMPLES)
    sizes = sorted({each.system.pairs for each in scored})
    which = f"{count} evenly spaced lines of {total:,}" if count < total else "Every test line"
    yield f'<p class="note">{which}. The number beside an output is its ROUGE-1.</p>'
    yield '<div class="examples"><div class="choice">Fine-tuning pairs'
    for size in sizes:
        checked = " checked" if size == sizes[-1] else ""
        yield (
            f'<label><input type="radio" name="{escape(direction.name)}" value="{size}"{checked}>'
            f"{size:,}</label>"
        )
    yield "</div>"
    for index in (number * total // count for number in range(count)):
        yield f"<article><div><h4>Article, line {index + 1:,}</h4>"
        yield _text(direction.articles[index], direction.source_lang, "article")
        yield "<h4>Reference</h4>"
        yield _text(direction.references[index], direction.target_lang, "reference")
        yield "</div><table>"
        for system, lines, _ in scored:
            yield (
                f'<tr class="pairs-{system.pairs}"><th>{escape(systems.label(system.name))}</th>'
                f"<td>{_text(system.outputs[index], direction.target_lang, 'output')}</td>"
                f"<td>{lines[index]['rouge1'].f:.0f}</td></tr>"
            )
        yield "</table></article>"
    yield "</div><style>"
    for size in sizes:
        yield f'.examples:has([value="{size}"]:not(:checked)) .pairs-{size} {{ display: none }}'
    yield "</style>"


def _text(text: str, lang: str, kind: str) -> str:
    """`lang` picks the font: Chinese and Japanese draw the same characters differently."""
    lang = escape(lang.replace("_", "-"))
    return f'<p class="{kind}" lang="{lang}" dir="auto">{escape(text.strip())}</p>'
