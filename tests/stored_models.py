"""The three kinds of model at their smallest, from the stored files, to try flags on."""

import os
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import pytest
from commands import USER_DIR, fairseq

STORED = Path(__file__).parent / "stored"
every_family = pytest.mark.skipif(
    "MIXLINGUAL_EVERY_FAMILY" not in os.environ, reason="MIXLINGUAL_EVERY_FAMILY runs it"
)


@dataclass
class Family:
    task: str
    checkpoint: Path

    @property
    def data_bin(self):
        return self.checkpoint.parent / "data-bin"

    def flags(self, save_dir, *more, start="--finetune-from-model"):
        """Two updates from the checkpoint. `more` adds to these flags, or replaces them."""
        flags = f"""--task {self.task} --criterion {self.task}_loss --objectives cls --cpu
            --max-source-positions 50 --max-target-positions 30 --dropout 0 --optimizer radam
            --lr 1e-2 --batch-size 4 --epoch-size 12 --batch-size-valid 32 --max-update 2
            --num-workers 0 --log-format json --log-interval 1"""
        paths = [self.data_bin, "--save-dir", save_dir, start, self.checkpoint]
        return [*map(str, paths), *flags.split(), *map(str, more)]

    def train(self, save_dir, *more, check=True, **start):
        return fairseq("train", *self.flags(save_dir, *more, **start), check=check)

    def generate(self, *more, path=None, check=True):
        flags = ["--task", self.task, "--path", path or self.checkpoint, "--gen-subset", "valid"]
        flags += ["--beam", 1, "--max-len-b", 3]
        return fairseq("generate", self.data_bin, *flags, *more, check=check)

    def parse(self, save_dir, *more):
        """In this process, which is far quicker than a command."""
        from fairseq import options, utils

        utils.import_user_module(Namespace(user_dir=str(USER_DIR)))
        parser = options.get_training_parser()
        return options.parse_args_and_arch(parser, self.flags(save_dir, *more))

    def trainer(self, save_dir, *more):
        """With the checkpoint's weights, and the first batch."""
        from fairseq import tasks
        from fairseq.dataclass.utils import convert_namespace_to_omegaconf
        from fairseq.trainer import Trainer

        cfg = convert_namespace_to_omegaconf(self.parse(save_dir, *more))
        task = tasks.setup_task(cfg.task)
        model, criterion = task.build_model(cfg.model), task.build_criterion(cfg.criterion)
        trainer = Trainer(cfg, task, model, criterion)
        trainer.load_checkpoint(str(self.checkpoint), True, True, reset_meters=True)
        return trainer, trainer.get_train_iterator(epoch=1).first_batch


MIXLINGUAL = Family("mixlingual", STORED / "format1/mixlingual.pt")
UNILM = Family("unilm", STORED / "format1/unilm.pt")
PUBLIC = Family("mixlingual", STORED / "format2/pretrained.pt")


@pytest.fixture(
    params=[
        pytest.param(MIXLINGUAL, id="mixlingual"),
        pytest.param(UNILM, id="unilm", marks=every_family),
        pytest.param(PUBLIC, id="public", marks=every_family),
    ]
)
def family(request):
    return request.param
