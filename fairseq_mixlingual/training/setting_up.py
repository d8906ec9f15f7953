"""All that a new run decides before it writes anything: its splits, its model and its flags."""

import logging
from dataclasses import replace
from typing import NamedTuple

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.importing.trimming import trim_to_plans
from fairseq_mixlingual.preparation import coverage
from fairseq_mixlingual.preparation.keys import Keys
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.new_pieces import with_pieces_for
from fairseq_mixlingual.preparation.plan import Plan, plans_of
from fairseq_mixlingual.training.arguments import Arguments
from fairseq_mixlingual.training.corpora import ChosenRows, Corpora
from fairseq_mixlingual.training.further_text import with_paired_summaries
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.training.recipe import Planner, Recipe
from fairseq_mixlingual.training.splitting import with_splits
from fairseq_mixlingual.training.trained_articles import trained_articles
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

TRIMMED_FROM = 100_000  # pieces; on a CPU, a larger vocabulary costs more than all the layers


class Setup(NamedTuple):
    # Its first entry has valid and test pairs, with no leak into any training text.
    manifest: Manifest
    start: Checkpoint | None
    vocabulary: Vocabulary | None  # the start's, with the pieces that the text needs
    trained_articles: Keys  # of the start
    recipe: Recipe


def set_up(corpora: Corpora, start: Checkpoint | None, given: Arguments, machine: Machine) -> Setup:
    trained = trained_articles(start)
    manifest = replace(with_splits(corpora, trained), draws_valid=False)
    vocabulary = start.task.vocabulary if start else None
    with plans_of(manifest) as plans:
        if start and vocabulary and vocabulary.public_tokenizer:
            if not machine.gpu_bytes and len(vocabulary) >= TRIMMED_FROM:
                start = trim_to_plans(start, plans)
                logger.info(f"trimmed to the data's pieces, it has {start.parameters:,} parameters")
            vocabulary = with_pieces_for(start.task.vocabulary, plans)
            coverage.check_first_rows(manifest, vocabulary)
        texts = sum(plan.counts.get("train", 0) for plan in plans)
        if corpora.pairs:
            manifest = with_paired_summaries(_without_leaks(manifest, plans[0]))
    planner = Planner(given, replace(corpora, manifest=manifest), start, vocabulary, machine)
    return Setup(manifest, start, vocabulary, trained, planner.recipe(texts))


def _without_leaks(manifest: Manifest, plan: Plan) -> Manifest:
    main, *others = manifest.entries
    if count := plan.counts.get("leaks", 0) + plan.counts.get("near copies", 0):
        logger.info(
            f"{count:,} training pairs would give away valid or test pairs, and are left out"
        )
    train = ChosenRows.of(main.sources["train"], plan.rows["train"])
    main = replace(main, sources=main.sources | {"train": train})
    return replace(manifest, entries=[main, *others])
