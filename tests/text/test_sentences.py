import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_mixlingual.text.sentences import join_sentences, split_sentences


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("en", "Dr. J. R. Lee joined the U.S. Navy.| It paid 3.5 dollars, e.g. Mondays.| Why?"),
        (
            "en",
            'She said "Stop."| "Why?" he asked.| (Nobody knew.)| See Fig. 2 of Li et al. (2019).',
        ),
        ("en", "1. Mix the flour.| It was 1990.| Then it rained"),
        ("en", "A heading|\nIts text."),
        ("de", "Am 3. Mai kam z. B. Anna.| „Warum?“| Sie blieb bis 1990.| Dann ging sie."),
        ("ru", "Пришёл А. С. Иванов.| Шёл дождь."),
        ("rus_Cyrl", "Музей им. Пушкина стоит у оз. Белого, т.е. близко.| Он открыт."),
        ("en", 'It is 5" wide.| Li said: "We came.| We saw."| "Good," he said.'),
        ("de", "Er sagte: „Es regnet.| Wir bleiben.“| Gut."),
        ("en", "Ask me.| We have tea, milk, etc.| Take some."),
        ("pl", "Szkoła im. Kopernika jest przy ul. Długiej.| Tak."),
        ("deu", "Im 19. Jahrhundert kam er.| Gut."),
        ("tr", "Dr. Ali 3. Ordu'ya geldi.| Evet."),
        ("fr", "M. Dupont dit : « Il pleut. »| Mme. Li part !| Oui ?"),
        ("el", "Τι κάνεις;| Καλά."),
        ("urd_Arab", "وہ آیا، پھر گیا۔| ہاں۔"),
        ("fa", "او آمد، و رفت.| چرا؟| نه."),
        ("ti", "ዝናብ ዘኒቡ።| ጽቡቕ እዩ።"),
        ("hy", "Ես եկա։| Նա գնաց։"),
        ("hi", "डॉ. राम आए।| ठीक है.| हाँ"),
        ("my", "မိုးရွာသည်။| သူ၊ ငါ၏ အိမ်။"),
        ("km", "ភ្លៀង។| ទៅ។"),
        ("th", "ปี พ.ศ. 2560 ฝนตก"),
        ("yue", "落雨。|走啦。"),
        ("jpn_Jpan", "猫が寝た。|犬だ！|そう。"),
        ("l1", "Open Main.Java or a?b=1 now.| Then go."),
        ("en", "it rained.| we left."),
        ("en", "the aunts of Li moved to Oslo.| they sold figs, e.g. dried ones.| it ended."),
        (
            "en",
            "Li opened a bakery.| it closed in 1990.| the dept. said so, and Acme Corp. agreed.",
        ),
        ("fr", "la sœur de Léa est partie.| elle vit à Lyon."),
        ("de", "Es kostet zehn Euro einschl. der Steuer."),
        ("en", "well ... no .| `` go ! ''| we went ."),
        ("zh", "他说：“下雨了。”|真的吗？！|气温是3.5度。|好!|走吧"),
        ("zh", '他说："下雨了。"|她笑了。|"走吧。"'),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(lang, marked):
    assert split_sentences(marked.replace("|", ""), lang) == [s.strip() for s in marked.split("|")]


@pytest.mark.parametrize(
    ("lang", "sentence", "space"), [("zh", "下雨了。", ""), ("en", "Dr. Li sat.", " ")]
)
def test_a_long_line_is_split_like_a_short_one(lang, sentence, space):
    text = space.join([sentence] * 3000)
    assert split_sentences(text, lang) == [sentence] * 3000
    assert join_sentences([f" {sentence}\n", ""] * 3000, lang) == text


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text('Aa1 .!"”(。中\n\r\u2028\x1c\xa0។') | st.text())
def test_splitting_loses_nothing_but_white_space(text):
    sentences = split_sentences(text, "en")
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
