"""What stands at the head of a lead sheet: the clef, the style beside the tempo, and the credits."""

from dataclasses import dataclass
from enum import Enum, auto
from statistics import median

from slmg_hf.arranging.swing import swings
from slmg_hf.formats.notation import rhythm
from slmg_hf.song import Credit, Song
from slmg_hf.text.sheet.credits import NOBODY, copyright_in, credits_in

_LOWEST_IN_TREBLE, _LOWEST_IN_TENOR = 59, 53  # the median pitch of a melody whose voice is not named
_LOWEST_TENOR_NOTE = 43  # with a lower median, even a tenor is given the bass clef
_LONGEST_CREDIT = 1000  # characters
_ROLES = {"author": "By", "words": "Words by", "music": "Music by", "words and music": "Words and music by"}


class Clef(Enum):
    TREBLE = auto()
    TENOR = auto()  # the treble clef with an 8 under it, which sounds an octave lower
    BASS = auto()


@dataclass(frozen=True)
class TempoMark:
    words: str  # such as "Blues, with swing"
    is_dotted: bool  # the beat is a dotted quarter note, as in 6/8, and not a quarter note
    per_minute: int
    swings: bool


def clef_of(song: Song) -> Clef:
    middle = median(note.pitch for note in song.notes)
    if song.voice == "tenor" and middle > _LOWEST_TENOR_NOTE:
        return Clef.TENOR
    if middle >= _LOWEST_IN_TREBLE:
        return Clef.TREBLE
    if song.voice == "bass" or middle < _LOWEST_IN_TENOR:
        return Clef.BASS
    return Clef.TREBLE if song.voice else Clef.TENOR


def tempo_mark(song: Song) -> TempoMark:
    words = (song.style or "").capitalize()
    if swings(song):
        words = f"{words}, with swing" if words else "Swing"
    is_dotted = rhythm.beat_ticks(song.meter) > rhythm.QUARTER
    return TempoMark(words, is_dotted, round(song.tempo / 1.5 if is_dotted else song.tempo), swings(song))


def credit_line(credit: Credit) -> str:
    """Such as "Words by Ann Lee" or "© 1937 Ann Lee"."""
    role, name = credit.role, credit.name
    if role == "copyright":
        if name.lower().startswith("public domain"):
            return f"Copyright: {name}"
        return name if copyright_in(name) else f"© {name}"
    is_nobody = role in ("words", "music", "words and music") and NOBODY.match(name)
    if not is_nobody and (role in _ROLES or role.endswith("ed")):
        return f"{_ROLES.get(role, f'{role.capitalize()} by')} {name}"
    return f"{role.capitalize()}: {name}" if role else name


def read_credits(text: str) -> list[Credit]:
    """Those of a printed line that says who did what, such as "Words: Ann Lee. Music: Trad."."""
    text = " ".join(text[:_LONGEST_CREDIT].split())
    notice = copyright_in(text)
    return credits_in(text, shortest_name=0) or ([notice] if notice else [])
