import os
import subprocess
from itertools import count

import pytest
from kills import is_killed, leftovers

from fairseq_mixlingual.checkpoints.export_folder import RECORD, new_folder
from fairseq_mixlingual.files.atomic import atomic_write


def write(path, text):
    with atomic_write(path) as file:
        file.write(text)


def export(folder, text):
    with new_folder(folder) as partial:
        for name in (RECORD, "model.bin"):
            (partial / name).write_text(text)


def contents(folder):
    return [path.read_text() for path in folder.iterdir()]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o440], ids=oct)
def test_a_file_keeps_its_mode_and_a_link_stays_a_link(save, tmp_path, mode):
    (path := save("old")).chmod(mode)
    (link := tmp_path / "link").symlink_to(path)
    write(link, "new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", mode)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may give a file away")
def test_a_file_keeps_its_owners(save):
    os.chown(path := save("old"), 1234, 5678)
    write(path, "new")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


def test_an_export_keeps_its_modes(tmp_path):
    export(folder := tmp_path / "model", "old")
    folder.chmod(0o750)
    (folder / "model.bin").chmod(0o600)
    export(folder, "new")
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / "model.bin")] == [
        0o750,
        0o600,
    ]


def test_a_name_may_be_as_long_as_the_system_allows(tmp_path):
    write(path := tmp_path / ("摘" * 85), "text")
    assert path.read_text() == "text"


def test_dev_stdout_adds_to_the_file_behind_a_redirect(save):
    command = ["mixlingual", "baseline", "lead", "--lang", "en", "--output", "/dev/stdout"]
    with open(path := save("old\n"), "a") as log:
        subprocess.run(command, input=b"New.\n", stdout=log, check=True)
    assert path.read_text() == "old\nNew.\n"


def test_what_a_kill_left_goes_but_a_live_writers_file_stays(save, tmp_path):
    path, others = save("old"), save("", ".other.txt.1.partial")
    for step in count():
        if not is_killed(lambda: write(path, "new"), step):
            break
        assert path.read_text() in ("old", "new")
    assert step and leftovers(tmp_path) == [others]
    with atomic_write(path) as slow:
        slow.write("slow")
        write(path, "quick")
    assert path.read_text() == "slow"


def test_a_kill_at_any_step_leaves_the_old_export_or_the_new(tmp_path):
    folder, seen = tmp_path / "model", set()
    for step in count():
        export(folder, "old")
        assert not leftovers(tmp_path)
        if not is_killed(lambda: export(folder, "new"), step):
            break
        if not folder.exists():  # the next export puts the old one back first
            with pytest.raises(ZeroDivisionError), new_folder(folder):
                raise ZeroDivisionError
        seen.add(tuple(contents(folder)))
    assert seen == {("old", "old"), ("new", "new")}
