import inspect
import re
from pathlib import Path

import matplotlib
import nbformat
import numpy as np
import pytest
from PIL import Image
from support.pages import PLOTS, run_notebook, run_page, shell

import tfevents_py

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("vignettes/*.md")])
WITH_EXAMPLES = [x for x in PAGES if re.search("```(python|pycon|console)", x.read_text("utf-8"))]


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.filterwarnings("ignore::tfevents_py.errors.TfeventsWarning")
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name)
def test_examples_give_the_output_shown(page):
    assert run_page(page) > 0


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(("page", "picture"), PLOTS.items())
def test_a_plot_shown_is_the_one_that_its_command_draws(page, picture):
    with Image.open(ROOT / picture) as shown:
        if f"version{matplotlib.__version__}," not in shown.info["Software"]:
            pytest.skip("another version of matplotlib drew the pictures, and its pixels differ")
        run_page(ROOT / page)
        with Image.open(Path(picture).name) as drawn:
            assert drawn.size == shown.size
            assert np.abs(np.asarray(drawn, float) - np.asarray(shown)).mean() < 0.01


def test_the_notebook_gives_the_outputs_that_it_holds():
    def outputs(notebook):
        # A figure's text gives its size, which depends on the version of matplotlib.
        return [
            "a picture"
            if "image/png" in x.get("data", ())
            else x.get("text") or x.data["text/plain"]
            for cell in notebook.cells
            for x in cell.get("outputs", ())
        ]

    held = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    assert outputs(run_notebook(ROOT / "examples/tour.ipynb")) == outputs(held) != []


def test_the_quickstart_runs_twice_alike_and_its_next_steps_work():
    first, second = (shell(f'python "{ROOT}/examples/quickstart.py"') for _ in range(2))
    assert first == second
    assert "Warning" not in first
    assert re.search(rf"lr=0.1 +adam +0.10 +{1 / 10.9:.6f}", first)
    trials, plot, _board = re.findall(r"uv run (tfevents .*?) +#", first)
    assert shell(trials).splitlines()[1].startswith("lr=0.1")
    assert shell(plot) == "Wrote loss.png\n"


def test_the_namespace_page_lists_exactly_the_public_names():
    rows = re.findall(
        r"^\| ((?:`\w+`(?:, )?)+) \|", (ROOT / "NAMESPACE.md").read_text("utf-8"), re.M
    )
    assert sorted(re.findall(r"\w+", " ".join(rows))) == sorted(tfevents_py.__all__)


def test_every_public_function_documents_its_arguments_with_an_example():
    modules = tfevents_py, tfevents_py.vctrs
    for public in (getattr(module, each) for module in modules for each in module.__all__):
        assert public.__doc__, public
        if callable(public) and not inspect.isclass(public):
            signature = inspect.signature(public)
            assert ">>>" in public.__doc__, public
            assert ("Returns:" in public.__doc__) == (
                signature.return_annotation not in ("None", None)
            ), public
            described = set(
                re.findall(r"\w+", " ".join(re.findall(r"^ +([\w*, ]+): ", public.__doc__, re.M)))
            )
            assert set(signature.parameters) <= described, public
