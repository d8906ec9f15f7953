import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_mixlingual import InputError
from fairseq_mixlingual.files.lines import MAX_LINE_CHARACTERS, read_lines

LINES = ["The café shut.", "", "北京下雨了。", "last 🙂"]
TEXT = "\n".join(LINES) + "\n"
CHINESE = "今天上午，北京下了一场大雨，很多学校推迟了上课的时间。\n"
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


def error(path, encoding=None):
    with pytest.raises(InputError) as caught:
        list(read_lines(path, encoding))
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_files_saved_on_windows_read_as_the_clean_file(save, encoding, compress):
    saved = ("\ufeff" + "\r\n".join(LINES)).encode(encoding)
    assert list(read_lines(save(compress(saved)))) == LINES


@pytest.mark.parametrize(
    ("text", "lines"),
    [("", []), ("\ufeff", []), ("\n", [""]), ("a\n\n\n", ["a", "", ""]), ("a\r\nb\r", ["a", "b"])],
)
def test_blank_lines_are_kept_and_none_is_invented(save, text, lines):
    assert list(read_lines(save(text))) == lines


@pytest.mark.parametrize("mark", "\r\u2028\u2029\x85\f\v\x1c")
def test_only_a_line_feed_ends_a_line(save, mark):
    assert list(read_lines(save(f"a{mark}b\nc\n"))) == [f"a{mark}b", "c"]


@pytest.mark.parametrize("end", ["", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_with_only_carriage_returns_reads_as_the_clean_file(save, encoding, end):
    assert list(read_lines(save(("\r".join(LINES) + end).encode(encoding)))) == LINES


def test_carriage_returns_end_lines_in_a_file_longer_than_any_line(save):
    lines = [str(number) * 1000 for number in range(2000)]
    assert list(read_lines(save("\r".join(lines)))) == lines
    assert "line 2: longer" in error(save("a\r" + "x" * 3 * MAX_LINE_CHARACTERS))


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_concatenated_files_lose_every_byte_order_mark(save, compress):
    assert list(read_lines(save(compress(TEXT.encode("utf-8-sig")) * 2))) == LINES * 2


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    lines=st.lists(st.text("a 中🙂\r\u2028", max_size=4).map(lambda text: text.rstrip("\r"))),
    shift=st.integers(0, 24),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-16", "gb18030"]),
)
def test_lines_survive_wherever_a_block_ends(tmp_path_factory, lines, shift, end, encoding):
    lines = ["x" * (2**16 - shift), *lines]
    path = tmp_path_factory.getbasetemp() / "blocks.txt"
    path.write_bytes("".join(line + end for line in lines).encode(encoding))
    assert list(read_lines(path, encoding)) == lines


def test_a_line_at_the_limit_is_read(save):
    line = "x" * MAX_LINE_CHARACTERS
    assert list(read_lines(save(f"{line}\r\nb"))) == [line, "b"]


def test_a_line_past_the_limit_is_refused_before_it_is_read_whole(save):
    path = save(b"a\n" + b"x" * (MAX_LINE_CHARACTERS + 200_000) + b"\xff")
    assert "line 2: longer than the limit of 4,000,000" in error(path)


def test_another_encoding_is_never_assumed(save):
    path = save(("title\n" + CHINESE * 3).encode("gb18030"))
    message = error(path)
    assert "line 2: not UTF-8" in message
    assert "`encoding: gb18030`" in message
    assert "--encoding" in message
    assert list(read_lines(path, "gb18030"))[1] == CHINESE.strip()


def test_a_bad_byte_is_reported_at_its_line(save):
    message = error(save(CHINESE.encode() * 5000 + b"a\xffb\n" + CHINESE.encode()))
    assert "line 5001: not UTF-8" in message


def test_a_file_cut_inside_a_character_is_refused(save):
    assert "line 2: not UTF-8" in error(save("a\n北京".encode()[:-1]))


def test_a_byte_order_mark_outranks_the_declared_encoding(save):
    assert list(read_lines(save(TEXT.encode("utf-16")), "gb18030")) == LINES


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["plain words\n", CHINESE * 3, TEXT])
def test_utf16_without_a_mark_needs_its_encoding(save, text, encoding):
    path = save(text.encode(encoding))
    assert "--encoding utf-16" in error(path)
    assert "utf-16-le or utf-16-be" in error(path, "utf-16")
    assert list(read_lines(path, encoding)) == text.splitlines()


def test_a_nul_is_reported_at_its_line(save):
    assert "line 2: not UTF-8 text" in error(save("a\nb\0\n"))


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_named(save, encoding):
    assert f"unknown encoding '{encoding}'" in error(save(TEXT), encoding)


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_truncated_archive_is_not_a_shorter_file(save, compress):
    assert "cut short or damaged" in error(save(compress(TEXT.encode())[:-5]))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_a_damaged_second_stream_is_not_the_end_of_the_file(save, compress):
    assert "cut short or damaged" in error(save(compress(TEXT.encode()) + b"?" * 20_000))


def test_a_tar_archive_is_named_as_one(save):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        tar.add(save(TEXT))
    assert "tar archive" in error(save(archive.getvalue()))


def test_a_pipe_gives_each_line_as_it_arrives():
    reader, writer = os.pipe()
    lines = read_lines(f"/dev/fd/{reader}")
    os.write(writer, b"a\n")
    assert next(lines) == "a"
    os.write(writer, b"b")
    os.close(writer)
    assert list(lines) == ["b"]
    os.close(reader)


def test_standard_input_may_be_compressed():
    code = "from fairseq_mixlingual.files.lines import *; print(ascii(list(read_lines('-'))))"
    data = gzip.compress(TEXT.encode("utf-16"))
    output = subprocess.check_output([sys.executable, "-c", code], input=data)
    assert output.decode().strip() == ascii(LINES)
