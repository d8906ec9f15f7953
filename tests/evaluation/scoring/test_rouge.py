import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.lcs import TokenPositions
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.sentences import rouge_sentences

letters = st.lists(st.sampled_from("abcd"), max_size=80)
texts = st.text("ab cd. 。猫Яé!\n", max_size=40) | st.text(max_size=20)


def test_the_unilm_slides_example():
    score = Rouge("en").score("the cat was found under the bed", ["the cat was under the bed"])
    assert (score["rouge2"].r, score["rouge2"].p) == pytest.approx((100 * 4 / 5, 100 * 4 / 6))


def test_only_whole_summary_lcs_minds_the_order_of_sentences():
    score = Rouge("en").score("Dogs bark. Cats purr.", ["Cats purr. Dogs bark."])
    assert (score["rougeL"].f, score["rougeLsum"].f) == (50, 100)


def test_counts_are_summed_over_references():
    score = Rouge("en").score("a b", ["a b c", "a"])["rouge1"]
    assert (score.p, score.r) == (75, 75)


def test_a_separator_ends_sentences_and_is_not_counted():
    score = Rouge("en", separator="<n>").score("c d<n>a b", ["a b <n> c d"])
    assert (score["rouge1"].f, score["rougeLsum"].f, score["rougeL"].f) == (100, 100, 50)


def test_one_string_is_not_taken_for_a_list_of_references():
    with pytest.raises(TypeError, match="list"):
        Rouge("en").score("a", "a")


@pytest.mark.parametrize(
    ("lang", "text", "tokens"),
    [
        ("en", "The ponies' well-known café", "the poni well known caf"),
        ("zh", "GPT4 涨 了3.5%，好。", "GPT 4 涨 了 3.5 % ， 好"),
        ("zh_TW", "貓，狗", "貓 ， 狗"),
        ("de", "Größe, ÜBER!", "grösse über"),
        ("fr", "l'e\u0301te\u0301", "l été"),
        ("ru", "Ёжик бежит.", "ёжик бежит"),
        ("ja", "東京タワーはAI。", "東 京 タ ワ ー は ai"),
        ("ar", "كَتَبَ الولد؟", "كَتَبَ الولد"),
        ("hi", "बिल्ली सोती है।", "बिल्ली सोती है"),
        ("ko", "고양이가 잔다", "고양이가 잔다"),
        ("th", "กินข้าว", "กิ น ข้ า ว"),
    ],
)
def test_tokens(lang, text, tokens):
    assert Rouge(lang).tokenize(text).tokens == tokens.split()


@pytest.mark.parametrize(
    "marked",
    [
        "he left the u.s. on friday .|she stayed .",
        "Mr. Li paid $3.50 in the U.S. Army.|Why?|Nobody knows.",
        'She said "Go."|He went.',
        "it rained.|we left.",
        "u.s. stocks fall vs. euro",
        "Er kam am 3. Mai.|Sie ging.",
        "Он ушёл.|Она осталась.",
        "猫が寝た。|犬が吠えた。",
    ],
)
def test_sentences_are_found_in_tokenised_and_natural_text(marked):
    assert rouge_sentences(
        marked.replace("|", " "), "de" if "Mai" in marked else "en"
    ) == marked.split("|")


def test_wordnet_joins_irregular_forms_and_prefers_the_adjective(tmp_path):
    lists = {"adj": "best good", "adv": "best well", "noun": "geese goose", "verb": "went go"}
    for name, entry in lists.items():
        (tmp_path / f"{name}.exc").write_text(entry + "\n")
    assert Rouge("en", wordnet=tmp_path).tokenize("Best went").tokens == ["good", "go"]
    with pytest.raises(InputError, match="for English"):
        Rouge("zh", wordnet=tmp_path)
    with pytest.raises(InputError, match=r"has no adv\.exc"):
        Rouge("en", wordnet=tmp_path / "elsewhere")


@given(letters, letters)
def test_lcs_equals_the_textbook_table(first, second):
    row = [0] * (len(second) + 1)
    for a in first:
        above, row = row, [0]
        for j, b in enumerate(second):
            row.append(above[j] + 1 if a == b else max(row[j], above[j + 1]))
    assert TokenPositions([first[:9], first[9:]]).lcs_length(second) == row[-1]


@given(st.sampled_from(["en", "zh", "ru"]), texts, texts)
def test_scores_are_bounded_and_symmetric(lang, first, second):
    rouge = Rouge(lang)
    score, swapped = rouge.score(first, [second]), rouge.score(second, [first])
    assert all(0 <= value <= 100 for metric in score.values() for value in metric)
    assert max(score["rougeL"].f, score["rougeLsum"].f) <= score["rouge1"].f
    assert all(score[name].p == swapped[name].r for name in ("rouge1", "rouge2", "rougeL"))
    perfect = 100 if rouge.tokenize(first).tokens else 0
    assert rouge.score(first, [first])["rougeLsum"].f == perfect


@pytest.mark.parametrize("separator", ["</t>", "<t>", " </t>"])
def test_neither_tag_of_a_pair_is_counted(separator):
    rouge = Rouge("de", separator=separator)
    assert rouge.tokenize("<t> a b </t> <t> c </t>").sentences == [["a", "b"], ["c"]]


def test_sentences_follow_the_language():
    text = "Дом на ул. Мира продан. Все рады."
    assert len(Rouge("rus").tokenize(text).sentences) == 2
