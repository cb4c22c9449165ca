"""A recording: the song's arrangement, sung and played, then mixed."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import soundfile

from slmg_hf.arranging import Arrangement, Track, arrange, arranged_length
from slmg_hf.errors import SlmgError, SlmgWarning
from slmg_hf.files import one_line
from slmg_hf.formats.writing import check_length
from slmg_hf.music.lines import has_words
from slmg_hf.render import mp3, sampler, singing
from slmg_hf.render.ducking import ducked_spans, softened
from slmg_hf.render.mixing import TAIL, Mix, Part, mix
from slmg_hf.render.sound import RATE, panned, sixteen_bits
from slmg_hf.render.soundfont import SoundFont, default_path, read_soundfont
from slmg_hf.song import Song

MAX_MINUTES = 60
NO_VOICE = "the singing voice cannot be downloaded, so an instrument plays the melody"
_HARMONY_PAN = 0.35


@dataclass(frozen=True)
class Recording:
    song: Song
    mix: Mix

    def _pieces(self) -> Iterator[np.ndarray]:
        """[samples, 2] of 16 bits, a second at a time."""
        for start in range(0, self.mix.samples.shape[1], RATE):
            yield sixteen_bits(self.mix.samples[:, start : start + RATE])

    def to_bytes(self, extension: str, *, tagged: bool = True) -> bytes:
        """A 16-bit ".wav" file, or an ".mp3" file. Only if `tagged` does that carry its title and lyric."""
        if extension == ".mp3":
            sound = mp3.encode((piece.tobytes() for piece in self._pieces()), self.mix.samples.shape[1])
            return mp3.tag(self.song) + sound if tagged else sound
        file = io.BytesIO()
        with soundfile.SoundFile(file, "w", RATE, 2, "PCM_16", format="WAV") as wave:
            for piece in self._pieces():
                wave.write(piece)
        return file.getvalue()


def length(song: Song) -> float:
    """The seconds of a recording. Its clock is that of the song's MIDI file."""
    check_length(song)
    return arranged_length(song) * 60 / song.tempo + TAIL


def instrument_part(track: Track, fonts: list[SoundFont], arrangement: Arrangement, samples: int) -> Part:
    """The track, on the first font that has its instrument. The last font has them all."""
    font, preset = next((font, preset) for font in fonts if (preset := sampler.preset_of(track, font)))
    if font is not fonts[0]:
        lack = f"{fonts[0].path}: has no instrument for the {track.name.lower()} part"
        warnings.warn(one_line(f"{lack}, so the default SoundFont plays it"), SlmgWarning, 1)
    play = partial(sampler.play, track, font, preset, arrangement.seconds(1), samples)
    return Part(track.name, track.role, lambda: softened(play(), track.role))


def voice_part(voice: np.ndarray, lift: float = 0) -> Part:
    return Part("Voice", "melody", lambda: panned(0) * voice, lift)


def harmony_part(voice: np.ndarray) -> Part:
    return Part("Harmony", "harmony", lambda: panned(_HARMONY_PAN) * voice)


def will_be_sung(song: Song) -> bool:
    """Whether it has words, and a voice to sing them. If only the voice is lacking, the user is warned."""
    if has_words(song.notes) and not singing.can_sing(song):
        warnings.warn(NO_VOICE, SlmgWarning, 1)
        return False
    return has_words(song.notes)


def record(song: Song, instrumental: bool = False, soundfont: str | PathLike[str] | None = None) -> Recording:
    """The same song always gives the same samples."""
    check_length(song)
    fonts = [read_soundfont(Path(path)) for path in (soundfont, default_path()) if path is not None]
    arrangement = arrange(song)
    if (seconds := arrangement.seconds(arrangement.length) + TAIL) > MAX_MINUTES * 60:
        raise SlmgError(f"a recording can last {MAX_MINUTES} minutes, and this song takes {seconds / 60:.0f}")
    samples = round(seconds * RATE)
    if not instrumental and will_be_sung(song):
        voice, harmony = singing.sing(arrangement, samples)
        melody = voice_part(voice, singing.singer_of(song).lift)
        others = [] if harmony is None else [harmony_part(harmony)]
        ducked = ducked_spans(arrangement.melody)
    else:
        melody, others = instrument_part(arrangement.melody_track, fonts, arrangement, samples), []
        ducked = ()
    others += [instrument_part(track, fonts, arrangement, samples) for track in arrangement.band]
    return Recording(song, mix(melody, others, song.style, samples, ducked))
