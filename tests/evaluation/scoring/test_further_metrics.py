"""XL-Sum's ROUGE, the wrong language, BERTScore and LaSE."""

import json
import math

import pytest
from commands import mixlingual

from fairseq_mixlingual import InputError, score
from fairseq_mixlingual.evaluation.scoring.xlsum import XLSumTokenizer

GERMAN = ["Der Stadtrat hat für eine neue Brücke gestimmt.", "Die Preise sind wieder gestiegen."]
ENGLISH = ["The council has voted for a new bridge.", "Prices have risen once again."]


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """A tiny BERT with random weights, which spells every word letter by letter."""
    import torch
    from public_models import transformers

    folder, letters = tmp_path_factory.mktemp("bert"), "abcdefghijklmnopqrstuvwxyz.[]"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    transformers.BertTokenizer({p: n for n, p in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(pieces), num_hidden_layers=3, initializer_range=0.5, **sizes
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def states(folder, text, layer):
    from public_models import transformers

    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    model = transformers.AutoModel.from_pretrained(folder)
    return model(**inputs, output_hidden_states=True).hidden_states[layer][0].detach()


@pytest.mark.parametrize(
    ("lang", "text", "tokens"),
    [
        ("fr", "#Person1# n'a payé que 3,50€.", "person/1/n/a/payé/que/3/50/€"),
        ("uk", "Він з'їв 10кг", "він/з/їв/10/кг"),
        ("ko", "서울은 首都다", "서울은/首/都/다"),
        ("zh", "我们喜欢北京，你呢", "我们/喜欢/北京/ /你/呢"),
    ],
)
def test_xlsum_tokens(lang, text, tokens):
    assert XLSumTokenizer(lang)(text) == tokens.split("/")


def test_xlsum_stems_and_takes_the_best_reference():
    references = [["un chien dort", "les chats noirs mangent"]]
    result = score(["Les chat noir"], references, "fr", xlsum=True)
    assert result["xlsum_rouge1"]["p"] == 100 and result["xlsum_rouge1"]["r"] == 75
    assert result["xlsum_rouge2"]["f"] == 80
    assert result["xlsum_rougeL"]["signature"].startswith("refs:2|lang:fr|tok:xlsum|stem:snowball")


def test_the_command_prints_and_tests_the_share_in_the_wrong_language(write):
    outputs = [GERMAN[0], ENGLISH[1], "", "Цены снова выросли"]
    files = [
        "--ref",
        write("ref", *GERMAN * 2),
        "--hyp",
        write("hyp", *outputs),
        "--compare",
        "ref",
    ]
    flags = ["--lang", "de", "--wrong-language"]
    result = json.loads(mixlingual("score", *files, *flags, "--json", "--per-line", "lines").out)
    assert result == score(outputs, GERMAN * 2, "de", compare=GERMAN * 2, wrong_language=True)
    assert (result["wrong_language"]["score"], result["wrong_language"]["references"]) == (50, 0)
    assert result["comparison"]["wrong_language"]["difference"] == 50
    assert result["intervals"]["wrong_language"] == [0, 100] and result["wrong_script"] == 25
    with open("lines") as file:
        column = [float(line.split("\t")[-2]) for line in list(file)[1:]]
    assert column == [0, 100, 0, 100]
    assert "Wrong language: refs:1|lang:de|id:py3langid" in mixlingual("score", *files, *flags).out


def test_bertscore_matches_each_token_with_the_nearest(bert):
    from torch.nn.functional import cosine_similarity

    found, wanted = (states(bert, text, 2) for text in ENGLISH)
    cosines = 100 * cosine_similarity(found[:, None], wanted[None], dim=-1)
    p, r = cosines[1:-1].amax(1).mean().item(), cosines[:, 1:-1].amax(0).mean().item()
    outputs, references = [ENGLISH[0], "", "Yes"], [ENGLISH[1], "No", ["No", "yes"]]
    result = score(outputs, references, "en", bertscore=bert, bertscore_layer=2)["bertscore"]
    lines = {"p": p, "r": r, "f": 2 * p * r / (p + r)}
    for part, first in lines.items():
        assert result[part] == pytest.approx((first + 0 + 100) / 3, abs=1e-3)
    assert f"model:{bert.name}|layer:2" in result["signature"]


@pytest.mark.slow
def test_lase_needs_no_reference_in_the_outputs_language(bert):
    from torch.nn.functional import cosine_similarity

    output = f"{GERMAN[0]} {GERMAN[1]}"  # 13 words, for a reference of 5
    vectors = (states(bert, text, 3).mean(0) for text in (output, ENGLISH[1]))
    meaning = 100 * cosine_similarity(*vectors, dim=0).item()
    result = score([output], ENGLISH[1:], "de", lase=bert, ref_lang="en", compare=ENGLISH[1:])
    assert "rouge1" not in result and result["lase"]["language"] == 100
    assert result["lase"]["score"] == pytest.approx(meaning * math.exp(1 - 13 / 11), abs=1e-3)
    copied = result["lase"]["score"] - result["comparison"]["lase"]["difference"]
    assert 0 < copied < 10  # the reference itself, which is in the wrong language


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ref_lang": "en"}, "only LaSE"),
        ({"ref_lang": "en", "lase": True, "bleu": True}, "leave out `bleu`"),
        ({"bertscore_layer": 2}, "needs `bertscore`"),
        ({"bertscore": "BERT"}, "give `bertscore_layer`"),
        ({"bertscore": "BERT", "bertscore_layer": 4}, "from 1 to 3"),
        ({"bertscore": "BERT", "bertscore_layer": 1, "device": "abacus"}, "no device 'abacus'"),
    ],
)
def test_a_wrong_choice_is_refused(bert, options, message):
    options = {name: bert if value == "BERT" else value for name, value in options.items()}
    with pytest.raises(InputError, match=message):
        score(GERMAN, GERMAN, "de", **options)
