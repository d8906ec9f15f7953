import gzip
import json

import pytest

NEWS, WIKI = "parallel/en-zh/news", "monolingual/en/wiki"


def documents(lines):
    return [text.split("\n") for text in "\n".join(lines).split("\n\n")]


def test_empty_pairs_leave_training_together_but_test_lines_keep_their_numbers(project):
    a, b, c = project.news(3)
    test = [("", "水"), ("", ""), ("one", ""), c]
    corpus = project.pairs("news", train=[a, ("lone", " "), ("", "火"), b], valid=[c], test=test)
    assert "empty pairs dropped: 2" in project.prepare(corpus).err
    assert project.read(NEWS) == [a, b]
    assert project.read(NEWS, "test") == test


def test_unequal_line_counts_are_refused_and_nothing_is_written(empty):
    corpus = empty.pairs("news", train=empty.news(1000))
    empty.write("news.train.1", empty.sentences("zh", 998))
    error = empty.prepare(corpus, check=False).error
    assert "news.train.1 has 998 lines but" in error
    assert "news.train.0 has 1,000" in error
    assert not empty.files()


def test_files_as_users_save_them_give_the_clean_result(project):
    rows = [("one two three", "一 二"), ("four", "三")]
    corpus = project.pairs("news", test=rows)
    (project.folder / "news.test.0").write_bytes("one\rtwo\u2028three\r\nfour".encode("utf-16"))
    (project.folder / "news.test.1").write_bytes("\ufeff一\u3000二\r\n三\r\n\r\n \r\n".encode())
    project.prepare(corpus)
    assert project.read(NEWS, "test") == rows


@pytest.mark.parametrize("lines", [[], ["", " "]])
def test_a_file_without_text_is_refused(project, lines):
    error = project.prepare(project.monolingual("wiki", train=lines), check=False).error
    assert "wiki.train.en holds no text" in error


def test_globs_pair_by_what_the_wildcard_matched(project):
    rows = project.news(2)
    for stem, (en, zh) in zip(["a", "a.fr"], rows, strict=True):  # .en and .zh sort these apart
        project.write(f"parts/{stem}.en", [en])
        project.write(f"parts/{stem}.zh", [zh])
    project.prepare({**project.pairs("news"), "test": ["parts/*.en", "parts/*.zh"]})
    assert project.read(NEWS, "test") == rows


def test_an_article_with_line_breaks_in_a_field_stays_one_article(project):
    record = json.dumps({"id": 1, "title": "标题", "body": "One.\n\nTwo."})
    (project.folder / "a.jsonl.gz").write_bytes(gzip.compress(record.encode()))
    corpus = project.pairs("news", "summaries")
    project.prepare({**corpus, "train": "*.jsonl.gz", "fields": ["body", "title"]})
    assert project.read("summaries/en-zh/news") == [("One. Two.", "标题")]


def test_lists_of_pairs_are_merged_only_with_a_warning(project):
    rows = project.news(4)
    records = [dict(zip("ab", zip(*two, strict=True), strict=True)) for two in (rows[:2], rows[2:])]
    project.write("a.jsonl", map(json.dumps, records))
    corpus = {**project.pairs("news"), "test": "a.jsonl", "fields": ["a", "b"]}
    assert "set `lists: split` on this corpus to get 4 pairs" in project.prepare(corpus).err
    assert len(project.read(NEWS, "test")) == 2
    assert "warning" not in project.prepare({**corpus, "lists": "split"}).err
    assert project.read(NEWS, "test") == rows


def test_one_empty_item_divides_documents_and_files(project):
    project.write("w/1.txt", ["", "a", "b", "", " ", "held out", "", "c"])
    project.write("w/2.txt", ["d", "", ""])
    project.prepare({**project.monolingual("wiki", valid=["held out"]), "train": "w/*"})
    assert project.read(WIKI) == ["a", "b", "", "c", "", "d"]


def test_the_drawn_valid_set_is_whole_documents(project):
    whole = [project.sentences("en", 5, seed) for seed in range(200)]
    project.prepare(project.monolingual("wiki", train=[s for doc in whole for s in [*doc, ""]]))
    train, valid = (documents(project.read(WIKI, split)) for split in ("train", "valid"))
    assert len(valid) == 4
    assert sorted(train + valid) == sorted(whole)


def test_text_without_documents_gives_up_single_lines(project):
    lines = project.sentences("en", 500)
    project.prepare(project.monolingual("wiki", train=lines))
    assert len(project.read(WIKI, "valid")) == 10
    assert sorted(project.read(WIKI) + project.read(WIKI, "valid")) == sorted(lines)


@pytest.mark.parametrize(("lines", "left"), [(["a"], 1), (["a", "a"], 1), (["a"] * 100, 98)])
def test_a_tiny_or_repetitive_corpus_keeps_training_text(project, lines, left):
    project.prepare(project.monolingual("wiki", train=lines))
    assert project.read(WIKI) == ["a"] * left


def test_swapped_languages_get_a_warning(project):
    result = project.prepare(project.pairs("news", langs=["zh", "en"], train=project.news(20)))
    assert "news.train.0: 20 of 20 sampled lines are not in the script of zh" in result.err
    assert "warning" not in project.prepare(project.pairs("news", train=project.news(20))).err


def test_several_processes_keep_every_line_in_order(project):
    rows = project.news(10_000)
    project.list(project.pairs("news", train=rows, valid=project.news(1, "valid")))
    project.run("--workers", 2)
    assert project.read(NEWS) == rows
