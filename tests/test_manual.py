"""The manual's Python examples run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize("page", ["README.md", "docs/songs.md"])
def test_the_examples_run_and_write_a_song(page, tmp_path, monkeypatch, hub):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert names["song"].lyrics.startswith("I have a dream")
    assert list(tmp_path.glob("dream.*"))


def test_every_link_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert links
    assert [link for link in links if not link.exists()] == []
