"""What every reader returns, and the limits that they all keep."""

from dataclasses import dataclass

from slmg_hf.errors import SlmgError
from slmg_hf.song import Song

MAX_FILE_BYTES = 32_000_000
MAX_UNPACKED_BYTES = 64_000_000
MAX_NOTES = 200_000  # in one song of a file, over all its parts
MAX_UNROLLED_NOTES = 50_000  # in the melody, once its repeats and verses are written out
MAX_BOOK_NOTES = 1_000_000  # in a tune book, counting each as written and again as played
MAX_VOICES = 256  # or parts, in one score
MAX_VERSES = 200


class LimitError(SlmgError):
    """The file is past one of the limits."""


@dataclass(frozen=True)
class Reading:
    """A song read from a file, with a line each on what the reader chose and what it left out."""

    song: Song
    notices: tuple[str, ...] = ()


def check_limit(count: float, limit: int, things: str) -> None:
    if count > limit:
        raise LimitError(f"has more than {limit:,} {things}, which is the limit")


def check_file_size(data: bytes) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"is larger than {MAX_FILE_BYTES // 10**6} MB, which is the limit")
    if not data or data.isspace():
        raise SlmgError("is empty")
