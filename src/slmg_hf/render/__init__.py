"""A song to see and to hear. The functions here write every format, the song files included.

Each writer is imported only when it is needed, since the libraries that engrave and sing are slow to load.
"""

import reprlib
from collections.abc import Sequence
from importlib import import_module
from os import PathLike
from pathlib import Path

from slmg_hf import formats
from slmg_hf.errors import SlmgError
from slmg_hf.song import Song

_SCORES = {".svg": "score", ".pdf": "pdf"}  # the module that writes each
_CHORD_SHEETS = {".cho": "chordpro", ".pdf": "chord_sheet"}
HIGHEST_CAPO = 12
RECORDINGS = (".wav", ".mp3")
WRITABLE = (*formats.WRITABLE, ".cho", *_SCORES, *RECORDINGS)


def extension_of(name: str | PathLike[str]) -> str:
    """The extension of "song.mp3", ".mp3" or "mp3". One that cannot be written is an error."""
    return formats.check_writable(name, WRITABLE)


def is_chord_sheet(extension: str, chord_sheet: bool) -> bool:
    """ChordPro always is, and a PDF if that is asked for."""
    return extension == ".cho" or (chord_sheet and extension == ".pdf")


def check_chord_sheets(extensions: Sequence[str], chord_sheet: bool, capo: int) -> None:
    """Refuse an option that none of the files would follow."""
    if isinstance(capo, bool) or not isinstance(capo, int) or not 0 <= capo <= HIGHEST_CAPO:
        raise SlmgError(f"capo must be a fret from 0 to {HIGHEST_CAPO}, not {reprlib.repr(capo)}")
    if chord_sheet and not _CHORD_SHEETS.keys() & extensions:
        raise SlmgError("a chord sheet is a .pdf or .cho file: name one")
    if capo and not any(is_chord_sheet(extension, chord_sheet) for extension in extensions):
        raise SlmgError("a capo is for a .cho file, or for a .pdf that is a chord sheet: ask for one of them")


def to_bytes(
    song: Song,
    format: str,
    instrumental: bool,
    soundfont: str | PathLike[str] | None,
    chord_sheet: bool,
    capo: int,
) -> bytes:
    """The file for the extension `format`. `Song.save` explains the options."""
    extension = extension_of(format)
    check_chord_sheets([extension], chord_sheet, capo)
    if is_chord_sheet(extension, chord_sheet):
        return import_module(f"{__name__}.{_CHORD_SHEETS[extension]}").write(song, capo)
    if extension in _SCORES:
        return import_module(f"{__name__}.{_SCORES[extension]}").write(song)
    if extension in RECORDINGS:
        from slmg_hf.render import audio

        return audio.record(song, instrumental, soundfont).to_bytes(extension)
    return formats.to_bytes(song, extension)


def write_stems(
    song: Song,
    folder: str | PathLike[str],
    instrumental: bool,
    soundfont: str | PathLike[str] | None,
    force: bool,
) -> list[Path]:
    """Write a WAV file for each part, and backing.wav. Only `force` replaces a file."""
    from slmg_hf.render import audio, stems

    stems.check_folder(Path(folder), force)
    return stems.write(audio.record(song, instrumental, soundfont).mix, Path(folder), force)
