"""The tasks that show, play and export a song. Sounds and files travel in base 64, and are never on disk."""

import base64
import io
import math
import zipfile
from collections.abc import Iterator, Sequence
from numbers import Real
from pathlib import Path

import soundfile

from slmg_hf.app import limits
from slmg_hf.app.queues import Event
from slmg_hf.checks import as_list, check_choice, check_number
from slmg_hf.render import audio, mp3, stems
from slmg_hf.render.clips import Clip, Clips
from slmg_hf.render.score import inline
from slmg_hf.render.sound import RATE, sixteen_bits
from slmg_hf.song import Song

FILES = ("mp3", "mid", "musicxml", "abc", "json", "pdf", "chords", "cho")
HEADROOM = 2  # clips and stems have no limiter, so they are sent at half their height
_AHEAD = 30  # seconds of sound past the player that are worth sending
_CLIPS_AT_ONCE = 6  # so few that one visitor's sound never holds up another's
_MOST_KEYS = 2000
_PIECE = 2**19  # bytes of a file in one event


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def score(song: Song, width: int) -> Iterator[Event]:
    check_number("the score's width", width, 600, 3000)
    yield {"score": inline(song, width)}


def sound(song: Song, at: float = 0, have: Sequence[str] = ()) -> Iterator[Event]:
    """Where each clip lies, and then the first few from the second `at` that the page does not `have`."""
    check_number("the time", at, 0, limits.MAX_MINUTES * 60, Real)
    clips, keys = Clips(song), as_list("the clips", have, _MOST_KEYS, str)
    places = [{"key": clip.key, "starts": clip.starts, "seconds": clip.seconds} for clip in clips.all]
    yield {"clips": places, "gain": HEADROOM}

    def next_heard(clip: Clip) -> float:
        return next((start for start in clip.starts if start + clip.seconds > at), math.inf)

    wanted = [clip for clip in clips.all if clip.key not in keys and next_heard(clip) < at + _AHEAD]
    for clip in sorted(wanted, key=next_heard)[:_CLIPS_AT_ONCE]:
        samples = sixteen_bits(clips.render(clip) / HEADROOM)
        yield {"key": clip.key, "data": _base64(mp3.encode([samples.tobytes()], len(samples)))}


def _pieces(data: bytes) -> Iterator[Event]:
    return ({"data": _base64(data[start : start + _PIECE])} for start in range(0, len(data), _PIECE))


class _Outbox(io.BytesIO):
    """A file that is sent while it is written. Since `tell` fails, `zipfile` never seeks back in it."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def emptied(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def export(song: Song, kind: str) -> Iterator[Event]:
    check_choice("the kind of file", kind, FILES)
    yield from _pieces(song.to_bytes("pdf", chord_sheet=True) if kind == "chords" else song.to_bytes(kind))


def export_stems(song: Song) -> Iterator[Event]:
    """A zip of the files that `--stems` writes, in 16 bits."""
    mix, outbox = audio.record(song).mix, _Outbox()
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, stem in zip(stems.paths(mix, Path()), stems.sounds(mix), strict=True):
            wave = io.BytesIO()
            soundfile.write(wave, sixteen_bits(stem / HEADROOM), RATE, format="WAV")
            archive.writestr(path.name, wave.getvalue())
            yield from _pieces(outbox.emptied())
    yield from _pieces(outbox.emptied())
