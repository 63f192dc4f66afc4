"""Run the examples of a Markdown page, in the working directory, and check the outputs shown.

`python` blocks are executed, `pycon` blocks are doctests, and `console` blocks are commands. A
block after a comment that begins "<!-- not run" is passed over.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

_BLOCK = re.compile(r"^(<!-- not run.*\n)?```(\w*)\n((?:.*\n)*?)```$", re.MULTILINE)
_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_page(path):
    """Return the number of blocks run."""
    namespace, count = {"__name__": "__main__"}, 0
    for skip, language, code in _BLOCK.findall(Path(path).read_text(encoding="utf-8")):
        if not skip and language in _RUNNERS:
            _RUNNERS[language](code, namespace)
            count += 1
    return count


def shell(command):
    """Return what a command prints, on both streams."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(command, shell=True, env=os.environ | {"PATH": path}, **options).stdout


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


_RUNNERS = {"python": exec, "pycon": _pycon, "console": _console}
