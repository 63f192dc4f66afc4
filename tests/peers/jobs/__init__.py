"""Small jobs for the real frameworks, each run in a process of its own.

They import their frameworks inside functions, since pytest imports every module that it finds.
"""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[2]
ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join([str(TESTS), str(TESTS.parent)]),
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OMP_NUM_THREADS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}


def run_job(module, function, directory, *arguments):
    """Call a function of a module in this folder, with `directory` as the working directory.

    Return what it printed on standard error.
    """
    Path(directory).mkdir(parents=True, exist_ok=True)
    code = f"import sys, peers.jobs.{module} as job; job.{function}(*sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-c", code, *map(os.path.abspath, arguments)],
        cwd=directory,
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-6000:]
    return done.stderr
