"""Time things, and print how they compare."""

import gc
import re
import subprocess
import sys
import time


def best(action, repeat=5):
    """Return the least of several timings of `action()`, in seconds."""
    timings = []
    for _ in range(repeat):
        gc.collect()
        started = time.perf_counter()
        action()
        timings.append(time.perf_counter() - started)
    return min(timings)


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def compare(what, ours, peer_name, peer, goal=None):
    """Print our time, a peer's, and how many times faster we are."""
    ratio = peer / ours
    times = f"{duration(ours):>9}  {peer_name:>14} {duration(peer):>9}"
    print(
        f"  {what:<52}{times} {ratio:7.1f}x{_verdict(goal, '', goal and ratio >= goal)}", flush=True
    )


def limit(what, figure, unit, most=None):
    """Print a figure that should stay under `most`."""
    verdict = _verdict(most, "at most ", most and figure <= most)
    print(f"  {what:<52}{figure:9.3g} {unit}{verdict}", flush=True)


def _verdict(goal, words, met):
    return f"  (goal {words}{goal:g}{'' if met else ': MISSED'})" if goal else ""


def python(code, *args):
    """Run code in a new interpreter, and return what it printed."""
    command = [sys.executable, "-c", code, *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def peak_memory(setup, action, *args):
    """Return the bytes by which `action` raises a new process's peak, and what it printed."""
    peak = "print(*[line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line])"
    before, *printed, after = python("\n".join([setup, peak, action, peak]), *args).split()
    return (int(after) - int(before)) * 1024, printed


def rust_loader(logdir, repeat=3):
    """Return the best time that TensorBoard's Rust loader reports, with checksums on."""
    from tensorboard_data_server import server_binary

    flags = "--host 127.0.0.1 --port 0 --reload once -v --checksum --die-after-stdin"
    command = [
        server_binary(),
        "--logdir",
        logdir,
        *flags.split(),
        "--samples-per-plugin",
        "scalars=all",
    ]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    timings = []
    for _ in range(repeat):
        with subprocess.Popen(command, text=True, **pipes) as server:
            line = next(line for line in server.stderr if "Finished load cycle" in line)
            server.terminate()
        number, unit = re.search(r"\(([\d.]+)(s|ms|µs)\)", line).groups()
        timings.append(float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6}[unit])
    return min(timings)
