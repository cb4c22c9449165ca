"""What every reader returns, and the limits that they all keep."""

from dataclasses import dataclass

from slmg_hf.song import Song

MAX_FILE_BYTES = 32_000_000
MAX_UNPACKED_BYTES = 64_000_000
MAX_NOTES = 200_000  # in one song of a file, over all its parts
MAX_UNROLLED_NOTES = 50_000  # in the melody, once its repeats and verses are written out


@dataclass(frozen=True)
class Reading:
    """A song read from a file, with a line each on what the reader chose and what it left out."""

    song: Song
    notices: tuple[str, ...] = ()
