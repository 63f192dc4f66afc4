import inspect
import re
import runpy
from pathlib import Path

import pytest
from support.pages import run_page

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


def test_the_quickstart_runs(capsys):
    runpy.run_path(str(ROOT / "examples/quickstart.py"))
    assert "'opt': 'adam'" in capsys.readouterr().out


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
