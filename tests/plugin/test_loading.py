import multiprocessing

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from stored_models import MIXLINGUAL

from fairseq_mixlingual.mixture.batches import split_into_batches


def test_the_same_workers_serve_every_epoch_and_every_unfinished_validation(tmp_path):
    def read(workers):
        trainer, _ = MIXLINGUAL.trainer(tmp_path, "--num-workers", workers, "--batch-size-valid", 1)
        trainer.task.load_dataset("valid")
        rows, processes = [], set()
        for epoch in range(1, 5):
            for batch in trainer.get_train_iterator(epoch, load_dataset=False).next_epoch_itr():
                for split in ("valid", "train"):
                    valid = trainer.get_valid_iterator(split).next_epoch_itr(False, False, False)
                    rows.append(next(valid)["target"].tolist())
                rows.append(batch["target"].tolist())
                processes |= set(multiprocessing.active_children())
        return rows, processes

    (expected, others), (rows, processes) = read(0), read(1)
    assert rows == expected and rows[2] != rows[11]
    assert len(processes - others) == 3


@given(st.lists(st.integers(1, 30), min_size=1), st.integers(1, 200), st.integers(1, 8))
def test_batches_keep_every_row_and_the_limit_and_are_multiples(sizes, max_tokens, multiple):
    sizes, order = np.array(sizes), np.arange(len(sizes))
    batches = split_into_batches(order, sizes, max_tokens, None, multiple)
    assert np.concatenate(batches).tolist() == order.tolist()
    assert all(len(each) == 1 or len(each) * sizes[each].max() <= max_tokens for each in batches)
    assert all(len(each) < multiple or len(each) % multiple == 0 for each in batches[:-1])
