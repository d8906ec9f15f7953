"""Generate, Verify and Repair, for the step that summarizes."""

from collections.abc import Sequence
from dataclasses import replace

from fairseq_mixlingual.pipeline import fitting, repairing
from fairseq_mixlingual.pipeline.constraints import Constraints
from fairseq_mixlingual.pipeline.lost_characters import LostCharacters
from fairseq_mixlingual.pipeline.summary import Draft, Problem
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Search, Step
from fairseq_mixlingual.pipeline.verifying import CUT, Verifier
from fairseq_mixlingual.text.layout import as_running_text
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.text.words import split_words

MOST_UNREAD = 0.3  # of a text's letters
MUCH_LONGER = 1.5  # than its source; a summary that is has invented something


def summarize(
    step: Step,
    search: Search,
    texts: Sequence[str],
    constraints: Sequence[Constraints],
    steer: bool = False,
) -> list[list[Draft]]:
    """For each text, its sound summaries, best first, or else one draft that has faults.

    With `steer`, the constraints are known to bind, so no search is made without them.
    """
    jobs = [
        _Job(step, search, text, each, steer) for text, each in zip(texts, constraints, strict=True)
    ]
    repairing.search_until_sound(step, [job for job in jobs if not job.is_settled])
    return [job.results() for job in jobs]


def search_raw(
    step: Step, search: Search, texts: Sequence[str], constraints: Sequence[Constraints]
) -> list[list[Draft]]:
    """The search's own outputs, with nothing verified."""
    prompts = [
        each.steering(Prompt(text, search)) for text, each in zip(texts, constraints, strict=True)
    ]
    count = step.model.settings(search).nbest
    return [
        _by_score([raw_draft(output) for output in outputs[:count]])
        or [Draft("", faults=(each.problem(),))]
        for outputs, each in zip(step.model.generate(step.route, prompts), constraints, strict=True)
    ]


def raw_draft(output: Output) -> Draft:
    """Even unverified, nothing at all is withheld, with the model's reason."""
    has_failed = output.problem and not output.text
    return Draft(
        output.text, output.score, (output.problem,) if output.problem and has_failed else ()
    )


def _by_score(drafts: list[Draft]) -> list[Draft]:
    return sorted(drafts, key=lambda draft: -draft.score)


class _Job:
    def __init__(
        self, step: Step, search: Search, text: str, constraints: Constraints, steer: bool
    ) -> None:
        self._step, self._text = step, as_running_text(text)
        _, self._source_lang, self._lang = step.route
        self._count = step.model.settings(search).nbest
        self._characters = LostCharacters(self._text, step)
        self._verifier = Verifier(self._text, step, constraints.given_text)
        self._sound: list[Draft] = []
        self._faulty: list[Draft] = []  # the best of each search

        least = constraints.min_words
        if not fitting.can_fill(self._text, step, constraints):
            constraints = replace(constraints, min_words=0)
        self._constraints, self._is_steered = constraints, steer
        self.prompt = Prompt(self._text, fitting.fitted_search(self._text, step, search))
        if steer:
            self.prompt = constraints.steering(self.prompt)

        self._may_stay = step.route.objective == "ms" and not constraints.broken_by(text, text)
        if self._may_stay and fitting.has_nothing_to_shorten(self._text, step, search, least):
            self._sound = [self._unchanged()]
        elif (share := self._characters.share) > MOST_UNREAD:
            message = f"the model has no pieces for {share:.0%} of its letters; name another model"
            self._faulty = [Draft("", faults=(Problem("unreadable", message),))]
        self.is_settled = bool(self._sound or self._faulty)

    def take(self, outputs: list[Output]) -> Prompt | None:
        if not outputs:
            self._faulty.append(Draft("", faults=(self._constraints.problem(),)))
            return None
        drafts: list[Draft] = []
        for output in outputs:
            draft = self._mended(output)
            if self._constraints.broken_by(draft.text, self._text):
                if not self._is_steered and len(drafts) < self._count:
                    self._is_steered = True
                    return self._constraints.steering(self.prompt)
                draft = replace(draft, faults=draft.faults or (self._constraints.problem(),))
            drafts.append(draft)
            if sum(not each.faults for each in drafts) == self._count:
                break
        self._sound = [each for each in drafts if not each.faults]
        if self._sound:
            return None
        self._faulty.append(drafts[0])
        if drafts[0].faults[0].kind == "refused":
            return None
        search = repairing.stricter(
            self._step, self.prompt.search, drafts[0].faults, self._verifier.invented_names
        )
        if outputs[0].is_cut and {"max_words", "min_len"} <= self._step.model.supports:
            kinds = {fault.kind for fault in drafts[0].faults}
            if kinds & {"cut", "controls"} and "loop" not in kinds:
                search = replace(self.prompt.search.changed(min_len=1), whole_ending=True)
        return self.prompt._replace(search=search)

    def results(self) -> list[Draft]:
        if self._sound:
            return _by_score(self._sound)
        for draft in self._faulty:
            shorter = self._without_faulty_sentences(draft)
            if shorter and not self._constraints.broken_by(shorter.text, self._text):
                return [shorter]
        return self._faulty[-1:]

    def _unchanged(self) -> Draft:
        return Draft(" ".join(self._text.split()))

    def _mended(self, output: Output) -> Draft:
        """With what can be put right without a loss, and the faults that remain."""
        if output.problem:
            return Draft("", output.score, (output.problem,))
        text = self._characters.restore(output.with_gaps)
        is_cut = output.is_cut or self._breaks_off(text)
        whole = repairing.whole_sentences(text, self._lang) if is_cut else text
        if not whole and text:
            return Draft(text, output.score, (*self._verifier.faults(text), CUT))
        text = repairing.with_final_stop(repairing.without_repeats(whole, self._lang), self._lang)
        if len(text) > len(self._text) / 2 and not self._constraints.in_use:
            if self._may_stay and self._words(text) >= self._words(self._text):
                return replace(self._unchanged(), score=output.score)
            text = self._no_longer_than_the_source(text)
        return Draft(text, output.score, self._verifier.faults(text))

    def _breaks_off(self, text: str) -> bool:
        """A user's own summaries, and the last item of a list or a text, may well lack a stop."""
        model = self._step.model
        writes_prose = model.is_published and not model.follows_instructions
        is_copied = self._text.endswith(text[-20:])
        return writes_prose and not is_copied and repairing.breaks_off(text, self._lang)

    def _words(self, text: str) -> int:
        return len(split_words(text, self._lang))

    def _no_longer_than_the_source(self, text: str) -> str:
        size = self._step.model.size
        if size(text, self._lang) <= MUCH_LONGER * size(self._text, self._source_lang):
            return text
        most = len(split_sentences(self._text, self._source_lang))
        return join_sentences(split_sentences(text, self._lang)[:most], self._lang)

    def _without_faulty_sentences(self, draft: Draft) -> Draft | None:
        if not draft.text or CUT in draft.faults:
            return None
        sentences = [
            Draft(sentence, faults=self._verifier.faults(sentence))
            for sentence in split_sentences(draft.text, self._lang)
        ]
        shorter = repairing.sound_sentences(sentences, self._lang)
        if shorter.faults or not shorter.notes or self._verifier.faults(shorter.text):
            return None
        return replace(shorter, score=draft.score)
