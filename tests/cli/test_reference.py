import runpy

from commands import USER_DIR

DOCS = USER_DIR.parent / "docs"


def test_the_command_reference_is_current():
    page = runpy.run_path(str(DOCS / "write_commands.py"))["page"]()
    for expected in ("| `summarize` |", "| `baseline lead` |", "`--adam-eps`"):
        assert expected in page
    current = (DOCS / "reference/commands.md").read_text(encoding="utf-8") == page
    assert current, "docs/reference/commands.md is out of date; run `python docs/write_commands.py`"
