"""The values of ABC's fields: key, metre, unit length, tempo and order of parts."""

import re
from dataclasses import dataclass, field

from slmg_hf.errors import SlmgError
from slmg_hf.formats.notation.keys import MODE_FIFTHS, key_of, signature
from slmg_hf.formats.notation.repeats import check_unrolled
from slmg_hf.formats.notation.score import meter_of
from slmg_hf.music.chords import alteration
from slmg_hf.music.key import ORDER_OF_SHARPS, Key, fifths_of
from slmg_hf.song import bar_length

ACCIDENTALS = {"__": -2, "_": -1, "=": 0, "^": 1, "^^": 2}
_MODE = rf"(?i:{'|'.join(MODE_FIFTHS)})[a-zA-Z]*|[mM]i?\b"
# A small letter is a key only where it begins no word, such as "bass".
_KEY = re.compile(rf"([A-G]|[a-g](?=b?(?:{_MODE}|\b)))([#b]?) *({_MODE})?")
_FRACTION = r"([0-9]{1,4}) ?/ ?([1-9][0-9]{0,3})"


@dataclass
class Settings:
    """What the fields have said so far. Each voice starts from a copy of the header's."""

    meter: tuple[int, int] | None = None
    unit: float | None = None  # in quarter notes
    key: Key | None = None
    signature: dict[str, int] = field(default_factory=dict)
    octave: int = 0
    clef_octave: int = 0
    transpose: int = 0

    @property
    def bar_length(self) -> float:
        return bar_length(self.meter) if self.meter else 4.0

    @property
    def unit_length(self) -> float:
        return self.unit or (0.25 if self.bar_length < 3 else 0.5)

    @property
    def shift(self) -> int:
        """The semitones from a written note to its sound."""
        return 12 * (self.octave + self.clef_octave) + self.transpose

    @property
    def fifths_shift(self) -> int:
        return fifths_of(self.transpose)

    def set_meter(self, value: str) -> None:
        beats, _, unit = {"C": "4/4", "C|": "2/2"}.get(value, value).partition("/")
        self.meter = meter_of(beats, re.split(r"\D", unit.strip())[0])

    def set_unit(self, value: str) -> None:
        match = re.match(_FRACTION, "1/1" if value == "1" else value)
        if not match or not int(match[1]):
            raise SlmgError(f"L:{value[:20]} is not a note length such as 1/8")
        self.unit = 4 * int(match[1]) / int(match[2])

    def set_key(self, value: str) -> None:
        value = re.sub("(?i)♭|[ -]?flat", "b", re.sub("(?i)♯|[ -]?sharp", "#", value))
        if value.startswith(("HP", "Hp")):  # the Highland pipes
            value = "A mix"
        if value.lower().startswith("none"):
            self.key, self.signature = None, {}
        elif match := _KEY.match(value):
            mode = "min" if match[3] in ("m", "mi", "Mi") else (match[3] or "")[:3].lower()
            tonic = ORDER_OF_SHARPS.index(match[1].upper()) - 1 + 7 * alteration(match[2])
            fifths = tonic + MODE_FIFTHS.get(mode, 0)
            self.key, self.signature = key_of(fifths, mode), {} if "exp" in value else signature(fifths)
        for sign, letter in re.findall(
            r"(\^\^?|__?|=)([A-Ga-g])", re.sub(r"\b[a-z]{2,}=\S+|\bm=\S+", "", value)
        ):
            self.signature = self.signature | {letter.upper(): ACCIDENTALS[sign]}
        self.set_clef(value)

    def set_clef(self, value: str) -> None:
        """Read the parts of a K: or V: field that move the pitch."""
        value = re.sub(r'"[^"]*"', "", value)
        if clef := re.search(r"(?:clef=[A-Za-z]+|\b(?:treble|alto|tenor|bass))\d?([+-]8)?", value):
            self.clef_octave = int(clef[1] or 0) // 8
        if octave := re.search(r"\boctave=([+-]?[0-9])", value):
            self.octave = int(octave[1])
        if transpose := re.search(r"\b(?:transpose|t)=([+-]?[0-9]{1,2})", value):
            self.transpose = int(transpose[1])

    def tempo(self, value: str) -> float | None:
        """Quarter notes a minute, from `"Lively" 3/8=60` or an old file's bare count of unit lengths."""
        beats, _, rate = re.sub(r'"[^"]*"', "", value).rpartition("=")
        if not (count := re.search(r"[0-9]{1,4}(\.[0-9]+)?", rate)):
            return None
        beat = sum(4 * int(top) / int(bottom) for top, bottom in re.findall(_FRACTION, beats))
        units = re.search("[CL]([1-9])", beats)
        return float(count[0]) * (beat or self.unit_length * (int(units[1]) if units else 1))


def part_order(value: str) -> str:
    """Write out a header's P: field: "A(BC)2" is "ABCBC". A remark in words gives ""."""
    if not re.fullmatch(r"[A-Z0-9(). ]{1,1000}", value):
        return ""
    groups: list[list[str]] = [[]]
    for token in re.findall(r"[A-Z()]|[0-9]{1,9}", value):
        if token == "(":
            groups.append([])
        elif token == ")" and len(groups) > 1:
            inner = "".join(groups.pop())
            groups[-1].append(inner)
        elif token.isdigit() and groups[-1]:
            check_unrolled(len(groups[-1][-1]) * int(token))
            groups[-1][-1] *= int(token)
        elif token.isalpha():
            groups[-1].append(token)
    order = "".join(part for group in groups for part in group)
    check_unrolled(len(order))
    return order
