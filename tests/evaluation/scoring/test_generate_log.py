import json

from commands import fairseq, mixlingual


def test_a_real_log_scores_what_scoring_rouge_printed(corpus, data_bin, pretrained):
    flags = "--task mixlingual --objectives ms -s zh -t zh --beam 2 --nbest 2 --scoring rouge --cpu"
    log = fairseq("generate", data_bin, "--path", pretrained, *flags.split()).out
    references = corpus / "synthetic.zh-zh.test.target"
    command = ("score", "--ref", references, "--hyp", "-", "--lang", "zh", "--json")
    result = json.loads(mixlingual(*command, stdin=log).out)
    assert result["rouge1"]["f"] > 20
    for name in ("rouge1", "rouge2", "rougeL", "rougeLsum"):
        assert f"{name} = {result[name]['f']:.2f}" in log.splitlines()[-1]
