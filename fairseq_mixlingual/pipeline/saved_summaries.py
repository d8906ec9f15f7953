"""The summaries of an output that is not whole yet, kept beside it for when the job runs again."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from fairseq_mixlingual import __version__
from fairseq_mixlingual.databin.integrity import checksum
from fairseq_mixlingual.files.atomic import hidden_name, keep_permissions
from fairseq_mixlingual.files.journal import append_lines, whole_lines
from fairseq_mixlingual.pipeline.choosing import AnyPipeline
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.pipeline.text_model import TextModel

SUFFIX = ".resume"


class SavedSummaries:
    """A summary is found by its text, so a corrected or longer input keeps the work that was done.

    Each set of models and options has a file of its own, so none gets the summaries of another.
    """

    def __init__(self, output: Path, pipeline: AnyPipeline, precision: str | None) -> None:
        self._output = output = Path(os.path.realpath(output))
        request = pipeline.request
        asked = {each.name: _plain(getattr(request, each.name)) for each in fields(request)}
        del asked["batch_size"]  # a smaller one is the advice for a job that ran out of memory
        del asked["device"]
        if isinstance(request.glossary, str | Path) and os.path.isfile(request.glossary):
            asked["glossary"] = checksum(Path(request.glossary))
        job = [__version__, pipeline.identity, precision, asked]
        digest = _digest(json.dumps(job, sort_keys=True))[:16]
        self._path = output.with_name(f"{hidden_name(output)}.{digest}{SUFFIX}")

        # Replies that were paid for are kept as they come, and serve any options.
        self._replies = output.with_name(f"{hidden_name(output)}.replies{SUFFIX}")
        for model in pipeline.models:
            model.keep_replies(self._replies)

        self._places: dict[str, int] = {}  # of the lines in the file, by their texts' digests
        end = 0
        for place, line in whole_lines(self._path):
            try:
                key, record = json.loads(line)
                Summary.from_record(record)
            except (KeyError, TypeError, ValueError):
                break  # what follows a damaged line is done again
            self._places[key], end = place, place + len(line)
        if self._path.exists():
            os.truncate(self._path, end)

    def get(self, text: str) -> Summary | None:
        if (place := self._places.get(_digest(text))) is None:
            return None
        with open(self._path, "rb") as file:
            file.seek(place)
            return Summary.from_record(json.loads(file.readline())[1])

    def add(self, finished: Iterable[tuple[str, Summary]]) -> None:
        if not (lines := [[_digest(text), asdict(summary)] for text, summary in finished]):
            return
        if not self._path.exists():
            self._path.touch()
            keep_permissions(self._output, self._path)  # it is as private as the output
        append_lines(self._path, lines)

    def remove(self) -> None:
        """With those of other options, which the finished output has made needless."""
        self._replies.unlink(missing_ok=True)
        prefix = f"{hidden_name(self._output)}."
        for name in os.listdir(self._output.parent):
            if (
                name.startswith(prefix)
                and name.endswith(SUFFIX)
                and len(name) == len(self._path.name)
            ):
                self._output.with_name(name).unlink(missing_ok=True)


def _plain(value: Any) -> Any:
    if isinstance(value, TextModel):
        return value.identity
    if isinstance(value, Mapping):
        return dict(value)
    return str(value) if isinstance(value, Path) else value


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
