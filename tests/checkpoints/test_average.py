import pytest
import torch
from commands import fairseq, generate, mixlingual, train

from fairseq_mixlingual import Summarizer


def changed(checkpoint, path, change):
    state = torch.load(checkpoint)
    change(state)
    torch.save(state, path)
    return path


def scaled_by(factor):
    return lambda state: state.update(model={k: v * factor for k, v in state["model"].items()})


def test_the_mean_opens_wherever_a_checkpoint_does(tmp_path, corpus, data_bin, finetuned):
    parts = [changed(finetuned, tmp_path / f"{x}.pt", scaled_by(x)) for x in (0.25, 0.5, 2.25)]
    mean = tmp_path / "new" / "mean.pt"
    assert "twice" not in mixlingual("average", *parts, "--output", mean).err
    torch.testing.assert_close(torch.load(mean)["model"], torch.load(finetuned)["model"])
    assert mean.stat().st_size < finetuned.stat().st_size / 2

    articles = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    expected = Summarizer.load(finetuned).summarize(articles, beam=5, raw=True)
    assert generate(data_bin, mean).printed() == expected
    fairseq("validate", data_bin, "--task", "mixlingual", "--path", mean, "--batch-size", 64)
    mixlingual("export", mean, tmp_path / "export")
    assert Summarizer.load(tmp_path / "export").summarize(articles, beam=5, raw=True) == expected
    flags = ["--objectives", "cls", "-s", "en", "-t", "zh", "--disable-validation"]
    tuned = train(data_bin, tmp_path / "run", *flags, "--finetune-from-model", mean)
    assert tuned.logged("train")[0]["train_loss"] < 2


def test_a_copy_is_pointed_out(tmp_path, finetuned):
    result = mixlingual("average", finetuned, finetuned, "--output", tmp_path / "mean.pt")
    assert "counts twice" in result.err


@pytest.mark.parametrize(
    "fault", ["--task", "objectives", "--encoder-attention-heads", "overwritten"]
)
def test_unlike_checkpoints_are_refused(request, tmp_path, finetuned, fault):
    def two_heads(state):  # the weights have the same sizes
        state["cfg"]["model"]["encoder_attention_heads"] = 2

    other = changed(finetuned, tmp_path / "other.pt", two_heads)
    output = other if fault == "overwritten" else tmp_path / "mean.pt"
    if fixture := {"--task": "unilm", "objectives": "pretrained"}.get(fault):
        other = request.getfixturevalue(fixture)
    error = mixlingual("average", finetuned, other, "--output", output, check=False).error
    assert fault in error and str(other) in error
    assert not (tmp_path / "mean.pt").exists()


def test_another_vocabulary_is_refused(tmp_path, finetuned, grown):
    result = mixlingual("average", finetuned, grown, "--output", tmp_path / "mean.pt", check=False)
    assert "has vocabulary" in result.error
