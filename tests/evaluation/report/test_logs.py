import json

from commands import train

from fairseq_mixlingual.evaluation.report.logs import read_log


def record(tag, **values):
    return f"2020-01-01 00:00:00 | INFO | {tag} | {json.dumps(values)}\n"


def read(tmp_path, *parts):
    path = tmp_path / "train.log"
    path.write_bytes(b"".join(p if isinstance(p, bytes) else p.encode() for p in parts))
    return read_log(path).objectives


def test_totals_are_not_objectives(tmp_path):
    log = read(
        tmp_path,
        record("train_inner", loss="9", nll_loss="9", mt_loss="4", loss_scale="8", num_updates="5"),
        record("valid", valid_mt_loss="3", valid_best_loss="1", valid_num_updates="5"),
        record("train", train_mt_loss="7", train_num_updates="6"),
    )
    assert log == {"mt": ({5: 4}, {5: 3})}


def test_last_record_of_a_repeated_update_counts(tmp_path):
    losses = [(10, 5), (20, 4), (10, 6), (15, 3), (20, 2)]
    log = read(tmp_path, *(record("train_inner", mt_loss=x, num_updates=n) for n, x in losses))
    assert list(log["mt"].train.items()) == [(10, 6), (15, 3), (20, 2)]


def test_broken_records_cost_only_themselves(tmp_path):
    log = read(
        tmp_path,
        "a warning\n",
        "中".encode()[:2] + b"\n",
        record("train_inner", mt_loss="9", num_updates="1")[:-12],  # killed, then resumed
        record("train_inner", mt_loss="4", num_updates="2"),
        record("train_inner", ms_loss=None, mt_loss="3", num_updates="3"),
        record("train_inner", mt_loss="nan", num_updates="4"),
        record("train_inner", mt_loss="1"),
    )
    assert log == {"mt": ({2: 4, 3: 3}, {})}


def test_real_run_shorter_than_its_log_interval_has_a_loss(tmp_path, data_bin):
    result = train(data_bin, tmp_path, "--objectives", "mt")
    (trained,), (valid,) = result.logged("train"), result.logged("valid")
    expected = ({2: trained["train_mt_loss"]}, {2: valid["valid_mt_loss"]})
    assert read(tmp_path, result.out) == {"mt": expected}
