import json
import shutil

from commands import mixlingual
from public_models import load

from fairseq_mixlingual.importing.description import describe


def test_a_checkpoint_and_its_export_tell_the_same(finetuned, vocabulary, tmp_path):
    mixlingual("export", finetuned, tmp_path / "export")
    ours, exported = describe(str(finetuned)), describe(str(tmp_path / "export"))
    for facts in (ours, exported):
        assert (facts["family"], facts["languages"]) == ("mixlingual", ["en", "zh"])
        assert facts["source_prefixes"] == {"cls en-zh": ""} and facts["symbols"] == len(vocabulary)
    assert (ours["updates"], ours["resumable"], ours["origin"]) == (200, True, None)
    lines = mixlingual("inspect", finetuned).out.splitlines()
    assert ["routes", "cls", "en-zh"] in map(str.split, lines)


def test_a_data_bin_lists_its_corpora_and_what_they_can_teach(data_bin):
    facts = json.loads(mixlingual("inspect", data_bin, "--json").out)
    assert facts["corpora"]["summaries/en-zh/synthetic"]["train"] == 1998  # less 2 near-copies
    assert {"mlm en-en", "mt zh-en", "cls zh-en"} < set(facts["routes"])


def test_a_public_model_has_its_prefixes_size_and_licence(public, tmp_path):
    folder = shutil.copytree(public("t5"), tmp_path / "t5")
    (folder / "README.md").write_text("---\ntags: [a]\nlicense: cc-by-4.0\n---\nlicense: none")
    facts = describe(str(folder))
    assert (facts["family"], facts["licence"], facts["origin"]) == ("t5", "cc-by-4.0", "t5")
    assert facts["parameters"] == load(folder)[1].num_parameters()
    assert facts["source_prefixes"]["mt en-fr"] == "translate English to French: "
