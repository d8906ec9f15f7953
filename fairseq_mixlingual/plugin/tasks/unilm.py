"""`--task unilm`: the same data, mixture and search, with UniLM's objectives."""

from dataclasses import dataclass
from typing import Any

from fairseq.tasks import register_task

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing.encoders import layer_norm_eps, load_bert, read_config
from fairseq_mixlingual.models.shape import UNILM_ARCHITECTURES
from fairseq_mixlingual.objectives.table import NoiseRates
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES
from fairseq_mixlingual.plugin.datasets.unilm import ClozeDataset
from fairseq_mixlingual.plugin.flags import flag
from fairseq_mixlingual.plugin.tasks.config import MixtureConfig
from fairseq_mixlingual.plugin.tasks.mixture import MixtureTask
from fairseq_mixlingual.vocabulary.framing import Framing, SegmentFraming


@dataclass
class UniLMConfig(MixtureConfig):
    max_target_positions: int = flag(64, "truncate longer targets; [SOS] and [EOS] count too")
    mask_prob: float = flag(NoiseRates.mask_prob, "share of tokens that pre-training hides")
    target_mask_prob: float = flag(
        NoiseRates.target_mask_prob, "share of a summary's tokens that fine-tuning hides"
    )


@register_task("unilm", dataclass=UniLMConfig)
class UniLMTask(MixtureTask):
    name, table, architectures = "unilm", UNILM_OBJECTIVES, UNILM_ARCHITECTURES
    dataset_type, default_source_positions = ClozeDataset, 448

    @property
    def framing(self) -> Framing:
        return SegmentFraming(self.vocabulary)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not self.loaded and cfg.bert:
            cfg.layer_norm_eps = layer_norm_eps(read_config(cfg.bert))
        model = super().build_model(cfg, from_checkpoint)
        source, rows = self.source_positions, model.shape.max_positions
        target = 3 if self.loaded else self.cfg.max_target_positions  # [SOS], a token and [EOS]
        if source + target > rows:
            raise InputError(
                f"a source of {source} positions and a target of {target} do not fit the model's "
                f"{rows}; lower --max-source-positions or --max-target-positions, or start a "
                "model with more --max-positions"
            )
        if not self.loaded and cfg.bert:
            load_bert(model, self.vocabulary, cfg.bert)
        return model
