"""Running an exported model. Nothing here imports torch."""

import ctypes
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_mixlingual.checkpoints.export_folder import MAX_LEN, read_folder
from fairseq_mixlingual.engines.batching import map_in_batches
from fairseq_mixlingual.engines.engine import Searcher
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.search.hypotheses import Hypothesis, SourceConstraints
from fairseq_mixlingual.search.options import OPTIONS, TEXT_CONTROLS
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.segmenters import WORD_START
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

logger = logging.getLogger(__name__)

BLANK_RUNS = 8  # an output may not end after only so many spaces, or fewer
CUBLAS = "libcublas.so.12"  # CTranslate2 looks for it only at its first product on a GPU
NO_CUBLAS = (
    f"CTranslate2 needs {CUBLAS} for a GPU; `pip install nvidia-cublas-cu12`, and add its lib "
    "folder to LD_LIBRARY_PATH"
)


class ExportedEngine:
    """See `engine.Engine`."""

    supports = frozenset(OPTIONS) - {*TEXT_CONTROLS, "sampling", "temperature"}

    def __init__(self, folder: Path, device: str | None) -> None:
        self.task, self._files = read_folder(folder)
        self.parameters = len(self._files["model.bin"])  # a byte each, in int8
        family = family_of(self.task.model_type())
        self.framing = family.framing(self.task.vocabulary)
        self.defaults = family.default_search(self.task)
        self._adds_end = json.loads(self._files["config.json"])["add_source_eos"]
        self._library = import_extra("ctranslate2", "export")
        self._device = _find_device(device, self._library.get_cuda_device_count())
        self._translators: dict[bytes, Any] = {}

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Searcher:
        frame = self.framing(route)
        longest = min(MAX_LEN, self.task.position_rows("decoder") - len(frame.prompt))
        if not settings.is_max_len_given:
            settings = settings.overridden(max_len=min(longest, settings.max_len))
        if settings.max_len > longest:
            raise InputError(
                f"an exported model writes at most {longest} tokens, not {settings.max_len}; "
                "ask for shorter output, or use the checkpoint"
            )
        vocabulary, lang = self.task.vocabulary, route.target
        ids = np.arange(vocabulary.output_size(lang)) if shortlist is None else shortlist
        translator = self._translator(ids)
        tags, forced = frame.prompt, len(frame.prompt) - 1  # it counts a forced token as output
        after = [] if self._adds_end else frame.after
        options = {
            "beam_size": settings.beam,
            "num_hypotheses": settings.beam,
            "length_penalty": settings.lenpen,
            "min_decoding_length": settings.min_len + forced,
            "max_decoding_length": settings.max_len + forced,
            "repetition_penalty": settings.repetition_penalty,
            "no_repeat_ngram_size": settings.no_repeat_ngram_size,
            "suppress_sequences": list(map(_names, self._forbidden(ids, tags, settings))),
            "max_input_length": 0,  # the sources are cut already
            "use_vmap": len(ids) < len(vocabulary),
            "return_scores": True,
            "return_end_token": True,
        }

        def search_batch(sources: list[Tokens]) -> list[list[Hypothesis]]:
            names = [
                _names([*frame.before, *each.tolist(), *after]) for each in sources if len(each)
            ]
            results = iter(
                translator.translate_batch(names, [_names(tags)] * len(names), **options)
            )
            return [
                _ranked(next(results), settings, forced, vocabulary.eos)
                if len(each)
                else [Hypothesis([], [], 0.0)]
                for each in sources
            ]

        def search(
            sources: list[Tokens],
            constraints: Sequence[SourceConstraints] = (),
            batch_size: int = 32,
        ) -> list[list[Hypothesis]]:
            return map_in_batches(search_batch, sources, batch_size)

        return search

    def _translator(self, ids: Tokens) -> Any:
        """The model with only these output rows. CTranslate2 takes such a list as it loads."""
        if (key := ids.tobytes()) not in self._translators:
            files = {**self._files, "vmap.txt": f"\t{' '.join(_names(ids.tolist()))}\n".encode()}
            self._translators[key] = self._library.Translator("", files=files, **self._device)
        return self._translators[key]

    def _forbidden(self, ids: Tokens, tags: list[int], settings: SearchSettings) -> list[list[int]]:
        """Sequences that the output may not hold."""
        vocabulary = self.task.vocabulary
        if settings.conventions.library == "transformers":
            return [
                [vocabulary.index(name)]
                for name in settings.conventions.suppressed
                if name in vocabulary
            ]
        rows = np.union1d(ids, [vocabulary.bos, vocabulary.unk, *tags])  # it adds these to any list
        controls = rows[~vocabulary.is_writable[rows] & (rows != vocabulary.eos)]
        forbidden = [[index] for index in controls.tolist()]
        if settings.min_len and WORD_START in vocabulary:
            space = [vocabulary.index(WORD_START)]
            forbidden += [[tags[1], *space * (n + 1), vocabulary.eos] for n in range(BLANK_RUNS)]
        return forbidden


def _ranked(result: Any, settings: SearchSettings, forced: int, end: int) -> list[Hypothesis]:
    """CTranslate2 divides a score by a length that includes the tag. fairseq ranks without it."""
    uncounted = forced if settings.conventions.library == "fairseq" else 0
    found = []
    for names, divided in zip(result.hypotheses, result.scores, strict=True):
        total = divided * len(names) ** settings.lenpen
        score = total / settings.penalty(max(len(names) - uncounted, 1))
        tokens = [int(name) for name in names[forced:]]
        found.append(Hypothesis(tokens, [], score).marked_if_cut(settings.max_len, end))
    return sorted(found, key=lambda each: -each.score)


def _names(ids: list[int]) -> list[str]:
    return list(map(str, ids))


def _find_device(device: str | None, gpus: int) -> dict[str, Any]:
    if gpus and device != "cpu" and not _has_cublas():
        if device:
            raise InputError(NO_CUBLAS)
        logger.warning(f"this runs on the CPU: {NO_CUBLAS}")
        gpus = 0
    device = device or ("cuda" if gpus else "cpu")
    known = {"cpu": 0, "cuda": 0} if gpus else {"cpu": 0}
    known |= {f"cuda:{index}": index for index in range(gpus)}
    if device not in known:
        raise InputError(f"there is no device {device!r} here; try cpu")
    return {"device": device.partition(":")[0], "device_index": known[device]}


def _has_cublas() -> bool:
    try:
        return bool(ctypes.CDLL(CUBLAS))
    except OSError:
        return False
