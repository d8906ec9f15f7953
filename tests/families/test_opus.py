"""OPUS models as the hub has them: three-letter codes, a .bin, and no tokenizer.json."""

import json
import shutil

import pytest
import torch
from commands import mixlingual
from public_models import load

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

CHINESE_CODES = "cjy_Hans cjy_Hant cmn cmn_Hans cmn_Hant gan lzh lzh_Hans nan wuu yue yue_Hans"


def opus(public, folder, source="eng", target="zho", codes=None):
    """The tiny English to Chinese model, with the files of such a folder and no others."""
    given, folder = public("marian-multi" if codes else "marian"), folder / "opus"
    folder.mkdir()
    for name in ("config.json", "generation_config.json", "source.spm", "target.spm", "vocab.json"):
        shutil.copy(given / name, folder)
    torch.save(load(given)[1].state_dict(), folder / "pytorch_model.bin")
    languages = {"target_lang": target, "source_lang": source}
    (folder / "tokenizer_config.json").write_text(json.dumps(languages))
    text = (folder / "vocab.json").read_text()
    for old, new in zip(("zho", "fra"), codes or (), strict=False):
        text = text.replace(f">>{old}<<", f">>{new}<<")
    (folder / "vocab.json").write_text(text)
    return folder


@pytest.mark.parametrize(
    ("source", "codes"), [("eng", None), ("eng", ["cmn", "cmn_Hans"]), ("gmw", None)]
)
def test_targets_are_split_as_transformers_splits_labels(public, corpus, tmp_path, source, codes):
    folder = opus(public, tmp_path, source, codes=codes)
    vocabulary, (tokenizer, _) = open_checkpoint(folder).task.vocabulary, load(folder)
    for side, lang, argument in (("source", "en", "text"), ("target", "zh", "text_target")):
        for line in (corpus / f"synthetic.en-zh.test.{side}").read_text().splitlines():
            theirs = tokenizer(**{argument: line}, add_special_tokens=False)["input_ids"]
            assert vocabulary.encode(line, lang).tolist() == theirs


def test_it_translates_in_its_own_direction_only(public, tmp_path):
    folder = opus(public, tmp_path)
    assert open_checkpoint(folder).task.routes == [Route("mt", "en", "zh")]
    with pytest.raises(InputError, match="cannot translate Chinese into English"):
        Summarizer.load(folder).summarize(["销售额"], "en", source_lang="zh", objective="mt")


@pytest.mark.slow
def test_it_trains_with_the_code_of_simplified_chinese(public, corpus, tmp_path):
    folder, run = opus(public, tmp_path, codes=["cmn", "cmn_Hans"]), tmp_path / "run"
    flags = ["-s", "en", "-t", "zh", "--from", folder, "--", "--max-update", 2]
    assert mixlingual("train", corpus / "corpora.yaml", run, *flags, check=False).status == 3
    vocabulary = open_checkpoint(run / "model.pt").task.vocabulary
    frame = framing_of(vocabulary)(Route("cls", "en", "zh"))
    assert vocabulary.symbols[frame.before[0]] == ">>cmn_Hans<<"


@pytest.mark.parametrize(
    ("asked", "known", "code"),
    [
        ("zh", CHINESE_CODES, "cmn_Hans"),
        ("zh-Hans", CHINESE_CODES, "cmn_Hans"),
        ("zh-TW", CHINESE_CODES, "cmn_Hant"),
        ("pt-BR", "pt pt_br pt_BR pt_PT", "pt_BR"),
        ("pt", "pt pt_br pt_BR pt_PT", "pt"),
    ],
)
def test_a_language_finds_its_one_code(asked, known, code):
    assert match_language(asked, known.split()) == code
