"""From a chat model's reply to the text that was asked for."""

import regex

from fairseq_mixlingual.pipeline.guarding import restored
from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.pipeline.text_model import Output
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.layout import has_final_stop
from fairseq_mixlingual.text.sentences import join_sentences
from fairseq_mixlingual.text.words import is_unspaced, split_words
from fairseq_mixlingual.vocabulary.framing import Route

UNRELATED = Problem("unrelated", "what the model wrote is not about the text")
LEAST_SHARED = 0.4  # of a summary's longer words, which its text has too
STEM = 5  # letters
SHORTEST_SUMMARY, SHORTEST_TEXT = 4, 40  # words; fewer than the first say nothing of the second

_THINKING = regex.compile(r"(?s)^.*</think(ing)?>|<think(ing)?>.*")
_TAG = regex.compile(r"(?i)</?(article|sentence|summary|translation)>")
_WHAT_WAS_ASKED = (
    r"(summary|translation|tl;?dr|zusammenfassung|übersetzung|résumé|traduction|resumen|traducción"
    r"|riassunto|traduzione|resumo|tradução|резюме|перевод|摘要|总结|翻译|译文|要約|翻訳|요약|번역)"
)
_PREAMBLE = regex.compile(
    r"(?i)^((sure|certainly|of course|okay|gerne|natürlich|bien sûr|claro|好的|当然)[!.,，！。]\s*)"
    rf"(?=[^\n]{{0,80}}{_WHAT_WAS_ASKED})"
    rf"|^(here|below|the following|hier|voici|aquí|ecco|aqui|вот|以下|这是)"
    rf"[^\n:：]{{0,60}}{_WHAT_WAS_ASKED}[^\n:：]{{0,100}}[:：]\s*"
    rf"|^(\w+ ){{0,2}}{_WHAT_WAS_ASKED}"
    r"( (in|of|auf|en) [\w ]{1,25}| ?\([^)\n]*\))? ?([:：]\s*|\n\s*)"
)
_AFTERWORD = regex.compile(
    r"(?i)^\(?(let me know|i hope (this|that)|would you like|feel free|word count|note: th)"
    r"|^\(\d+ \w+\)$"
)
_REFUSAL = regex.compile(
    r"(?i)^(i['’]m sorry|i am sorry|sorry|i apologi[sz]e|unfortunately|as an ai)?[, ]*(but )?"
    r"i( can['’]?t| cannot| won['’]t|['’]m (unable|not able) to| am (unable|not able) to) "
    r"(help|assist|summari[sz]e|translate|provide|comply|fulfil)"
)
_LIST_MARK = regex.compile(r"^([-*+•]|\d{1,2}[.)])\s+")
_EMPHASIS = regex.compile(r"(?<![A-Za-z0-9*])(\*{1,3}|__|`)(?=\S)(.+?)(?<=\S)\1(?![A-Za-z0-9*])")
_QUOTED = regex.compile(r"""["“„«]([^"“”„«»]*)["”“»]""")


def refusal(words: str) -> Problem:
    return Problem("refused", f"the model refused it ({' '.join(words.split())[:80]})")


def output_of(reply: str, source: str, route: Route, score: float, is_cut: bool) -> Output:
    """Its `text` is the reply as it came, on one line."""
    text = _plain(restored(reply, source), source, route)
    problem = None
    if _REFUSAL.match(text) and route.objective != "mt" and text[:40] not in source:
        problem = refusal(text)
    elif text and route.objective != "mt" and _is_unrelated(text, source, route):
        problem = UNRELATED
    return Output(" ".join(reply.split()), text, score, is_cut, problem)


def _plain(reply: str, source: str, route: Route) -> str:
    """Without thinking, Markdown, or words about the task. What the source has itself stays."""
    if "</think" not in source:
        reply = _THINKING.sub("", reply)
    reply = _TAG.sub(lambda tag: tag[0] if tag[0] in source else "", reply)
    lines = [line.strip() for line in reply.splitlines()]
    lines = [line for line in lines if not line.startswith("```") and line.strip("-*_=")]
    if len(lines) > 1 and (lines[0].startswith("#") or _EMPHASIS.fullmatch(lines[0])):
        del lines[0]  # a title
    reply = "\n".join(
        line.lstrip("#> ") if line[:2] in ("# ", "##", "> ") else line for line in lines
    )
    reply = _EMPHASIS.sub(lambda found: found[0] if found[1] in source else found[2], reply)
    # A sentence such as "Summary: all is well" is rightly translated with its colon.
    while not _PREAMBLE.match(source) and (preamble := _PREAMBLE.match(reply)):
        reply = reply[preamble.end() :]
    lines = [
        line for n, line in enumerate(reply.splitlines()) if not (n and _AFTERWORD.match(line))
    ]
    if route.objective == "mt":  # the sentence had one line, so a second is a remark
        lines = lines[:1]
    lang = route.target
    if len(lines) > 1 or not _LIST_MARK.match(source):
        lines = [_as_sentence(line, lang) if _is_item(line, lines) else line for line in lines]
    text = " ".join(join_sentences(lines, lang).split())
    quoted = _QUOTED.fullmatch(text)
    return quoted[1] if quoted and not _QUOTED.fullmatch(source) else text


def _is_item(line: str, lines: list[str]) -> bool:
    """One line that starts with a number may start with a date, as in "3. Mai"."""
    return bool(_LIST_MARK.match(line)) and (len(lines) > 1 or not line[0].isdigit())


def _as_sentence(item: str, lang: str) -> str:
    item = _LIST_MARK.sub("", item)
    return item if has_final_stop(item) else item + ("。" if is_unspaced(lang) else ".")


def _is_unrelated(summary: str, source: str, route: Route) -> bool:
    """As when it has obeyed an order in the text, or chats. Across languages, only length tells."""
    words, own = split_words(summary, route.target), split_words(source, route.source)
    if len(words) < SHORTEST_SUMMARY and len(own) >= SHORTEST_TEXT:
        return True
    if base_language(route.source) != base_language(route.target):
        return False
    stems = [word[:STEM] for word in words if len(word) >= STEM or is_unspaced(route.target)]
    known = {word[:STEM] for word in own}
    return sum(stem in known for stem in stems) < LEAST_SHARED * len(stems)
