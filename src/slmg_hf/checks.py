"""Checks of a value that a user gave. Each refusal names the option, what it takes, and what it got."""

import reprlib
from collections.abc import Mapping, Sequence
from itertools import islice
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from types import UnionType
from typing import Any

import numpy as np

from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line

MAX_ITEMS = 10**6  # texts or songs to encode, classify or learn from in one call


def shown(value: Any) -> str:
    """The value as an error quotes it, in one short line."""
    if isinstance(value, int) and abs(value) > 10**30:  # Python refuses to print the longest
        return "a huge number"
    return one_line(reprlib.repr(value))


def refusal(name: str, wanted: str, value: Any) -> SlmgError:
    return SlmgError(f"{name} must be {wanted}, not {shown(value)}")


def check_number(name: str, value: Any, low: float, high: float, kind: type = Integral) -> None:
    if isinstance(value, bool) or not isinstance(value, kind) or not low <= value <= high:  # type: ignore[operator]
        raise refusal(name, f"a {'whole ' * (kind is Integral)}number from {low:,} to {high:,}", value)


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if value is not None and not (isinstance(value, str) and value in choices):
        raise refusal(name, f"{', '.join(choices[:-1])} or {choices[-1]}", value)


def check_flag(name: str, value: Any) -> None:
    """Only True or False will do, since text such as "no" would count as true."""
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise refusal(name, "True or False", value)


def check_text(name: str, value: Any, longest: int) -> None:
    if not isinstance(value, str) or len(value) > longest:
        raise refusal(name, f"text of at most {longest:,} characters", value)


def check_path(name: str, value: Any) -> Path:
    text = fspath(value) if isinstance(value, PathLike) else value
    if not isinstance(text, str) or not 0 < len(text) < 4096 or "\0" in text:
        raise refusal(name, "a name or a path", value)
    return Path(text)


def as_list(name: str, value: Any, longest: int, alone: type | UnionType) -> list[Any]:
    """The items of any iterable. A single value of the type `alone` counts as a list of one."""
    if isinstance(value, alone):
        return [value]
    wrong = isinstance(value, str | bytes | Mapping) or not np.iterable(value)
    if wrong or len(items := list(islice(value, longest + 1))) > longest:
        raise refusal(name, f"a list of at most {longest:,} items", value)
    return items


def make_plain(options: Any, *names: str) -> None:
    """Turn fields of a frozen dataclass into Python's own numbers. `random` and JSON refuse NumPy's."""
    for name in names:
        if (value := getattr(options, name)) is not None:
            object.__setattr__(options, name, int(value) if isinstance(value, Integral) else float(value))
