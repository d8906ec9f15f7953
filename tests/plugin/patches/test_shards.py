import subprocess

import pytest
from commands import USER_DIR, generate

from fairseq_mixlingual import Summarizer


@pytest.mark.slow
def test_shards_merge_to_the_lines_of_one_process(tmp_path, corpus, data_bin, finetuned):
    output = tmp_path / "my run" / "test.txt"
    script = [USER_DIR.parent / "shell/generate_sharded.sh", "2", data_bin, finetuned, "en", "zh"]
    subprocess.run([*script, output, "--batch-size", "3", "--num-workers", "0"], check=True)

    articles = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    assert output.read_text().splitlines() == Summarizer.load(finetuned).summarize(
        articles, raw=True
    )
    log = output.with_name("test.txt.log").read_text()
    assert log.count("\nD-") == len(articles) and "\nGenerate " not in log
    assert len(list(output.parent.iterdir())) == 2


def test_a_shard_may_be_empty_but_must_exist(data_bin, finetuned):
    flags = ["--batch-size", 64, "--num-shards", 2, "--shard-id"]
    assert generate(data_bin, finetuned, *flags, 1).printed() == []
    assert "--shard-id 2" in generate(data_bin, finetuned, *flags, 2, check=False).error
