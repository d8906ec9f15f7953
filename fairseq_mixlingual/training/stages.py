"""The fairseq-train commands of a run, and the model that each leaves."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.saving import save_state
from fairseq_mixlingual.preparation.leakage import among, union
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.training import trained_articles
from fairseq_mixlingual.training.arguments import Arguments
from fairseq_mixlingual.training.fairseq_process import run_fairseq_train
from fairseq_mixlingual.training.recipe import Recipe
from fairseq_mixlingual.training.route_choice import best_way
from fairseq_mixlingual.training.run_folder import FAIRSEQ_LOCK, RunFolder

logger = logging.getLogger(__name__)

USER_DIR = Path(__file__).absolute().parents[1]
# Each takes one value, and is about the pairs.
FINETUNING_FLAGS = ("--objectives", "--valid-objectives", "--corpora", "--max-pairs")


@dataclass(frozen=True)
class Stages:
    folder: RunFolder
    recipe: Recipe
    given: Arguments

    @property
    def pretraining_command(self) -> list[str] | None:
        if not self.recipe.pretraining:
            return None
        flags = [*self.recipe.pretraining, *_without(FINETUNING_FLAGS, self._user_flags)]
        return self._command("pretraining", self._first_model, flags)

    @property
    def command(self) -> list[str]:
        start = self.folder / "pretrained.pt" if self.recipe.pretraining else self._first_model
        return self._command("checkpoints", start, [*self.recipe.flags, *self._user_flags])

    def run(self, manifest: Manifest, device: str | None) -> None:
        """Each goes on from where it stopped, and one that has its model is done."""
        folder = self.folder
        if (folder / "model.pt").exists():
            return
        if (command := self.pretraining_command) and not (folder / "pretrained.pt").exists():
            self._train("pre-training", command, "pretraining.log")
            self._keep_pretrained(manifest)
        folder.remove_checkpoints("pretraining")
        self._train("training", self.command, "train.log")
        best = best_way(folder, manifest, self.recipe.search, device, self.given.xlsum)
        articles = self._trained_articles(manifest, with_pairs=True)
        save_state(best.without_training_state() | articles, folder / "model.pt")

    @property
    def _user_flags(self) -> list[str]:
        return list(map(str, self.given.fairseq_flags))

    @property
    def _first_model(self) -> Path | None:
        return None if self.recipe.vocab_size else self.folder / "start.pt"

    def _command(self, save_dir: str, start: Path | None, flags: list[str]) -> list[str]:
        command = ["fairseq-train", str(self.folder / "data-bin"), "--user-dir", str(USER_DIR)]
        command += ["--save-dir", str(self.folder / save_dir)]
        return [*command, *(["--finetune-from-model", str(start)] if start else []), *flags]

    def _train(self, title: str, command: list[str], log_name: str) -> None:
        log, lock = self.folder / log_name, self.folder / FAIRSEQ_LOCK
        logger.info(f"{title}, with its log in {log}:\n{shlex.join(command)}")
        hours = next(value for flag, value in pairwise(command) if flag == "--stop-time-hours")
        run_fairseq_train(command, log, title, float(hours) * 3600, lock, self.given.progress)

    def _keep_pretrained(self, manifest: Manifest) -> None:
        """Without its optimizer. It keeps all its routes, and gets no limit on length."""
        last = Checkpoint(self.folder / "pretraining/checkpoint_last.pt")
        search = {name: self.recipe.search[name] for name in ("beam", "no_repeat_ngram_size")}
        last.task = replace(last.task, search={**last.task.search, **search})
        articles = self._trained_articles(manifest, with_pairs=False)
        save_state(last.without_training_state() | articles, self.folder / "pretrained.pt")

    def _trained_articles(self, manifest: Manifest, with_pairs: bool) -> dict[str, Tensor]:
        """With those of the starting model."""
        path, pair = self.folder / "start.pt", manifest.entries[0].langs
        sources = (
            each.sources.get("train")
            for each in manifest.entries
            if each.kind == "summaries" and (with_pairs or each.langs != pair)
        )
        listed = trained_articles.articles_of(filter(None, sources))
        held_out = (manifest.entries[0].sources[split] for split in ("valid", "test"))
        leaks = trained_articles.articles_of(held_out)  # `prepare` has removed them from training
        own = listed[~among(listed, leaks)]
        earlier = trained_articles.trained_articles(Checkpoint(path) if path.exists() else None)
        return {trained_articles.KEY: trained_articles.to_store(union([own, earlier]))}


def _without(flags: Sequence[str], words: list[str]) -> list[str]:
    return [
        word
        for before, word in pairwise(["", *words])
        if before not in flags and word.partition("=")[0] not in flags
    ]
