"""What lets a score that we wrote be read back as the same song: its extras, and its sections' labels."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace

from slmg_hf.formats.extras import Extras
from slmg_hf.formats.notation.heading import credit_line
from slmg_hf.song import Credit, Song


def words_checksum(syllables: Iterable[str]) -> int:
    """Of the text under each note. A score's extras hold it, to tell whether the words have been edited."""
    return zlib.crc32(json.dumps(list(syllables)).encode())


def extras_json(song: Song, start: int, restated_chords: Sequence[int]) -> str:
    extras = Extras.of(song, words_checksum(note.syllable for note in song.notes))
    return replace(extras, start=start, restated_chords=restated_chords).to_json()


def section_labels(names: Iterable[str]) -> dict[str, str]:
    """What we print for each of a song's sections: its name with a capital, if that is no other's label."""
    labels = {name: name for name in names}
    for name in labels:
        if (label := name[:1].upper() + name[1:]) not in labels.values():
            labels[name] = label
    return labels


def own_sections(extras: Extras | None) -> dict[str, str]:
    """The name of each section that we wrote, by its label. Version 0.2.0 printed the name as it is."""
    names = extras.section_names if extras else ()
    return {name: name for name in names} | {label: name for name, label in section_labels(names).items()}


def _are_credits_edited(credits: Sequence[Credit], shown: Sequence[Credit]) -> bool:
    """Whether a score that we wrote shows a name that its extras do not have."""
    kept = set(re.findall(r"\w+", " ".join(map(credit_line, credits)).lower()))
    return any(word not in kept for credit in shown for word in re.findall(r"\w+", credit.name.lower()))


def with_extras(song: Song, extras: Extras, is_edited: bool) -> Song:
    """The song as it was read, with what the page does not show. Credits that were edited there are kept."""
    restored = extras.restore(song, is_edited=is_edited)
    is_new = _are_credits_edited(restored.credits, shown=song.credits)
    return replace(restored, credits=song.credits) if is_new else restored
