"""The rule for restarts, for the scalars of one run: slow, plain, and independent of the engine."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median


@dataclass
class Attempt:
    """What one process logged. Each attempt follows all those before it."""

    points: list  # (tag, step, value), in writing order
    marker: int | None = None
    hparams: dict = field(default_factory=dict)

    def curves(self):
        found = {}
        for tag, step, _ in self.points:
            found.setdefault(tag, []).append(step)
        return found


def is_curve(steps):
    return min(steps, default=0) < max(steps, default=0)


def midpoint(steps):
    """Return the step past which a restart is midway."""
    needed = math.ceil(max(3, len(steps) / 10))
    return sorted(steps)[needed - 1] if len(steps) >= needed else math.inf


def without_stray(new, old, bound):
    first, *rest = dict.fromkeys(new)
    rises = [b - a for a, b in pairwise(old) if b > a]
    gap = rest[1] - rest[0] if rest[1:] else median(rises or [math.inf])
    is_stray = first == 0 and (not rest or (rest[0] > 1.5 * gap and rest[0] > bound))
    return rest if is_stray else [first, *rest]


def stray_bound(tag, attempts):
    """A curve that was itself resumed is the end of a longer one, whose midpoint counts too."""
    bound = math.inf
    for steps in (x.curves()[tag] for x in attempts if tag in x.curves()):
        if is_curve(steps):
            first, *rest = dict.fromkeys(steps)
            jumps = first == 0 and (not rest[1:] or rest[0] > 1.5 * (rest[1] - rest[0]))
            goes_on = (rest[0] if jumps else first) > bound
            bound = min(bound, midpoint(steps)) if goes_on else midpoint(steps)
    return bound if is_curve(steps) else midpoint(steps)


def lost(attempts, later):
    """Return the positions of the last attempt's points that a later one supersedes."""
    points, old, new = attempts[-1].points, attempts[-1].curves(), later.curves()
    shared = {x: without_stray(new[x], old[x], stray_bound(x, attempts)) for x in old if x in new}
    marker = later.marker
    if not shared or marker == 0:
        return set(range(len(points) * bool(shared)))
    goes_back = any(is_curve(x) and x[0] <= max(old[tag]) for tag, x in shared.items())
    is_restart = goes_back or marker is not None
    limits = {tag: steps[0] for tag, steps in shared.items() if steps and is_restart}
    for tag in () if marker is None else limits:
        first = min(step for step in shared[tag] if step >= marker or step == limits[tag])
        between = [step for step in old[tag] if marker <= step < first]
        has_other_units = len(between) > 1
        if len(between) == 1 and between[0] > marker:
            gap = between[0] - max([0, *(step for step in old[tag] if step < marker)])
            has_other_units = first - marker > 1.5 * gap
        limits[tag] = first if has_other_units else min(first, marker)

    def is_lost(tag, step):
        replaces = tag in shared and (is_restart or not is_curve(old[tag]))
        return step >= limits.get(tag, math.inf) or (replaces and step == new[tag][0])

    gone = {at for at, (tag, step, _) in enumerate(points) if is_lost(tag, step)}
    for at in reversed(range(len(points) * (marker is not None))):
        if at not in gone and (points[at][0] in limits or points[at][1] < marker):
            break
        gone.add(at)
    return gone


def surviving(attempts):
    left = []  # for each attempt so far, the positions of its points

    def has_curves():
        pairs = zip(attempts, left, strict=False)
        return any(is_curve(x.curves()[x.points[at][0]]) for x, own in pairs for at in own)

    for later in attempts:
        had_curves = has_curves()
        left = [own - lost(attempts[: at + 1], later) for at, own in enumerate(left)]
        if had_curves and not has_curves():
            left = [set() for _ in left]
        left.append(set(range(len(later.points))))
    return [x.points[at] for x, own in zip(attempts, left, strict=True) for at in sorted(own)]


def is_another_trial(hparams, earlier, attempt):
    old, new = Attempt(surviving(earlier)).curves(), attempt.curves()
    starts = {
        tag: steps[0]
        for tag in new
        if is_curve(old.get(tag, ()))
        and (steps := without_stray(new[tag], old[tag], midpoint(old[tag])))
    }
    longest = max(starts, key=lambda tag: len(old[tag]), default=None)
    is_midway = starts and starts[longest] > midpoint(old[longest])
    if attempt.marker or (is_midway and attempt.marker is None):
        return False
    if starts and hparams and attempt.hparams:
        return hparams != attempt.hparams
    return any(hparams.get(name, x) != x for name, x in attempt.hparams.items())


def trials(attempts):
    """Return the hparams and the surviving points of each trial, oldest first."""
    found = []
    for attempt in attempts:
        if not found or is_another_trial(*found[-1], attempt):
            found = [*found[: len(found) - (attempt.marker == 0)], ({}, [])]
        found[-1][0].update(attempt.hparams)
        found[-1][1].append(attempt)
    return [(hparams, surviving(own)) for hparams, own in found]
