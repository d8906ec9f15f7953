"""Every flag of fairseq-train, and of fairseq-generate but for the search, is in a list here."""

import shlex
from argparse import Namespace
from dataclasses import fields

import pytest
from commands import USER_DIR
from fairseq import options, utils
from fairseq.dataclass.configs import GenerationConfig
from jobs import load, updates
from stored_models import MIXLINGUAL

REFUSED = """
--tpu | --model-parallel-size 2 | --pipeline-model-parallel | --cpu-offload | --use-sharded-state
--checkpoint-shard-count 2 | --quantization-config-path q.yaml | --use-plasma-view | --profile
--dataset-impl raw | --required-seq-len-multiple 8 | --bpe bytes | --tokenizer space
--num-shards 2 | --shard-id 1 | --fp16 | --memory-efficient-fp16 | --bf16 --amp | --fp16 --bf16
--ddp-backend fully_sharded | --ddp-backend slowmo | --zero-sharding os --optimizer muon
--aim-repo a | --wandb-project w | --azureml-logging | --combine-valid-subsets --valid-subset test
--restore-file a.pt | --reset-optimizer | --optimizer-overrides lr=1 | --use-bmuf --amp
--log-interval 0 | --save-interval 0 | --validate-interval 0 | --update-freq 2,0 | --lr -1
--batch-size 0 | --max-tokens-valid x | --num-workers -1 | --seed 4294967296 | --ema-decay 2
--save-dir /dev/null/run | --tensorboard-logdir /dev/null | --share-all-embeddings
--keep-best-checkpoints 2 --checkpoint-suffix _a
"""
# Each of these is one run.
RUN = """--no-progress-bar --log-format json --seed 3 --cpu --empty-cache-freq 1 --scoring bleu
--num-workers 1 --data-buffer-size 4 --skip-invalid-size-inputs-valid-test --max-tokens 600
--batch-size 7 --required-batch-size-multiple 4 --train-subset train --valid-subset valid,train
--ignore-unused-valid-subsets --validate-interval 2 --validate-interval-updates 2
--validate-after-updates 2 --fixed-validation-seed 1 --max-tokens-valid 999 --batch-size-valid 8
--max-valid-steps 0 --curriculum 1 --grouped-shuffling --update-epoch-batch-itr 1
--update-ordered-indices-seed --max-epoch 3 --max-update 99 --stop-time-hours 1 --clip-norm 1
--update-freq 2,1 --lr 0.01 --stop-min-lr 1e-9 --skip-remainder-batch --epoch-size 16
--save-interval 1 --save-interval-updates 1 --keep-interval-updates 1 --keep-last-epochs 1
--keep-interval-updates-pattern 5 --keep-best-checkpoints 1 --best-checkpoint-metric cls_loss
--patience 50 --checkpoint-suffix=-a --write-checkpoints-asynchronously --store-ema --ema-decay 0.5
--ema-start-update 1 --ema-update-freq 1 --ema-fp32 --load-checkpoint-on-all-dp-ranks"""
LEAN_RUN = """--optimizer adam --lr-scheduler fixed --memory-efficient-bf16 --use-bmuf
--on-cpu-convert-precision --sentence-avg --no-epoch-checkpoints --no-save-optimizer-state
--combine-val --maximize-best-checkpoint-metric --reset-meters --reset-lr-scheduler
--reset-dataloader --reset-optimizer"""
GENERATION = """--post-process --model-overrides "{'dropout': 0}" --no-progress-bar --seed 3
--max-tokens 200 --required-batch-size-multiple 2 --skip-invalid-size-inputs-valid-test
--dataset-impl mmap --num-workers 2 --data-buffer-size 1 --scoring chrf --log-format none"""
# Other tests use these.
ELSEWHERE = """--help --user-dir --task --arch --criterion --finetune-from-model --continue-once
--disable-validation --no-save --no-last-checkpoints --log-file --ema-seed-model --path --quiet
--gen-subset --results-path --amp-init-scale --amp-scale-window --amp-batch-retries
--distributed-world-size --distributed-rank --find-unused-parameters --heartbeat-timeout"""
# fairseq alone reads these: on GPUs, between ranks, under Hydra, or beside a flag that is refused.
NOT_RUN = """--fp16-no-flatten-grads --fp16-init-scale --fp16-scale-window --fp16-scale-tolerance
--min-loss-scale --threshold-loss-scale --debug-param-names --device-id --nprocs-per-node
--distributed-num-procs --distributed-backend --distributed-init-method --distributed-port
--distributed-no-spawn --ddp-comm-hook --bucket-cap-mb --fix-batches-to-gpus --fast-stat-sync
--gradient-as-bucket-view --broadcast-buffers --all-gather-list-size --reset-logging
--suppress-crashes --plasma-path --aim-run-hash --slowmo-momentum --slowmo-base-algorithm
--localsgd-frequency --pipeline-balance --pipeline-devices --pipeline-chunks --pipeline-checkpoint
--pipeline-encoder-balance --pipeline-encoder-devices --pipeline-decoder-balance
--pipeline-decoder-devices --no-reshard-after-forward --fp32-reduce-scatter
--not-fsdp-flatten-parameters"""


def test_every_flag_is_accounted_for():
    listed = set(" ".join([REFUSED, RUN, LEAN_RUN, GENERATION, ELSEWHERE, NOT_RUN]).split())
    search = {each.name for each in fields(GenerationConfig)}
    actions = options.get_training_parser()._actions + options.get_generation_parser()._actions
    flags = [each.option_strings for each in actions if each.dest not in search]
    assert len(flags) > 250 and [names for names in flags if not listed & set(names)] == []


@pytest.mark.parametrize("flags", REFUSED.strip().replace("\n", " | ").split(" | "))
def test_a_flag_that_cannot_work_is_refused_in_one_line(tmp_path, capsys, flags):
    with pytest.raises(SystemExit) as ended:
        MIXLINGUAL.parse(tmp_path, *flags.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert ended.value.code and line.startswith("error: ")
    assert flags.split()[0].replace("memory-efficient-", "") in line


def test_the_flags_of_a_long_run_work_together(tmp_path, family):
    flags = [*RUN.split(), "--log-file", tmp_path / "log"]
    run = family.train(tmp_path, *flags)

    sizes = [line["bsz"] for line in run.logged("train_inner")]
    assert sizes == [8] + [4] * 6  # of four batches an epoch, the last is skipped
    assert (tmp_path / "log").read_text().count('"update"') == len(sizes)
    assert {"checkpoint3-a.pt", "checkpoint_best-a.pt"} < {each.name for each in tmp_path.iterdir()}
    last = tmp_path / "checkpoint_last-a.pt"
    assert load(tmp_path, "last-a")["extra_state"]["ema"]
    family.train(tmp_path, *flags, "--max-epoch", 4, "--ema-seed-model", last)
    assert load(tmp_path, "last-a")["optimizer_history"][-1]["num_updates"] == 10


def test_the_flags_of_a_lean_run_and_of_generation_work_together(tmp_path, family):
    family.train(tmp_path, *LEAN_RUN.split(), start="--continue-once")
    assert updates(tmp_path) == 2 and "last_optimizer_state" not in load(tmp_path)

    flags = [*shlex.split(GENERATION), "--results-path", tmp_path]
    family.generate(*flags, path=tmp_path / "checkpoint_last.pt")
    printed = (tmp_path / "generate-valid.txt").read_text()
    assert "\nD-0\t" in printed and "chrF" in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--best-checkpoint-metric bleu", "unknown metric 'bleu'; choose from loss"),
        ("--skip-remainder-batch --batch-size 99", "leaves nothing of an epoch"),
        ("--log-file /dev/null/log", "/dev/null/log: Not a directory"),
    ],
)
def test_training_is_refused_before_an_update(tmp_path, flags, message):
    run = MIXLINGUAL.train(tmp_path, *flags.split(), check=False)
    assert message in run.error and not run.logged("train_inner")


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("generation", "", "--path is missing"),
        ("generation", "--path a --amp", "use --fp16 or --bf16"),
        ("generation", "--path a --model-overrides dropout=0", "must be a Python dictionary"),
        ("generation", "--path a --sampling", "both --beam and --nbest"),
        ("generation", "--path a --replace-unk", "--replace-unk is not supported"),
        ("interactive_generation", "--path a --batch-size 2", "needs a --buffer-size"),
        ("validation", "--path a", "give --max-tokens or --batch-size"),
    ],
)
def test_the_other_commands_refuse_in_one_line(capsys, command, flags, message):
    utils.import_user_module(Namespace(user_dir=str(USER_DIR)))
    parser = getattr(options, f"get_{command}_parser")()
    with pytest.raises(SystemExit, match="1"):
        options.parse_args_and_arch(parser, ["data", "--task", "unilm", *flags.split()])
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_results_that_cannot_be_written_get_one_line():
    run = MIXLINGUAL.generate("--results-path", "/dev/null/out", check=False)
    assert "/dev/null/out: Not a directory" in run.error
