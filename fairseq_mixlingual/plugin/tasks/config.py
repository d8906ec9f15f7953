"""The flags that both tasks have."""

from dataclasses import asdict, dataclass
from typing import Optional

from fairseq.dataclass import FairseqDataclass
from omegaconf import II

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.table import NoiseRates
from fairseq_mixlingual.plugin.flags import flag


@dataclass
class MixtureConfig(FairseqDataclass):
    data: Optional[str] = flag(
        None, "folder from `mixlingual prepare`, or several joined by colons"
    )
    objectives: Optional[str] = flag(
        None,
        "objectives with optional weights, as in mt=3,mlm=1, or auto for those of pre-training "
        "that have a corpus; to generate, at most one",
    )
    source_lang: Optional[str] = flag(None, "use only this source language", alias="-s")
    target_lang: Optional[str] = flag(None, "use only this target language", alias="-t")
    corpora: Optional[str] = flag(None, "use only the corpora with these comma-separated names")
    corpus_temperature: float = flag(
        2.0, "within an objective, sample corpora in proportion to size ** (1 / temperature)"
    )
    epoch_size: Optional[int] = flag(
        None, "examples in an epoch (default: as many as there are, up to a million)"
    )
    max_pairs: Optional[int] = flag(
        None, "train on only so many pairs of each cls corpus (without cls, of each corpus)"
    )
    max_source_positions: Optional[int] = flag(
        None, "truncate longer sources (default: 1024, for unilm 448, or the checkpoint's)"
    )

    valid_objectives: Optional[str] = flag(None, "validate only on these of the objectives")
    max_valid_examples: Optional[int] = flag(
        None, "validate on a fixed random sample of so many examples of each corpus"
    )
    valid_rouge: bool = flag(False, "log ROUGE when validating; implied by choosing the best by it")
    validate_interval_minutes: Optional[float] = flag(
        None, "validate and save after every so many minutes, instead of after each epoch"
    )
    validate_epoch_growth: Optional[float] = flag(
        None,
        "with that, also after the first epoch, and whenever the epochs have grown so many times",
    )
    valid_beam: int = flag(1, "beam size for ROUGE when validating")

    constraints_file: Optional[str] = flag(
        None, "for fairseq-generate --constraints: a line of tab-separated terms for each example"
    )
    shortlist: bool = flag(False, "generate only the pieces that are common in the target language")

    seed: int = II("common.seed")
    save_dir: str = II("checkpoint.save_dir")
    restore_file: str = II("checkpoint.restore_file")
    finetune_from_model: Optional[str] = II("checkpoint.finetune_from_model")
    continue_once: Optional[str] = II("checkpoint.continue_once")
    checkpoint_suffix: str = II("checkpoint.checkpoint_suffix")
    train_subset: str = II("dataset.train_subset")
    disable_validation: bool = II("dataset.disable_validation")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")


def noise_rates(cfg: MixtureConfig) -> NoiseRates:
    return NoiseRates(
        **{name: getattr(cfg, name) for name in asdict(NoiseRates()) if hasattr(cfg, name)}
    )


def check(cfg: MixtureConfig) -> None:
    least = {"max_source_positions": 4, "max_target_positions": 4, "epoch_size": 1, "seed": 0}
    least |= {"max_pairs": 1, "valid_beam": 1, "mlm_span_length": 0, "dae_shuffle_window": 0}
    least |= {"max_valid_examples": 1}
    for name, bound in least.items():
        if (value := getattr(cfg, name, None)) is not None and not value >= bound:
            raise InputError(f"--{name.replace('_', '-')} must be at least {bound}, not {value}")
    for name in (
        "mlm_mask_prob",
        "dae_drop_prob",
        "dae_mask_prob",
        "mask_prob",
        "target_mask_prob",
    ):
        if not 0 <= (value := getattr(cfg, name, 0)) <= 1:
            raise InputError(f"--{name.replace('_', '-')} must be from 0 to 1, not {value}")
    if cfg.validate_interval_minutes is not None and not cfg.validate_interval_minutes > 0:
        raise InputError("--validate-interval-minutes must be above 0")
    if cfg.validate_epoch_growth is not None and not cfg.validate_epoch_growth > 1:
        raise InputError("--validate-epoch-growth must be above 1")
    if not cfg.corpus_temperature > 0:
        raise InputError(f"--corpus-temperature must be above 0, not {cfg.corpus_temperature}")
