"""One page of summaries, on which each sentence opens to show its evidence in the source."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_mixlingual.evidence.evidence import NOT_FOUND, Evidence, Source
from fairseq_mixlingual.files.documents.document import Document
from fairseq_mixlingual.files.pages import printable, render
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.text.languages import base_language, english_name

CONTEXT = 120  # characters on each side of a source
UNSUPPORTED = "unsupported"  # the page shows that kind of problem at its sentence


class Excerpt(NamedTuple):
    before: str
    text: str
    after: str
    place: str


class Sentence(NamedTuple):
    text: str
    excerpts: list[Excerpt]
    doubt: str | None
    is_checked: bool


class Entry(NamedTuple):
    title: str
    where: str
    source_lang: str  # as HTML spells it
    language: str
    lang: str
    summary: str
    sentences: list[Sentence]
    problems: list[str]

    @property
    def is_skipped(self) -> bool:
        return bool(self.problems) and not self.summary


@dataclass
class Digest:
    entries: list[Entry] = field(default_factory=list)

    def add(self, where: str, document: Document, summary: Summary) -> None:
        source_lang = summary.source_lang or ""
        entry = Entry(
            title=printable(document.title or _opening(document.text) or where),
            where=printable(where),
            source_lang=source_lang and base_language(source_lang),
            language=source_lang and english_name(source_lang),
            lang=base_language(summary.target_lang) if summary.target_lang else "",
            summary=summary.text,
            sentences=[_sentence(each, document) for each in summary.evidence],
            problems=[each.message for each in summary.problems if each.kind != UNSUPPORTED],
        )
        self.entries.append(entry)

    def page(self) -> str:
        sentences = [each for entry in self.entries for each in entry.sentences]
        return render(
            __package__,
            "digest.html",
            entries=self.entries,
            doubtful=sum(bool(each.doubt) for each in sentences),
            sentences=len(sentences),
            is_checked=any(each.is_checked for each in sentences),
        )


def _sentence(evidence: Evidence, document: Document) -> Sentence:
    sources = sorted(evidence.sources, key=lambda source: source.start)
    ends = [0, *(each.end for each in sources)]
    starts = [*(each.start for each in sources[1:]), len(document.text)]
    excerpts = [
        _excerpt(each, document, *limits)
        for each, *limits in zip(sources, ends, starts, strict=False)
    ]
    doubt = evidence.reason or (None if sources else NOT_FOUND)
    return Sentence(evidence.sentence, excerpts, doubt, evidence.supported is not None)


def _excerpt(source: Source, document: Document, first: int, last: int) -> Excerpt:
    """With its surroundings in its paragraph, from `first` to `last` at most."""
    start, end = max(source.start - CONTEXT, first), min(source.end + CONTEXT, last)
    before = document.text[start : source.start].rpartition("\n\n")[2]
    after = document.text[source.end : end].partition("\n\n")[0]
    if len(before) == CONTEXT:
        before = "… " + (before.partition(" ")[2] or before)
    if len(after) == CONTEXT:
        after = (after.rpartition(" ")[0] or after) + " …"
    place = document.place_at(source.start)
    shown = f"Page {place['page']}" if "page" in place else ""
    if "time" in place:
        minutes, seconds = divmod(int(place["time"]), 60)
        shown = f"At {minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return Excerpt(before, source.text, after, shown)


def _opening(text: str) -> str:
    line = text.strip().partition("\n")[0]
    return line if len(line) <= 70 else (line[:70].rpartition(" ")[0] or line[:70]) + " …"
