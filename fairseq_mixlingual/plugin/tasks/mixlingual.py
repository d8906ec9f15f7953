"""`--task mixlingual`: pre-training, fine-tuning and generation are one task."""

from dataclasses import dataclass

from fairseq.tasks import register_task

from fairseq_mixlingual.models.shape import ARCHITECTURES, PRETRAINED_ARCH
from fairseq_mixlingual.objectives.table import OBJECTIVES, NoiseRates
from fairseq_mixlingual.plugin.datasets.schedule import Seq2SeqDataset
from fairseq_mixlingual.plugin.flags import flag
from fairseq_mixlingual.plugin.tasks.config import MixtureConfig
from fairseq_mixlingual.plugin.tasks.mixture import MixtureTask
from fairseq_mixlingual.vocabulary.framing import Framing, framing_of


@dataclass
class MixlingualConfig(MixtureConfig):
    max_target_positions: int = flag(1024, "truncate longer targets, in training only")
    mlm_mask_prob: float = flag(NoiseRates.mlm_mask_prob, "share of tokens that MLM and CMLM mask")
    mlm_span_length: float = flag(
        NoiseRates.mlm_span_length, "mask spans of this mean length, as T5 does (0: single tokens)"
    )
    dae_shuffle_window: float = flag(
        NoiseRates.dae_shuffle_window, "DAE moves a token fewer than this many places"
    )
    dae_drop_prob: float = flag(NoiseRates.dae_drop_prob, "share of tokens that DAE drops")
    dae_mask_prob: float = flag(NoiseRates.dae_mask_prob, "share of tokens that DAE masks")


@register_task("mixlingual", dataclass=MixlingualConfig)
class MixlingualTask(MixtureTask):
    name, table, architectures = "mixlingual", OBJECTIVES, (*ARCHITECTURES, PRETRAINED_ARCH)
    dataset_type, default_source_positions = Seq2SeqDataset, 1024

    @property
    def framing(self) -> Framing:
        return framing_of(self.vocabulary)
