"""Naming the tracks of a file, and finding the one that the user names."""

from collections.abc import Sequence

from slmg_hf.errors import SlmgError

_MOST_LISTED = 16


def track_label(index: int, names: Sequence[str]) -> str:
    """The number from 1 with the name, as in "2 (Alto)"."""
    name = " ".join(names[index].split())[:40]
    return f"{index + 1} ({name})" if name else str(index + 1)


def list_tracks(indexes: Sequence[int], names: Sequence[str]) -> str:
    more = len(indexes) - _MOST_LISTED
    return ", ".join(track_label(at, names) for at in indexes[:_MOST_LISTED]) + f" and {more} more" * (
        more > 0
    )


def choose_track(track: str, names: Sequence[str]) -> int:
    """The index for a number from 1, a name, or a part of just one name, in any case."""
    wanted = track.strip().casefold()
    if wanted in (numbers := [str(at + 1) for at in range(len(names))]):
        return numbers.index(wanted)
    if wanted in (folded := [name.strip().casefold() for name in names]):
        return folded.index(wanted)
    if not wanted.isdigit() and len(partial := [at for at, name in enumerate(folded) if wanted in name]) == 1:
        return partial[0]
    raise SlmgError(f"has no track {track!r}: choose from {list_tracks(range(len(names)), names)}")
