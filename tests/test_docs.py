"""The manual cannot drift: its examples run, its links lead somewhere, and it names every switch."""

import re
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from sqlparley.cli.commands import app
from sqlparley.settings import STAGES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def test_every_command_option_and_stage_is_documented():
    commands = get_command(app).commands
    options = {flag for command in commands.values() for p in command.params for flag in p.opts}
    expected = [
        *(f"sqlparley {name}" for name in commands),
        *(flag for flag in options if flag.startswith("--")),
        *(f"`{stage}`" for stage in STAGES),
    ]
    assert [text for text in expected if text not in MANUAL] == []


def test_links_lead_to_pages_and_headings():
    links = [
        (page.parent / path if path else page, anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    ]
    assert links
    assert [target for target, _ in links if not target.is_file()] == []
    for target, anchor in (link for link in links if link[1]):
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        assert anchor in slugs, (target, anchor)


@pytest.mark.real_model
@pytest.mark.parametrize("code", re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL))
def test_python_examples_print_rows(code, shop, tmp_path, monkeypatch, capsys):
    shutil.copy(shop, tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert "[[" in capsys.readouterr().out
