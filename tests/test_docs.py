"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest

from backvalley import demo_cohort
from backvalley.core.learn.registry import METHODS
from backvalley.core.outcomes import OUTCOMES
from backvalley.core.study import opening

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Python, and calls of `backvalley`, in order."""
    found = []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        if language == "python":
            found.append(text)
        elif language == "sh":
            lines = (
                shlex.split(line, comments=True) for line in text.replace("\\\n", "").splitlines()
            )
            found += [words[1:] for words in lines if words[:1] == ["backvalley"]]
    return found


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
@patch.dict(METHODS)
@patch.dict(OUTCOMES)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A smaller demo shows as well that the examples work.
    monkeypatch.setattr(opening, "demo_cohort", partial(demo_cohort, 16))
    shutil.copytree(ROOT / "tests/study/format-1", tmp_path, dirs_exist_ok=True)
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
        else:
            result = cli(*example)
            assert result.status == 0, result.err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
