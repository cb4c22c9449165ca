"""What was learnt from players: scripts/learn_band.py makes the file. Times are in beats of a 4/4 bar."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

LEARNT = Path(__file__).parents[1] / "pretrained" / "band.json"
_TEMPO_TOLERANCE = 0.2  # what was played this much faster or slower is about half as likely to be chosen

Learnt = dict[str, Any]


@cache
def learnt(kind: str) -> list[Learnt]:
    """The "grooves", "fills" or "piano" patterns."""
    return json.loads(LEARNT.read_bytes())[kind]


def choose(options: Sequence[Learnt], weights: Sequence[float], tempo: float, rng: Random) -> Learnt:
    """One at random, by `weights`, and likelier the nearer it was played to `tempo` beats a minute."""
    distances = [math.log(each["tempo"] / tempo) / _TEMPO_TOLERANCE for each in options]
    return rng.choices(options, [w / (1 + d**4) for w, d in zip(weights, distances, strict=True)])[0]
