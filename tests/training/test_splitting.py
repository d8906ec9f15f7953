"""Which rows of a table `train` holds out."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from projects import Project

from fairseq_mixlingual import InputError
from fairseq_mixlingual.preparation.keys import keys_of
from fairseq_mixlingual.preparation.leakage import union
from fairseq_mixlingual.training import corpora
from fairseq_mixlingual.training.splitting import with_splits


def pairs(count, seed=0):
    return [
        (" ".join(Project.sentences("en", 4, (seed, n))), Project.sentences("zh", 1, (seed, n))[0])
        for n in range(count)
    ]


def write(path, rows):
    path.write_text("".join(json.dumps({"a": a, "b": b}) + "\n" for a, b in rows))
    return path


def split(folder, rows, trained=(), **own):
    table = corpora.from_table(write(folder / "a.jsonl", rows), "ab", ["en", "zh"], None, None)
    given = {name: [write(folder / f"{name}.jsonl", each)] for name, each in own.items()}
    read = corpora.read_corpora(corpora.with_own_splits(table, given, "ab", None))
    manifest = with_splits(read, union([keys_of(trained)[:, 0]] if trained else []))
    return {name: list(corpora.rows_of(each)) for name, each in manifest.entries[0].sources.items()}


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.integers(60, 300))
def test_copies_and_near_copies_stay_in_one_split_and_no_row_is_lost(tmp_path_factory, seed, count):
    rows, rng = pairs(count, seed), np.random.default_rng(seed)
    forms = [" {}!".format, str.upper, "OSLO - {} Read more.".format]
    copied = rng.integers(count, size=count).tolist()
    copies = [(forms[n % 3](rows[each][0]), rows[each][1]) for n, each in enumerate(copied)]
    splits = split(tmp_path_factory.mktemp("split"), [*rows, ("", "空"), *copies]).values()

    stories = [{summary for _, summary in each} for each in splits]
    assert len(splits) == 3 and min(map(len, splits)) >= 10
    assert sum(map(len, stories)) == count
    assert sum(map(len, splits)) == 2 * count


def test_further_rows_and_another_order_move_no_row(tmp_path):
    rows = pairs(2000)
    few, many = split(tmp_path, rows[:700]), split(tmp_path, rows[::-1])
    assert all(len(few[name]) > 20 and set(few[name]) <= set(many[name]) for name in few)


def test_what_the_starting_model_was_trained_on_is_never_held_out(tmp_path, caplog):
    rows = pairs(400)
    found = split(tmp_path, rows, trained=rows[:300])
    assert len(found["test"]) >= 10 and {*found["test"], *found["valid"]} <= set(rows[300:])

    found = split(tmp_path, rows[:300], trained=rows[300:390], test=rows[300:])
    assert found["test"] == rows[390:] and "trained on 90 of the test pairs" in caplog.text
    with pytest.raises(InputError, match=r"trained on nearly all.*--valid and --test"):
        split(tmp_path, rows, trained=rows)
