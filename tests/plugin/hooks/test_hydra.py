import pytest
from commands import USER_DIR, _run
from jobs import load
from stored_models import MIXLINGUAL, PUBLIC, UNILM, every_family


def hydra_train(folder, family, *more, check=True):
    (folder / "run.yaml").write_text(f"""# @package _global_
common: {{user_dir: {USER_DIR}, cpu: true, log_format: json}}
task: {{_name: {family.task}, data: {family.data_bin}, objectives: cls, max_source_positions: 50,
  max_target_positions: 30}}
dataset: {{batch_size: 4, num_workers: 0, disable_validation: true}}
criterion: {{_name: {family.task}_loss}}
optimization: {{max_update: 1, lr: [0.01]}}
optimizer: {{_name: radam}}
lr_scheduler: {{_name: fixed}}
checkpoint: {{save_dir: {folder}}}
model: {{dropout: 0.25}}
hydra: {{run: {{dir: {folder}}}}}
""")
    argv = ["fairseq-hydra-train", "--config-dir", folder, "--config-name", "run", *more]
    return _run("fairseq_cli.hydra_train:cli_main", argv, "", check)


@pytest.mark.parametrize("family", [MIXLINGUAL, pytest.param(UNILM, marks=every_family)])
def test_the_name_of_the_model_gives_its_sizes(tmp_path, family):
    hydra_train(tmp_path, family, f"+model._name={family.task}_tiny", "+model.encoder_layers=1")
    model = load(tmp_path)["cfg"]["model"]
    assert (model["encoder_embed_dim"], model["encoder_layers"], model["dropout"]) == (64, 1, 0.25)


@pytest.mark.slow
@pytest.mark.parametrize("family", [UNILM, pytest.param(PUBLIC, marks=every_family)])
def test_a_checkpoint_gives_its_own_model(tmp_path, family):
    hydra_train(tmp_path, family, f"checkpoint.finetune_from_model={family.checkpoint}")
    assert load(tmp_path)["cfg"]["model"]["_name"] in ("unilm_tiny", "mixlingual_pretrained")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("setting", "message"),
    [("common.tpu=true", "--tpu is not supported"), ("task.objectives=nmt", "unknown objective")],
)
def test_a_mistake_is_one_line(tmp_path, setting, message):
    flags = "+model._name=mixlingual_tiny", setting
    assert message in hydra_train(tmp_path, MIXLINGUAL, *flags, check=False).error
