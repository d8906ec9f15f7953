import pytest
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer

from fairseq_mixlingual.vocabulary.detokenize import detokenize


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Wait, what? Yes: it works (mostly); see [1].",
        "It's the models' fault, and we don't know O'Neill’s view.",
        "State-of-the-art and/or so-so",
        "In 2019. 5 were left at 10:30, with $1,250.75 or 3.5% of 2, 4 and 6.",
        "The U.S. team, e.g. Smith. A. That's it.",
        'He said "stop, it\'s late" and "go".',
        "They call it 'green shoots', not 'luck'.",
        "She said: “the ‘best’ one”.",
        '"An opening quote',
        'and its end."',
        "Use C++ at https://www.example.org/a_b or me@example.com",
        "l'eau qu'il boit",
        "基于BERT的摘要：“很好”，共3.5万字（约10页）。",
        "한국어 문장 입니다.",
    ],
)
def test_natural_text_gets_its_spacing_back(text):
    spaced = BertNormalizer(lowercase=False, strip_accents=False).normalize_str(text)
    assert detokenize([word for word, _ in BertPreTokenizer().pre_tokenize_str(spaced)]) == text
