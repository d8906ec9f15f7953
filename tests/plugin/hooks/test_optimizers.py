from argparse import Namespace
from itertools import cycle, pairwise

import pytest
import torch
from fairseq.optim import OPTIMIZER_REGISTRY
from fairseq.optim.lr_scheduler import LR_SCHEDULER_REGISTRY
from jobs import load, updates
from stored_models import MIXLINGUAL

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.plugin.optim.muon import Muon, mark_matrices

# They need apex, DeepSpeed, or groups that only a Hydra file can give.
CANNOT_START = {"lamb", "cpu_adam", "composite", "pass_through"}
NEEDED = {
    "cosine": ["--max-update", 9],
    "inverse_sqrt": ["--warmup-updates", 1],
    "manual": ["--update2lr", "{'0': 0.02, '2': 0.01}", "--epoch2lr", "{'1': 0.02}"],
    "polynomial_decay": ["--total-num-update", 9],
    "tri_stage": ["--decay-steps", 9],
    "triangular": ["--max-lr", 0.1],
}


def stock_pairs():
    """Every optimizer and every scheduler once, in as few runs as it takes."""
    optimizers, schedulers = (
        sorted({*registry, *own} - CANNOT_START)
        for registry, own in [
            (OPTIMIZER_REGISTRY, ["radam", "muon"]),
            (LR_SCHEDULER_REGISTRY, ["budget"]),
        ]
    )
    pairs = zip(cycle(optimizers), cycle(schedulers))
    return [next(pairs) for _ in range(max(len(optimizers), len(schedulers)))]


@pytest.mark.slow
@pytest.mark.parametrize(("optimizer", "scheduler"), stock_pairs())
def test_every_optimizer_and_scheduler_saves_what_opens_and_resumes(
    tmp_path, family, optimizer, scheduler
):
    flags = ["--optimizer", optimizer, "--lr-scheduler", scheduler, *NEEDED.get(scheduler, [])]
    trainer, batch = family.trainer(tmp_path, *flags)
    path, place = tmp_path / "checkpoint_last.pt", {"epoch": 1, "iterations_in_epoch": 1}
    trainer.train_step([batch])
    trainer.consolidate_optimizer()
    trainer.save_checkpoint(str(path), {"train_iterator": place})
    trainer.train_step([batch])
    expected = {name: each.clone() for name, each in trainer.get_model().state_dict().items()}

    saved = load(tmp_path)["model"]
    assert not all(saved[name].equal(weight) for name, weight in expected.items())
    assert len(Summarizer.load(path).summarize(["Sales grew."], max_len=2)) == 1
    trainer.load_checkpoint(str(path))
    trainer.train_step([batch])
    torch.testing.assert_close(trainer.get_model().state_dict(), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--optimizer lamb", "install apex"),
        ("--optimizer cpu_adam", "--optimizer cpu_adam"),
        ("--optimizer composite", "--optimizer composite"),
        ("--lr-scheduler pass_through", "optimizers with their own schedulers"),
        ("--lr-scheduler inverse_sqrt --lr 0.1,0.2", "Cannot use a fixed learning rate"),
        ("--memory-efficient-bf16", "use --bf16, or --optimizer adam"),
    ],
)
def test_what_cannot_start_is_refused(tmp_path, flags, message):
    with pytest.raises(InputError, match=message) as refusal:
        MIXLINGUAL.trainer(tmp_path, *flags.split())
    assert "\n" not in str(refusal.value)


def test_a_checkpoint_that_holds_its_flags_as_a_namespace_is_used_by_fairseq(tmp_path):
    """So the first release saved SGD and its kind."""
    flags = ["--optimizer", "sgd", "--momentum", 0.9]
    MIXLINGUAL.train(tmp_path, *flags)
    state, last = load(tmp_path), tmp_path / "checkpoint_last.pt"
    state["cfg"]["optimizer"] = Namespace(**state["cfg"]["optimizer"])
    torch.save(state, last)

    assert MIXLINGUAL.generate(path=last).printed()
    assert "the state of --optimizer sgd" in MIXLINGUAL.train(tmp_path, check=False).error
    MIXLINGUAL.train(tmp_path, *flags, "--max-update", 3)
    assert updates(tmp_path) == 3


def test_amp_takes_the_step_of_float32_and_skips_one_that_overflows(tmp_path, family):
    def step(*flags):
        trainer, batch = family.trainer(tmp_path, "--lr", 1, *flags)  # RAdam begins as SGD
        before = torch.nn.utils.parameters_to_vector(trainer.get_model().parameters())
        trainer.train_step([batch])
        return torch.nn.utils.parameters_to_vector(trainer.get_model().parameters()) - before

    full, mixed = step(), step("--amp", "--amp-init-scale", 8)
    assert 0 < (mixed - full).norm() < 0.05 * full.norm()
    assert not step("--amp", "--amp-init-scale", 2**40, "--weight-decay", 0.5).any()


@pytest.mark.slow
def test_muon_takes_every_matrix_of_t5_and_resumes_a_run_that_took_fewer():
    transformers = import_transformers()
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 12, "num_layers": 1, "num_heads": 2, "vocab_size": 20}
    model = transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes))
    names = {weight: name.split(".")[-2] for name, weight in model.named_parameters()}
    mark_matrices(model)
    muon = Muon(names, lr=0.1, weight_decay=0.0)
    others, matrices = (group["params"] for group in muon.param_groups)
    assert {names[each] for each in matrices} == {"q", "k", "v", "o", "wi", "wo"}
    assert {names[w] for w in others if w.dim() == 2} == {"shared", "relative_attention_bias"}

    fewer = [w for w, after in pairwise(names) if w.dim() == 2 and after.shape == w.shape[:1]]
    for matrix in set(matrices) - set(fewer):  # an earlier release took a layer norm for a bias
        del matrix.param_group
    muon.load_state_dict(Muon(names, lr=0.1, weight_decay=0.0).state_dict())
    for weight in names:
        weight.grad = torch.ones_like(weight)
    muon.step()
    assert {each for each in names if "momentum" in muon.state[each]} == set(fewer)
    assert 0 < len(fewer) < len(matrices)
