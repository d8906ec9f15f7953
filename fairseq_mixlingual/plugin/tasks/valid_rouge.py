"""ROUGE during validation, so that --best-checkpoint-metric can choose by it."""

from collections.abc import Collection
from functools import cache
from typing import Any

from fairseq.logging import metrics

from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.plugin.datasets.schedule import Sample
from fairseq_mixlingual.plugin.tasks.config import MixtureConfig
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

METRICS = ("rouge1", "rouge2", "rougeL", "rougeLsum")

_rouge = cache(Rouge)


def check_metric(cfg: MixtureConfig, objectives: Collection[str]) -> None:
    """fairseq would look it up only after the first validation."""
    losses = {*objectives, "next_sentence"} if "bidirectional" in objectives else objectives
    known = ["loss", "nll_loss", "ppl", *sorted(f"{name}_loss" for name in losses), *METRICS]
    if (metric := cfg.best_checkpoint_metric) not in (*known, "num_updates"):
        raise InputError(f"unknown metric {metric!r}; choose from {', '.join(known)}")


def scored_objective(cfg: MixtureConfig, objectives: Collection[str]) -> str | None:
    """The objective whose ROUGE is wanted, if any. In co-training, that is the main one."""
    metric = cfg.best_checkpoint_metric
    if metric in METRICS and not cfg.maximize_best_checkpoint_metric:
        raise InputError(
            f"the lowest {metric} would count as the best; add --maximize-best-checkpoint-metric"
        )
    if not (cfg.valid_rouge or metric in METRICS):
        return None
    for name in ("cls", "ms", "mt"):
        if name in objectives:
            return name
    raise InputError("ROUGE needs valid examples of cls, ms or mt; add one to --objectives")


def score_batch(
    sample: Sample, model: Network, vocabulary: Vocabulary, objective: str, settings: SearchSettings
) -> dict[str, float]:
    """Sums of F scores, which add up over batches and ranks."""
    log = dict.fromkeys([*METRICS, "rouge_count"], 0.0)
    routes = list(map(Route._make, sample["routes"]))  # fairseq has made plain tuples of them
    for route in sorted({route for route in routes if route.objective == objective}):
        rows = [row for row, own in enumerate(routes) if own == route]
        generator = Generator([model], vocabulary, route, settings)
        found = generator(sample["net_input"]["src_tokens"][rows])
        for (best, *_), reference in zip(found, sample["target"][rows].tolist(), strict=True):
            texts = vocabulary.decode(best.tokens), [vocabulary.decode(reference)]
            scores = _rouge(route.target).score(*texts)
            for name in METRICS:
                log[name] += float(scores[name].f)
            log["rouge_count"] += 1
    return log


def reduce_metrics(logs: list[dict[str, Any]]) -> None:
    if count := float(sum(log.get("rouge_count", 0) for log in logs)):
        for name in METRICS:
            metrics.log_scalar(name, float(sum(log[name] for log in logs)) / count, count, round=2)


def require_metric(cfg: MixtureConfig, stats: Collection[str]) -> None:
    if (metric := cfg.best_checkpoint_metric) not in stats:
        raise InputError(
            f"validation stopped before any example that has a {metric}; raise --max-valid-steps"
        )
