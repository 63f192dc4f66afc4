"""Run the examples of a Markdown page, in the working directory, and check the outputs shown.

`python` blocks are executed, `pycon` blocks are doctests, and `console` blocks are commands. A
`python` block that begins with a line such as "# job.py" is saved under that name instead, for a
command to run. A block after a comment that begins "<!-- not run" is passed over.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

_BLOCK = re.compile(r"^(<!-- not run.*\n)?```(\w*)\n((?:.*\n)*?)```$", re.MULTILINE)
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

# For each page that shows the plot of one of its commands, where that picture is kept.
PLOTS = {
    "README.md": "docs/images/loss.png",
    "vignettes/comparing.md": "vignettes/images/curves.png",
    "vignettes/seeds.md": "vignettes/images/seeds.png",
}


def run_page(path):
    """Return the number of blocks run."""
    namespace, count = {"__name__": "__main__"}, 0
    for skip, language, code in _BLOCK.findall(Path(path).read_text(encoding="utf-8")):
        if not skip and language in _RUNNERS:
            _RUNNERS[language](code, namespace)
            count += 1
    return count


def run_notebook(path):
    """Return a notebook with new outputs, from a Jupyter kernel in the working directory."""
    import nbclient
    import nbformat

    notebook = nbformat.read(path, as_version=4)
    client = nbclient.NotebookClient(notebook, record_timing=False, coalesce_streams=True)
    return client.execute(env=_environment())


def _environment():
    """Put this Python, and the `tfevents` beside it, first on the path."""
    return os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    }


def shell(command):
    """Return what a command prints, on both streams."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(command, shell=True, env=_environment(), **options).stdout


def _python(code, namespace):
    if script := re.match(r"# (\w+\.py)\n", code):
        Path(script[1]).write_text(code, encoding="utf-8")
    else:
        exec(code, namespace)


def _pycon(code, namespace):
    test = doctest.DocTestParser().get_doctest(code, namespace, "page", None, 0)
    test.globs, report = namespace, []
    doctest.DocTestRunner(optionflags=_FLAGS).run(test, out=report.append, clear_globs=False)
    assert not report, "".join(report)


def _console(code, namespace):
    for step in re.split(r"^\$ ", code, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        printed = shell(command)
        assert doctest.OutputChecker().check_output(shown, printed, _FLAGS), (
            f"$ {command}\n{printed}"
        )


_RUNNERS = {"python": _python, "pycon": _pycon, "console": _console}
