"""fairseq's generation flags, and the form in which its commands give and take a search's data."""

from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.token_generation_constraints import unpack_constraints
from torch import Tensor

from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.search.hypotheses import Hypothesis, SourceConstraints
from fairseq_mixlingual.search.options import flag_of
from fairseq_mixlingual.search.settings import SearchSettings

HONOURED = (
    *("beam", "nbest", "min_len", "max_len_a", "max_len_b", "lenpen", "unnormalized"),
    *("no_repeat_ngram_size", "temperature", "sampling", "sampling_topk", "sampling_topp"),
    *("prefix_size", "constraints", "no_seed_provided"),
    # These ask for what is so anyway: no unknown symbol is printed, and BLEU is sacreBLEU's.
    *("unkpen", "sacrebleu", "no_beamable_mm", "no_early_stop"),
)


def search_settings(flags: Any, own: SearchSettings, seed: int) -> SearchSettings:
    """The flags decide all that they cover, and the model's `own` settings the rest."""
    for name, default in vars(GenerationConfig()).items():
        if name not in (*HONOURED, "_name") and getattr(flags, name, default) != default:
            raise InputError(
                f"{flag_of(name)} is not supported by this task's beam search; leave it out"
            )
    if (flags.sampling_topk > 0 or flags.sampling_topp > 0) and not flags.sampling:
        raise InputError("--sampling-topk and --sampling-topp limit a sample; add --sampling")
    return own.changed(
        beam=flags.beam,
        nbest=flags.nbest,
        min_len=flags.min_len,
        max_len=flags.max_len_b,
        is_max_len_given=flags.max_len_b != GenerationConfig().max_len_b,
        max_len_per_source_token=flags.max_len_a,
        lenpen=0.0 if flags.unnormalized else flags.lenpen,
        no_repeat_ngram_size=flags.no_repeat_ngram_size,
        temperature=flags.temperature,
        sampling=flags.sampling,
        top_k=max(flags.sampling_topk, 0),
        top_p=flags.sampling_topp if flags.sampling_topp > 0 else 1.0,
        seed=seed,
        ordered=str(flags.constraints) == "ordered",
    )


class FairseqGenerator:
    """What the task hands to fairseq-generate and fairseq-interactive."""

    def __init__(self, generator: Generator, flags: Any, cfg: Any, examples: int | None) -> None:
        """`examples` is the size of the split, or None where they are typed in."""
        self.generator, self.eos = generator, generator.vocabulary.eos
        self.prefix_size, self.terms = flags.prefix_size, list[list[str]]()
        if cfg.shortlist and (flags.prefix_size or flags.constraints):
            raise InputError(
                "--shortlist may lack a prefix's or a constraint's pieces; leave it out"
            )
        if flags.prefix_size < 0 or (flags.prefix_size and examples is None):
            raise InputError("--prefix-size counts pieces of the references; use fairseq-generate")
        if bool(cfg.constraints_file) != bool(flags.constraints and examples is not None):
            raise InputError(
                "fairseq-generate takes --constraints with --constraints-file, and "
                "fairseq-interactive takes them after tabs; give both flags, or neither"
            )
        if cfg.constraints_file:
            lines = read_lines(cfg.constraints_file)
            self.terms = [list(filter(str.strip, line.split("\t"))) for line in lines]
            if len(self.terms) != examples:
                raise InputError(
                    f"{cfg.constraints_file} has {len(self.terms):,} lines for {examples:,} "
                    "examples; give each a line, which may be empty"
                )

    def encode_constraint(self, text: str) -> Tensor:
        pieces = (
            self.generator.constraints.term(text, "--constraints").at_start if text.strip() else ()
        )
        return torch.tensor(pieces, dtype=torch.long)

    def __call__(self, sample: dict[str, Any], typed: Tensor | None) -> list[list[dict[str, Any]]]:
        """`typed` are the constraints of fairseq-interactive, as it packs them."""
        vocabulary, sources = self.generator.vocabulary, sample["net_input"]["src_tokens"]
        terms: list[list[str]] = [[]] * len(sources)
        prefixes: list[list[int]] = [[]] * len(sources)
        if typed is not None:
            packed = map(unpack_constraints, typed)
            terms = [
                [vocabulary.decode(each.tolist()) for each in row if len(each)] for row in packed
            ]
        elif self.terms:
            terms = [self.terms[index] for index in sample["id"].tolist()]
        if self.prefix_size:
            texts = ([t for t in row if vocabulary.is_text[t]] for row in sample["target"].tolist())
            prefixes = [text[: self.prefix_size] for text in texts]
        constraints = [
            SourceConstraints(own, prefix=prefix)
            for own, prefix in zip(terms, prefixes, strict=True)
        ]
        found = self.generator(sources, constraints)
        for hypotheses, own in zip(found, terms, strict=True):
            if not hypotheses:
                raise InputError(
                    f"the search found no output with {', '.join(map(repr, own)) or 'its prefix'} "
                    "within its lengths and its ban on repeats; raise --max-len-b, or ask for less"
                )
        return [list(map(_for_fairseq, hypotheses)) for hypotheses in found]


def _for_fairseq(hypothesis: Hypothesis) -> dict[str, Any]:
    return {
        "tokens": torch.tensor(hypothesis.tokens),
        "score": hypothesis.score,
        "positional_scores": torch.tensor(hypothesis.log_probs),
        "attention": None,
        "alignment": None,
    }
