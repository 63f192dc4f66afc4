"""Sphinx's settings for the manual. The README gives the command that builds it.

The pages are the repository's own Markdown, so nothing in them is written for Sphinx alone.
"""

import inspect
import re
import sys
from unittest.mock import MagicMock

from sphinx.util import logging

import tfevents_py

project, version = "tfevents-py", tfevents_py.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/api/*.rst", "vignettes/*.md", "examples/*.ipynb"]
exclude_patterns = [".*", "build", "tests"]

# The sidebar. A page that is missing from it fails the build.
CONTENTS = {
    "Lessons": """
        vignettes/README vignettes/getting-started vignettes/tuning vignettes/media
        vignettes/reading vignettes/resuming vignettes/frameworks vignettes/comparing
        vignettes/seeds vignettes/other-logs vignettes/records examples/tour""",
    "How to": """
        docs/how-do-i docs/writing docs/command docs/board docs/monitor docs/editing docs/remote""",
    "Moving here": "docs/from-summarywriter docs/from-tbparse docs/from-reducer vignettes/from-r",
    "Reference": """
        docs/glossary docs/reading docs/hparams docs/guarantees docs/performance NAMESPACE""",
    "API": """
        docs/api/writing docs/api/summaries docs/api/reading docs/api/comparing
        docs/api/summary-writer docs/api/integrations docs/api/board docs/api/tbparse
        docs/api/reducer docs/api/monitor docs/api/records docs/api/vctrs docs/api/errors""",
    "The project": "docs/architecture CHANGELOG",
}

myst_heading_anchors = 6  # Headings get the anchors that GitHub gives them.
smartquotes_action = "D"  # Only dashes: quotes in docstrings are Python's, and stay straight.
nb_execution_mode = "off"  # The tests run the notebook, and check the outputs that it holds.
nb_mime_priority_overrides = [("html", "text/html", None)]  # Tables as text, as on other pages.

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_mock_imports = [
    "accelerate",
    "keras",
    "lightning",
    "stable_baselines3",
    "torch",
    "transformers",
]
# Our module adds itself to a table in this one, which Sphinx's own stand-ins don't allow.
sys.modules["transformers.integrations.integration_utils"] = MagicMock()
napoleon_use_param = False  # Keeps "log, log_x: ..." as one entry.
napoleon_use_ivar = True
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_extra_path = ["root"]
html_copy_source = html_show_copyright = False
copybutton_prompt_text, copybutton_prompt_is_regexp = r">>> |\.\.\. |\$ ", True

# Not these two, which are as often a column and a method of `SummaryWriter`.
_LINKED = set(tfevents_py.__all__) - {"value", "add_hparams"}
_EXAMPLE_OR_CODE = re.compile(r"^ *>>> .*(?:\n.+)*|(?<!`)`([^`]+)`(?!`)", re.MULTILINE)


def add_contents(app, page, source):
    """Give the README the sidebar's entries, which would be noise in the repository."""
    if page == root_doc:
        for caption, pages in CONTENTS.items():
            entries = "\n".join(pages.split())
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"


def translate_docstring(app, what, name, documented, options, lines):
    """Turn the `code` of our docstrings into Sphinx's markup, and public names into links."""

    def markup(match):
        if not (code := match[1]):
            return match[0]
        # The escaped space lets a letter follow, as in "`Logdir`s".
        end = "\\ " * match.string[match.end() : match.end() + 1].isalnum()
        return (f":py:obj:`~{page_name(code)}`" if code in _LINKED else f"``{code}``") + end

    text = _EXAMPLE_OR_CODE.sub(markup, "\n".join(lines))
    # Napoleon would take all that comes before a colon in this section for a type.
    lines[:] = re.sub(r"^Returns:$", ":returns:", text, flags=re.MULTILINE).split("\n")


def page_name(name):
    """Return the full name under which the reference has a public name."""
    for module in ("records", "errors", "tbparse"):
        if getattr(getattr(tfevents_py, name), "__module__", "").startswith(
            f"tfevents_py.{module}"
        ):
            return f"tfevents_py.{module}.{name}"
    return f"tfevents_py.{name}"


def own_signature(app, what, name, documented, options, signature, returns):
    """Give a logger its own arguments, not those of the stand-in for its framework's class."""
    if what == "class" and name.startswith("tfevents_py.integrations."):
        _self, *own = inspect.signature(documented.__init__).parameters.values()
        return str(inspect.Signature([x.replace(annotation=x.empty) for x in own])), None
    return None


def check_reference(app, environment):
    """Fail the build if a public name has no entry."""
    for name in tfevents_py.__all__:
        if page_name(name) not in environment.domains["py"].objects:
            logging.getLogger(__name__).warning("Add `%s` to a page in docs/api.", name)


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("autodoc-process-docstring", translate_docstring, priority=400)  # before Napoleon
    app.connect("autodoc-process-signature", own_signature)
    app.connect("env-check-consistency", check_reference)
