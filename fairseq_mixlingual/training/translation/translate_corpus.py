"""`translate-corpus`, for Python users and for the command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from fairseq_mixlingual.errors import InputError, naming_arguments
from fairseq_mixlingual.evidence.examining import Examiner
from fairseq_mixlingual.training.corpora import language_code, pairs_in
from fairseq_mixlingual.training.translation.corpus import SIDES, Translation, write_translation
from fairseq_mixlingual.training.translation.translators import Translators


@naming_arguments("beam", "max_len", "precision", "batch_size", "device")
def translate_corpus(
    data: str | Path | Sequence[str | Path],
    folder: str | Path,
    *,
    lang: str,
    into: str,
    translator: str | Path,
    fields: Sequence[str] = (),
    side: Literal["summary", "article"] = "summary",
    back_translator: str | Path | None = None,
    no_filter: bool = False,
    min_rouge1: float = 45,
    min_rouge2: float = 20,
    min_supported: float = 0,
    checker: str | Path | None = None,
    encoder: str | Path | None = None,
    chunk_size: int = 100_000,
    format: str | None = None,
    encoding: str | None = None,
    progress: bool = True,
    **model_options: Any,
) -> dict[str, Any]:
    """Make cross-lingual pairs from summaries in `lang`, and return what report.json holds.

    `data` is a table with two `fields`, or a file of articles and one of summaries. One `side` of
    each pair is translated `into` the other language, and the pair is kept if translating it back
    reaches `min_rouge1` and `min_rouge2`, and if `check` finds `min_supported` percent of its
    summary's sentences supported. `model_options` are `beam`, `max_len`, `precision`, `batch_size`
    and `device`. Called again, it goes on where it stopped.
    """
    paths = [data] if isinstance(data, str | Path) else list(data)
    if not 1 <= len(paths) <= 2:
        raise InputError("give one table or two files; for many tables, give a glob in quotes")
    if side not in SIDES:
        raise InputError(f"--side is {' or '.join(SIDES)}, not {side!r}")
    back = str(back_translator) if back_translator else None
    job = Translation(
        pairs_in(paths, fields, format, encoding),
        language_code(lang),
        language_code(into),
        side,
        Translators(str(translator), back, not no_filter, **model_options),
        min_rouge1,
        min_rouge2,
        chunk_size,
        min_supported,
        Examiner(True, checker, encoder, model_options.get("device")),
    )
    return write_translation(job, Path(folder), progress)
