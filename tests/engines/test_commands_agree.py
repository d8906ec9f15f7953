import pytest
from commands import fairseq, generate, mixlingual

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge


@pytest.fixture
def articles(corpus):
    return (corpus / "synthetic.en-zh.test.source").read_text().splitlines()


@pytest.mark.parametrize("task", ["mixlingual", "unilm"])
def test_every_way_to_summarize_gives_the_same_good_text(request, task, corpus, data_bin, articles):
    checkpoint = request.getfixturevalue("unilm" if task == "unilm" else "finetuned")
    search = ["--beam", 3, "--no-repeat-ngram-size", 3, "--lenpen", 0.5]
    text = "\n".join(articles)
    typed = [data_bin, "--task", task, "--path", checkpoint, "--buffer-size", 7, "--batch-size", 7]

    summaries = Summarizer.load(checkpoint).summarize(
        articles, beam=3, no_repeat_ngram_size=3, lenpen=0.5, raw=True
    )
    generated = generate(data_bin, checkpoint, *search, "--batch-size", 8, task=task)

    assert generated.printed() == summaries  # 20 lines: fairseq-fixed would drop the last 4
    assert fairseq("interactive", *typed, *search, stdin=text).printed() == summaries
    assert (
        mixlingual("summarize", "--raw", checkpoint, *search, stdin=text).out.splitlines()
        == summaries
    )
    references = (corpus / "synthetic.en-zh.test.target").read_text().splitlines()
    assert generated.printed("T") == references
    scores = Rouge("zh").score_lines(summaries, [[each] for each in references])
    assert sum(line["rouge1"].f for line in scores) / len(scores) > 80
