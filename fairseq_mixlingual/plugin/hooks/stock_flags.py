"""fairseq's own flags that would crash hours later, or do nothing, are refused before any work."""

import ast
import importlib.util
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

from fairseq_mixlingual.checkpoints.checkpoint import read_state
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.gpu import warn_of_unusable_gpu

Flags = Mapping[str, Any]

WHOLE_MODEL = "each device holds the whole model"
# For each flag: the values that are allowed, and why no other is.
UNSUPPORTED: dict[str, tuple[tuple[Any, ...], str]] = {
    "tpu": ((False,), "the models run on CPUs and GPUs"),
    "model_parallel_size": ((1,), WHOLE_MODEL),
    "pipeline_model_parallel": ((False,), WHOLE_MODEL),
    "cpu_offload": ((False,), WHOLE_MODEL),
    "use_sharded_state": ((False,), "a checkpoint is one file"),
    "checkpoint_shard_count": ((1,), "a checkpoint is one file"),
    "quantization_config_path": ((), "`mixlingual export --precision int8` quantizes"),
    "use_plasma_view": ((False,), "the data is mapped from its files already"),
    "dataset_impl": (("mmap",), "a data-bin has one format"),
    "required_seq_len_multiple": ((1,), "a batch is as wide as its longest row"),
    "replace_unk": ((), "the models have no alignments"),
    **dict.fromkeys(("bpe", "tokenizer"), ((), "this task reads and prints plain text")),
}
NOT_IN_TRAINING = {
    "num_shards": ((1,), "it divides a generation; shell/torchrun.sh divides training"),
    "shard_id": ((0,), "it divides a generation; shell/torchrun.sh divides training"),
}
ONLY_IN_TRAINING = {
    "amp": ((False,), "outside training, use --fp16 or --bf16"),
    "profile": ((False,), "only training is profiled"),
    "azureml_logging": ((False,), "only training logs there"),
    **dict.fromkeys(
        ("log_file", "tensorboard_logdir", "wandb_project", "aim_repo"),
        (("",), "only training logs there"),
    ),
}
LEAST = {
    **dict.fromkeys(("batch_size", "batch_size_valid", "max_tokens", "max_tokens_valid"), 1),
    **dict.fromkeys(("log_interval", "save_interval", "validate_interval", "update_freq"), 1),
    **dict.fromkeys(("required_batch_size_multiple", "distributed_world_size"), 1),
    **dict.fromkeys(("fp16_init_scale", "fp16_scale_window"), 1),
    **dict.fromkeys(("amp_init_scale", "amp_scale_window"), 1),
    **dict.fromkeys(("num_workers", "data_buffer_size", "max_valid_steps", "lr", "clip_norm"), 0),
    **dict.fromkeys(("max_update", "max_epoch", "stop_time_hours", "ema_decay"), 0),
    **dict.fromkeys(("seed", "fixed_validation_seed", "amp_batch_retries"), 0),
}
MOST = {"seed": 2**32 - 1, "ema_decay": 1}
PACKAGES = {"aim_repo": "aim", "wandb_project": "wandb", "azureml_logging": "azureml"}
NO_BATCH_SIZE = "the size of a batch is missing; give --max-tokens or --batch-size"
RESETS = ("reset_optimizer", "reset_lr_scheduler", "reset_meters", "reset_dataloader")


def check(flags: Flags, training: bool) -> None:
    """A command has only some of the flags."""
    for problem in _problems(flags, training):
        raise InputError(problem)
    if not flags["cpu"]:
        warn_of_unusable_gpu()


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _problems(flags: Flags, training: bool) -> Iterator[str]:
    refused = UNSUPPORTED | (NOT_IN_TRAINING if training else ONLY_IN_TRAINING)
    for name, (allowed, reason) in refused.items():
        if flags.get(name) not in (None, *allowed):
            yield f"{option(name)} is not supported here ({reason}); leave it out"
    for name, least in LEAST.items():
        given = flags.get(name)
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            if isinstance(value, str) and not value.isdigit():  # fairseq leaves a few as text
                yield f"{option(name)} must be a whole number from {least} up, not {value}"
            elif not float(value) >= least:
                yield f"{option(name)} must be at least {least}, not {value}"
            elif name in MOST and value > MOST[name]:
                yield f"{option(name)} must be at most {MOST[name]}, not {value}"
    for name in ("optimizer_overrides", "model_overrides"):
        if not _is_dictionary(flags.get(name, "{}")):
            yield f"{option(name)} must be a Python dictionary, such as \"{{'dropout': 0}}\""
    if len(halves := _halves(flags)) > 1:
        yield f"{' and '.join(halves)} exclude each other; choose one"
    if training:
        yield from _training_problems(flags)
        yield from _device_problems(flags)
        yield from _checkpoint_problems(flags)
    elif "path" in flags:
        yield from _evaluation_problems(flags)


def _evaluation_problems(flags: Flags) -> Iterator[str]:
    """The commands assert these."""
    if flags["path"] is None:
        yield "--path is missing; name a checkpoint"
    if "beam" not in flags and not (flags["max_tokens"] or flags["batch_size"]):  # to validate
        yield NO_BATCH_SIZE
    if flags.get("sampling") and flags["nbest"] != flags["beam"]:
        yield "--sampling prints every sample; give their number as both --beam and --nbest"
    if "buffer_size" in flags and (flags["batch_size"] or 1) > max(flags["buffer_size"], 1):
        yield f"--batch-size {flags['batch_size']} needs a --buffer-size at least as large"


def _training_problems(flags: Flags) -> Iterator[str]:
    if not flags["optimizer"]:
        yield "--optimizer is missing; give one, such as radam"
    if not (flags["max_tokens"] or flags["batch_size"]):
        yield NO_BATCH_SIZE
    if flags["combine_valid_subsets"] and flags["valid_subset"] != "valid":
        yield "--combine-valid-subsets reads only the split named valid; leave it out"
    for name, package in PACKAGES.items():
        if flags[name] and not importlib.util.find_spec(package):
            yield f"{option(name)} needs the {package} package; install it, or leave the flag out"
    for name in ("save_dir", "tensorboard_logdir"):
        path = Path(flags[name] or ".").absolute()
        nearest = next(each for each in (path, *path.parents) if each.exists())
        if flags[name] and not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield f"{option(name)} {flags[name]}: {nearest} is not a folder that you can write to"


def _device_problems(flags: Flags) -> Iterator[str]:
    if flags["cpu"] or not torch.cuda.is_available():
        if "--fp16" in _halves(flags):
            yield "--fp16 trains only on a GPU; use --bf16, or leave it out"
        if flags["profile"]:
            yield "--profile needs a GPU; leave it out"
        if flags["ddp_backend"] == "slowmo":
            yield "--ddp-backend slowmo needs GPUs; leave it out"
    if flags["ddp_backend"] == "fully_sharded":
        yield f"--ddp-backend fully_sharded is not supported here ({WHOLE_MODEL}); leave it out"
    if flags["zero_sharding"] == "os" and flags["optimizer"] == "muon":
        yield "--optimizer muon cannot be sharded; leave out --zero-sharding"
    if flags["use_bmuf"] and (flags["amp"] or flags["stop_time_hours"]):
        yield "--use-bmuf works with neither --amp nor --stop-time-hours; leave one of them out"


def _checkpoint_problems(flags: Flags) -> Iterator[str]:
    overriding = [option(name) for name in RESETS if flags[name]]
    if flags["restore_file"] != "checkpoint_last.pt":
        overriding.insert(0, "--restore-file")
    if overriding and flags["finetune_from_model"]:
        yield f"--finetune-from-model starts a new run by itself; leave out {overriding[0]}"
    if flags["keep_best_checkpoints"] > 0 and "_" in flags["checkpoint_suffix"]:
        yield "--keep-best-checkpoints cannot read a --checkpoint-suffix with _ in it; use a dash"
    if (seed := flags["ema_seed_model"]) and "ema" not in read_state(Path(seed))["extra_state"]:
        yield f"--ema-seed-model {seed} has no average; name a checkpoint of a --store-ema run"


def _halves(flags: Flags) -> list[str]:
    return [
        option(name)
        for name in ("fp16", "bf16", "amp")
        if flags.get(name) or flags.get(f"memory_efficient_{name}")
    ]


def _is_dictionary(text: str) -> bool:
    try:
        return isinstance(ast.literal_eval(text), dict)
    except (SyntaxError, ValueError):
        return False
