"""Subtitles as running text, in which each cue keeps its time."""

import html
import re
from collections.abc import Iterator
from typing import Any

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.files.documents.document import PARAGRAPH_BREAK, Document, Part, Unreadable
from fairseq_mixlingual.files.documents.joining import ends_a_sentence, gap_between

PAUSE = 2000  # milliseconds; after a sentence, a longer one starts a paragraph

_VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>\n]{1,60})>")
_MARKED_VOICE = re.compile("\x02(.*?)\x03")  # pysubs2 would drop the tag, but keeps these marks
_CUE_NAME = re.compile(r"(?m)(?<=\n\n)(?!.*-->).+\n(?=.*-->)")
_WEBVTT_BLOCK = re.compile(r"(?m)(?<=\n\n)(NOTE|STYLE|REGION)\b.*\n?(.+\n?)*")
_WORD_TIME = re.compile(r"<[\d:.]+>")
_SOUND = re.compile(r"\[[^\[\]]{1,40}\](?!:)|♪")  # as in [Music]
_NEW_SPEAKER = re.compile(r"^(?:-|>>)\s*(?=\D)")


def read_subtitles(text: str) -> Document:
    pysubs2 = import_extra("pysubs2", "documents")
    if text.startswith("WEBVTT"):  # pysubs2 would read these as words of the cue before
        text = _WORD_TIME.sub("", _CUE_NAME.sub("", _WEBVTT_BLOCK.sub("", text)))
    try:
        cues = pysubs2.SSAFile.from_string(_VOICE.sub("\x02\\1\x03", text))
    except (pysubs2.Pysubs2Error, ValueError):
        raise Unreadable("no subtitles were found in it; save it as SubRip or WebVTT") from None
    spoken = sorted((cue for cue in cues if cue.is_text), key=lambda cue: cue.start)
    document = Document.of_parts(_parts(spoken))
    if not document.text:
        raise Unreadable("no subtitles were found in it; save it as SubRip or WebVTT")
    return document


def _parts(cues: list[Any]) -> Iterator[Part]:
    last: Part | None = None
    speaker, end = "", 0
    shown: list[str] = []
    for cue in cues:
        voice = _MARKED_VOICE.search(cue.plaintext)
        lines = html.unescape(_SOUND.sub("", _MARKED_VOICE.sub("", cue.plaintext))).splitlines()
        lines = list(filter(None, (" ".join(line.split()) for line in lines)))
        for line in lines:
            if line in shown and cue.start - end < 50:  # live captions roll, and show it again
                continue
            line, starts_a_turn = _NEW_SPEAKER.subn("", line)
            if voice and voice[1] != speaker:
                speaker, line, starts_a_turn = voice[1], f"{voice[1]}: {line}", True
            if last:
                has_paused = cue.start - end > PAUSE and ends_a_sentence(last.text)
                gap = PARAGRAPH_BREAK if starts_a_turn or has_paused else None
                yield last._replace(text=last.text + (gap or gap_between(last.text, line)))
            last, end = Part(line, {"time": cue.start / 1000}), cue.end
        shown, end = lines, cue.end
    if last:
        yield last
