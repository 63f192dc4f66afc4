"""Run every group of benchmarks, or those named, and print ratios against the peers."""

import argparse
import os
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
GROUPS = [module.name for module in pkgutil.iter_modules([str(HERE / "groups")])]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {', '.join(GROUPS)}")
groups = parser.parse_args().groups or GROUPS
if unknown := set(groups) - set(GROUPS):
    parser.error(f"no such group: {', '.join(unknown)}")

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
if len(groups) > 1:
    # A process each, so that one group's imports and garbage don't slow the next.
    codes = [subprocess.call([sys.executable, "-m", "benchmarks", group]) for group in groups]
    sys.exit(max(codes))
module = import_module(f"benchmarks.groups.{groups[0]}")
print(f"\n{groups[0]}: {module.__doc__.splitlines()[0]}", flush=True)
with tempfile.TemporaryDirectory(prefix="bench") as scratch:
    module.run(Path(scratch))
