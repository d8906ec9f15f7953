"""What a user asks of `train`, checked. `train` itself describes each argument."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.objectives.weights import parse_weights
from fairseq_mixlingual.search.settings import SearchSettings

Paths = Sequence[str | Path]

OWN_FLAGS = ("--save-dir", "--no-save", "--disable-validation", "--checkpoint-suffix")


@dataclass(frozen=True)
class Arguments:
    data: Path
    fields: Sequence[str] = ()
    article_field: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    start: str | None = None
    minutes: float = 30
    pretrain_minutes: float | None = None
    pretrain_objectives: str | None = None
    valid: Paths = ()
    test: Paths = ()
    parallel: Sequence[Paths] = ()
    monolingual: Sequence[Paths] = ()
    summaries: Sequence[Paths] = ()
    dictionary: Paths = ()
    teacher: str | None = None
    decoder_layers: int | None = None
    translator: str | None = None
    back_translator: str | None = None
    no_filter: bool = False
    data_lang: str | None = None
    format: str | None = None
    encoding: str | None = None
    fairseq_flags: Sequence[str] = ()
    search: Mapping[str, Any] = field(default_factory=dict)  # from a recipe
    xlsum: bool = False
    dry_run: bool = False
    progress: bool = True

    def __post_init__(self) -> None:
        further = (*self.parallel, *self.monolingual, *self.summaries)
        for words in (self.fields, self.fairseq_flags, *further):
            if isinstance(words, str | Path):
                raise InputError(
                    f"{str(words)!r} stands where a list belongs; give its parts as a list"
                )
        if taken := [flag for flag in OWN_FLAGS if self.has_flag(flag)]:
            raise InputError(
                f"a run needs its checkpoints where it puts them; leave out {taken[0]}"
            )
        SearchSettings().overridden(**self.search)
        self._check_stages()
        self._check_labellers()

    @property
    def langs(self) -> tuple[str | None, str | None]:
        return self.source_lang, self.target_lang

    @property
    def names_a_manifest(self) -> bool:
        return self.data.suffix.lower() in (".yaml", ".yml")

    @property
    def has_further_tables(self) -> bool:
        """Whether anything but `data` is read by the `fields`."""
        paths = [self.valid, self.test, *(each[1:] for each in self.summaries)]
        return any(len(each) == 1 for each in paths)

    @property
    def request(self) -> dict[str, Any]:
        """What a run that has begun to train must be given again, by the user's names."""
        return {
            "--from": self.start,
            "--minutes": self.minutes,
            "--pretrain-minutes": self.pretrain_minutes,
            "--pretrain-objectives": self.pretrain_objectives,
            "--teacher": self.teacher,
            "--decoder-layers": self.decoder_layers,
            "--translator": self.translator,
            "--recipe": dict(self.search) or None,
            "fairseq flags": list(map(str, self.fairseq_flags)),
        }

    def has_flag(self, flag: str) -> bool:
        """Whether it is among those for fairseq-train."""
        return any(str(word).partition("=")[0] == flag for word in self.fairseq_flags)

    def _check_stages(self) -> None:
        if not 0 < self.minutes < math.inf:
            raise InputError(f"--minutes must be above 0, not {self.minutes}")
        if not 0 <= (self.pretrain_minutes or 0) < math.inf:
            raise InputError(f"--pretrain-minutes must be at least 0, not {self.pretrain_minutes}")
        if self.pretrain_objectives:
            try:
                parse_weights(self.pretrain_objectives, OBJECTIVES)
            except InputError as error:
                message = str(error).replace("--objectives", "--pretrain-objectives")
                raise InputError(message) from None
        if self.decoder_layers is not None and self.decoder_layers < 1:
            raise InputError(f"--decoder-layers must be at least 1, not {self.decoder_layers}")

    def _check_labellers(self) -> None:
        filters = self.back_translator or self.no_filter or self.data_lang
        if filters and (self.teacher or not self.translator):
            raise InputError(
                "--back-translator, --no-filter and --data-lang need a --translator, "
                "and no --teacher"
            )
        if self.article_field and not self.teacher:
            raise InputError(
                "--field is for articles that a --teacher labels; for pairs, name both fields, as "
                "in --fields text,summary"
            )
        if self.teacher and self.names_a_manifest:
            raise InputError(
                f"a --teacher labels a table of articles, but {self.data} is a manifest"
            )
        if self.teacher and self.dry_run:
            raise InputError("the command depends on the --teacher's labels; leave out --dry-run")
        if self.translator and self.dry_run:
            raise InputError(
                "the command depends on the translations; for a --dry-run, make them first with "
                "`mixlingual translate-corpus`, and list them in a manifest"
            )
