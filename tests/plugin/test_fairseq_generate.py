import json
import re
import shutil
import subprocess

import pytest
import torch
from commands import USER_DIR, fairseq, generate, mixlingual, train

from fairseq_mixlingual import Summarizer

SHELL = USER_DIR.parent / "shell"


@pytest.mark.slow
def test_the_scripts_write_summaries_in_order_and_score_them_as_generate_does(
    corpus, data_bin, finetuned, tmp_path
):
    output, test = tmp_path / "a b" / "out.txt", corpus / "synthetic.en-zh.test"
    flags = ["--nbest", "2", "--post-process", "sentencepiece", "--max-tokens", "60"]
    subprocess.run(
        [SHELL / "generate.sh", data_bin, finetuned, "en", "zh", output, *flags], check=True
    )
    scored = [SHELL / "evaluate.sh", f"{test}.target", output, "zh", "--json"]
    scores = json.loads(subprocess.run(scored, check=True, capture_output=True).stdout)

    articles = test.with_suffix(".test.source").read_text().splitlines()
    assert output.read_text().splitlines() == Summarizer.load(finetuned).summarize(
        articles, raw=True
    )
    assert f"rouge1 = {scores['rouge1']['f']:.2f}" in output.with_suffix(".txt.log").read_text()


def test_long_sources_are_truncated_and_counted_but_references_stay_whole(
    corpus, data_bin, finetuned
):
    limits = ["--max-source-positions", 8, "--max-target-positions", 4]
    result = generate(data_bin, finetuned, *limits, "--skip-invalid-size-inputs-valid-test")

    assert len(result.printed()) == 20
    assert "20 of 20 sources are truncated to their first 7 tokens" in result.out
    assert result.printed("T") == (corpus / "synthetic.en-zh.test.target").read_text().splitlines()
    assert "tok:zh" in result.out  # BLEU counts characters, not pieces


def test_interactive_reads_a_bom_a_lone_cr_and_an_empty_line(data_bin, finetuned):
    article = "Redleaf opened 25 new stores in Oslo on Monday."
    typed = f"\ufeff{article}\r\n\n{article.replace(' ', chr(13))}"
    flags = [data_bin, "--task", "mixlingual", "--path", finetuned]

    (summary,) = Summarizer.load(finetuned).summarize([article], raw=True)
    assert fairseq("interactive", *flags, stdin=typed).printed() == [summary, "", summary]


def test_generate_samples_as_summarize_does(corpus, data_bin, finetuned):
    flags = ["--sampling", "--sampling-topk", 5, "--nbest", 2, "--temperature", 3, "--seed", 7]
    printed = generate(data_bin, finetuned, *flags, "--beam", 2, "--batch-size", 3).printed()
    articles = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    options = {"sampling": True, "top_k": 5, "nbest": 2, "temperature": 3, "seed": 7}
    found = Summarizer.load(finetuned).candidates(articles, **options, raw=True)
    assert printed == [text for each in found for text, _ in each] and len(set(printed)) > 30


def test_generate_takes_prefixes_and_constraints(data_bin, finetuned, tmp_path):
    (tmp_path / "terms").write_text("首尔\t开罗\n\n" * 10)
    flags = ["--prefix-size", 2, "--constraints", "--constraints-file", tmp_path / "terms"]
    result = generate(data_bin, finetuned, *flags)
    printed, references = result.printed(), result.printed("T")
    assert all(re.search("首尔.*开罗", text) for text in printed[::2])
    assert not any(re.search("首尔.*开罗", text) for text in printed[1::2])
    assert [text[0] for text in printed] == [text[0] for text in references]


def test_interactive_takes_constraints_after_tabs(data_bin, finetuned):
    article = "Redleaf opened 25 new stores in Oslo on Monday."
    flags = [data_bin, "--task", "mixlingual", "--path", finetuned, "--constraints", "unordered"]
    result = fairseq("interactive", *flags, stdin=f"{article}\t首尔\t83\n{article}\n")
    steered, free = result.printed()
    assert "首尔" in steered and "83" in steered and result.printed("C") == ["首尔", "83"]
    assert [free] == Summarizer.load(finetuned).summarize([article], beam=5, raw=True)


def test_validate_gives_the_loss_that_training_logged(data_bin, finetuned):
    result = fairseq("validate", data_bin, "--task", "mixlingual", "--path", finetuned,
                     "--batch-size", 3, "--log-format", "json")  # fmt: skip
    logged = torch.load(finetuned)["extra_state"]["val_loss"]
    assert result.logged("valid")[-1]["valid_loss"] == pytest.approx(logged, abs=0.002)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--diverse-beam-strength", 2], "--diverse-beam-strength is not supported"),
        (["--constraints"], "with --constraints-file"),
        (["-t", "fr"], "unknown language 'fr'"),
        (["--objectives", "mlm"], "mlm is for training only"),
        (["--path", "missing.pt"], "missing.pt is not a file"),
    ],
)
def test_a_mistake_gets_one_line(data_bin, finetuned, flags, message):
    assert message in generate(data_bin, finetuned, *flags, check=False).error


def test_another_vocabulary_of_the_same_size_is_refused(corpus, finetuned, tmp_path):
    shutil.copytree(corpus, tmp_path / "text")
    manifest = tmp_path / "text/corpora.yaml"
    manifest.write_text(manifest.read_text().replace("languages: [en, zh]", "languages: [zh, en]"))
    mixlingual("prepare", manifest, tmp_path / "other", "--workers", 1)
    flags = ["--task", "mixlingual", "--path", finetuned, "--batch-size", 8]
    tuning = ["--objectives", "cls", "--finetune-from-model", finetuned]

    for result in [
        fairseq("generate", tmp_path / "other", *flags, check=False),
        fairseq("validate", tmp_path / "other", *flags, check=False),
        train(tmp_path / "other", tmp_path / "run", *tuning, check=False),
    ]:
        assert "use the data-bin that it was trained on" in result.error
