"""fairseq's generation flags, and the form in which its commands expect hypotheses."""

from dataclasses import replace
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.search import Hypothesis
from fairseq_mixlingual.generation.settings import SearchSettings

UNSUPPORTED = (
    *("sampling", "sampling_topk", "sampling_topp", "diverse_beam_groups", "diversity_rate"),
    *("constraints", "prefix_size", "match_source_len", "score_reference", "lm_path"),
    *("print_alignment", "print_step", "replace_unk", "retain_dropout", "retain_iter_history"),
)


def search_settings(flags: Any, own: SearchSettings) -> SearchSettings:
    """The flags decide all that they cover, and the model's `own` settings the rest."""
    defaults = GenerationConfig()
    for name in UNSUPPORTED:
        if getattr(flags, name) != getattr(defaults, name):
            raise InputError(
                f"--{name.replace('_', '-')} is not supported by this task's beam search; "
                "leave it out"
            )
    if flags.nbest > flags.beam:
        raise InputError(f"--nbest {flags.nbest} is over --beam {flags.beam}; raise the beam")
    return replace(
        own,
        beam=flags.beam,
        min_len=flags.min_len,
        max_len=flags.max_len_b,
        max_len_per_source_token=flags.max_len_a,
        lenpen=0.0 if flags.unnormalized else flags.lenpen,
        no_repeat_ngram_size=flags.no_repeat_ngram_size,
        temperature=flags.temperature,
    )


def for_fairseq(hypothesis: Hypothesis) -> dict[str, Any]:
    return {
        "tokens": torch.tensor(hypothesis.tokens),
        "score": hypothesis.score,
        "positional_scores": torch.tensor(hypothesis.log_probs),
        "attention": None,
        "alignment": None,
    }
