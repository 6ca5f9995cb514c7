"""Each page of the manual opens with an example. These run the ones that are no Rust."""

import os
import re
import shutil
import sys

import pytest
from conftest import CHECKOUT, Z500, required, run

# Their examples run as doctests, in tests of their own, or as the benchmarks.
ELSEWHERE = {
    *("babar", "classes", "modules", "recipes", "scribes", "tables"),
    *("expressions", "performance", "python", "tutorial"),
}
PAGES = sorted({page.stem for page in CHECKOUT.glob("docs/*.md")} - ELSEWHERE)


def examples(path):
    """The language and the text of each."""
    return re.findall(r"```(\w+)\n(.*?)```", path.read_text(), re.DOTALL)


@pytest.fixture
def run_example(demo, tmp_path):
    """Runs one where the manual says: beside the demo's files and the examples."""
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    shutil.copy(Z500, tmp_path)
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    path = f"{required('ROO_ZPEAK').parent}:{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path}
    programs = {"sh": ["bash", "-e"], "tcl": ["zpeak"], "python": [sys.executable]}

    def run_example(language, text):
        (tmp_path / "example").write_text(text)
        return run(*programs[language], "example", cwd=tmp_path, env=environment)

    return run_example


@pytest.mark.parametrize("page", PAGES)
def test_the_first_example_runs(page, run_example):
    run_example(*examples(CHECKOUT / f"docs/{page}.md")[0])


def test_the_readme_runs_and_its_plot_is_todays(run_example, tmp_path):
    for language, text in examples(CHECKOUT / "README.md"):
        if language == "python" or text.startswith("roo "):
            run_example(language, text)
    plot = (CHECKOUT / "docs/pions.svg").read_text()
    assert (tmp_path / "pions.svg").read_text() == plot
