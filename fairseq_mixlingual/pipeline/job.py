"""Running a pipeline over many texts: in groups, with progress, and losing no finished work."""

import time
from collections.abc import Iterable, Iterator, Sequence

from fairseq_mixlingual.errors import FatalError, InputError
from fairseq_mixlingual.files.progress import progress_bar
from fairseq_mixlingual.pipeline.choosing import AnyPipeline
from fairseq_mixlingual.pipeline.saved_summaries import SavedSummaries
from fairseq_mixlingual.pipeline.summary import Problem, Summary

BATCHES_A_CHUNK = 32  # so many are sorted by length together, and then handed over in order
# Characters times parameters, between two saves: several seconds on a CPU, but at least a batch.
WORK_A_GROUP = 2 * 10**12
CHARACTERS_A_ROW = 2000  # a batch of longer texts has fewer rows
MOST_FAILURES = 8  # in a row; so many are the fault of the model, not of the texts
FAILED = "failed"


class Job:
    """Call it on the `total` texts, up to `chunk_size` at a time."""

    def __init__(
        self, pipeline: AnyPipeline, total: int, progress: bool, saved: SavedSummaries | None = None
    ) -> None:
        self._pipeline, self._total, self._saved = pipeline, total, saved
        self.chunk_size = BATCHES_A_CHUNK * pipeline.request.batch_size
        self.has_failures = False
        self.summarized, self.seconds = 0, 0.0  # without the texts that were saved before
        self._failures: list[Exception] = []  # since the last text that was summarized
        self._has_succeeded = False
        title = "translating" if pipeline.request.objective == "mt" else "summarizing"
        self._bar = progress_bar(title, total, progress, unit=" texts")

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._bar.close()
        for model in dict.fromkeys(self._pipeline.models):
            model.report()
        if error is None:
            if self._failures and not self._has_succeeded:
                raise _as_input_error(self._failures[0])
            self._pipeline.report(self._total)

    def __call__(self, texts: Sequence[str]) -> list[Summary]:
        summaries: dict[int, Summary] = {}
        for group in self._groups(texts):
            for index in group if self._saved else ():
                if self._saved and (summary := self._saved.get(texts[index])):
                    summaries[index], self._has_succeeded = summary, True
            if left := [index for index in group if index not in summaries]:
                started = time.perf_counter()
                found = self._isolating_failures([texts[index] for index in left])
                self.summarized += len(left)
                self.seconds += time.perf_counter() - started
                summaries.update(zip(left, found, strict=True))
            self._bar.update(len(group))
        return [summaries[index] for index in range(len(texts))]

    def over(self, chunks: Iterable[Sequence[str]]) -> Iterator[Summary]:
        return (summary for texts in chunks for summary in self(texts))

    def in_chunks(self, texts: Sequence[str]) -> list[Summary]:
        starts = range(0, len(texts), self.chunk_size)
        return list(self.over(texts[start : start + self.chunk_size] for start in starts))

    def _groups(self, texts: Sequence[str]) -> Iterator[list[int]]:
        """The longest first. The texts alone decide them, so a job that goes on has the same."""
        request = self._pipeline.request
        parameters = self._pipeline.parameters
        group: list[int] = []
        characters = 0
        for index in sorted(range(len(texts)), key=lambda index: -len(texts[index])):
            group.append(index)
            characters += min(len(texts[index]), 2 * CHARACTERS_A_ROW)
            fills_batches = (
                len(group) % request.batch_size == 0
                or characters >= request.batch_size * CHARACTERS_A_ROW
            )
            if fills_batches and characters * parameters >= WORK_A_GROUP:
                yield group
                group, characters = [], 0
        if group:
            yield group

    def _isolating_failures(self, texts: list[str]) -> list[Summary]:
        """If the group fails, its halves are tried, until the text that fails is alone."""
        try:
            summaries = self._pipeline(texts)
        except FatalError:
            raise
        except (InputError, MemoryError, RuntimeError) as error:
            failure = error.with_traceback(None)  # which would hold on to the batch's memory
        else:
            if any(summary.source_lang for summary in summaries):
                self._failures, self._has_succeeded = [], True
            if self._saved:
                self._saved.add(zip(texts, summaries, strict=True))
            return summaries
        if len(texts) > 1:
            middle = len(texts) // 2
            return self._isolating_failures(texts[:middle]) + self._isolating_failures(
                texts[middle:]
            )
        self._failures.append(failure)
        self.has_failures = True
        if len(self._failures) >= MOST_FAILURES:
            raise _as_input_error(self._failures[0])
        return [Summary(problems=[Problem(FAILED, str(_as_input_error(failure)))])]


def summarize_all(pipeline: AnyPipeline, texts: Sequence[str], progress: bool) -> list[Summary]:
    with Job(pipeline, len(texts), progress) as job:
        return job.in_chunks(texts)


def _as_input_error(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, MemoryError) or "memory" in str(error).lower():
        return InputError("out of memory; lower --max-source-len or --beam, or allow more memory")
    reason = str(error).partition("\n")[0]
    return InputError(f"the model failed ({reason}); try it with another --device")
