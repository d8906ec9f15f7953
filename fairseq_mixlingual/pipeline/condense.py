"""Making a long document short enough for a model, having read it to its end.

Sentences are chosen from all its parts. Summarizing each part scores lower, takes longer, and needs
a model that writes in the source's language.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from fairseq_mixlingual.pipeline.selecting import Passage, Selection
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.text.clauses import split_in_two
from fairseq_mixlingual.text.layout import speaker_label, unwrap
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences

NEWS_ROOMS = range(500, 1025)  # pieces; a model that reads more was trained on long documents
KEY_POINTS = 400  # pieces; given more, such a model only copies more from their start


@dataclass(frozen=True)
class Condenser:
    step: Step
    room: int  # the pieces that the model reads

    @property
    def lang(self) -> str:
        return self.step.route.source

    def __call__(self, document: str) -> str:
        """The document if it fits, or else its most typical sentences, in order.

        If its opening says what it is about, as in news and papers, that is kept first: its share
        of the room is the square root of the room's share of the document. A meeting or a speech
        opens with other things, which a summarizer of news would copy, so it gets key points.
        """
        if (size := self._size(document)) <= self.room:
            return document
        parts = self.parts(document)
        selection = Selection(parts, self.room, self.lang)
        model = self.step.model
        is_trained_on_news = model.is_published and not model.follows_instructions
        is_far_over = self.room in NEWS_ROOMS and size > 1.5 * self.room
        if (
            is_trained_on_news
            and is_far_over
            and selection.is_speech()
            and not selection.opens_with_its_subject()
        ):
            kept = selection.key_points(KEY_POINTS)
        else:
            kept = selection.opening_and_typical(self.room * math.sqrt(self.room / size))
        return "\n".join(
            speaker + join_sentences((each.text for each in turn), self.lang)
            for speaker, turn in groupby(kept, key=lambda each: each.speaker)
        )

    def parts(self, text: str) -> list[list[Passage]]:
        """Runs of sentences that fit, ending with a paragraph if they can."""
        parts: list[list[Passage]] = []
        used = math.inf
        for speaker, paragraph in _turns(unwrap(text).split("\n")):
            if 2 * self._size(speaker) > self.room:
                speaker, paragraph = "", speaker + paragraph
            whole = split_sentences(paragraph, self.lang)
            sentences = [half for each in whole for half in self._halves(each, speaker)]
            if used >= self.room / 2 and used + sum(each.size for each in sentences) > self.room:
                used = math.inf
            for sentence in sentences:
                if used + sentence.size > self.room:
                    parts.append([])
                    used = 0
                parts[-1].append(sentence)
                used += sentence.size
        return parts

    def _halves(self, sentence: str, speaker: str) -> Iterator[Passage]:
        """The sentence, in clauses if it would take more than half of the room."""
        size = self._size(speaker + sentence) + 1  # after a space, it may take another piece
        most = self.room / 2 if " " in sentence else self.room
        if size <= most or len(sentence) == 1:
            yield Passage(sentence, speaker, size)
            return
        for half in filter(None, split_in_two(sentence, self.lang)):
            yield from self._halves(half, speaker)

    def _size(self, text: str) -> int:
        return self.step.model.size(text, self.lang)


def _turns(paragraphs: list[str]) -> Iterator[tuple[str, str]]:
    """Each paragraph's speaker and words. In a transcript, one without a name continues a turn."""
    labels = list(map(speaker_label, paragraphs))
    is_transcript = 2 * sum(map(bool, labels)) >= len(labels) > 1
    speaker = ""
    for label, paragraph in zip(labels, paragraphs, strict=True):
        speaker = label or (speaker if is_transcript else "")
        yield speaker, paragraph.removeprefix(label)
