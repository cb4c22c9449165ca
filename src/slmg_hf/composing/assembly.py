"""A finished search as a Song: its words written out, and its stanzas in the order in which they are sung."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from math import ceil
from typing import Any, NamedTuple

from slmg_hf.composing.bars import chords_between
from slmg_hf.composing.harmony import follow, triad
from slmg_hf.composing.plan import Draft, Melody, Plan
from slmg_hf.composing.typed_chords import over_their_syllables, stop_for_chords
from slmg_hf.music.chords import ChordSymbol
from slmg_hf.music.rhythm import TICKS, bar_ticks
from slmg_hf.music.style import HARMONIZED_AFTERWARDS, USUAL_VOICE, Setting
from slmg_hf.song import Chord, Note, Section, Song
from slmg_hf.text import Line
from slmg_hf.text.lexicon import Lexicon
from slmg_hf.text.title import title_of

_LAST_NOTE = 1.5  # quarter notes that a song's last note lasts at least
_PUSH = 0.5  # a note this much ahead of a chord belongs to it
_BREATH = 0.5
_LONGEST_HOLD = 3  # bars, as from the tenth of a blues

SungSyllable = list[Note]  # its first note, and any further ones


class _Stanza(NamedTuple):
    lines: list[Line]
    syllables: list[SungSyllable]
    chords: list[Chord]
    start: float  # of its bars, where it was written
    end: float
    typed: list[Chord]  # by the user, over its syllables. `chords` then has only any that comes before them


def written_lines(plan: Plan, draft: Draft, lexicon: Lexicon) -> list[Line]:
    lines, end = [], 0
    for line in plan.outline.lines:
        end += line.length
        words = [word for word in draft.words[end - line.free : end] if word > 0]
        counts = lexicon.lengths[words].tolist()
        lines.append(line.finished_with([lexicon.words[word] for word in words], counts))
    return lines


def drafted_notes(melody: Melody, setting: Setting) -> list[SungSyllable]:
    """The notes of some slots, as yet without words."""
    last_length = max(setting.grid, -(-int(melody.lengths[-1]) // setting.grid) * setting.grid)
    ends = [*(melody.onsets[1:, 0] - melody.rests[1:]).tolist(), int(melody.onsets[-1, -1]) + last_length]
    syllables = []
    for onsets, pitches, end in zip(melody.onsets.tolist(), melody.pitches.tolist(), ends, strict=True):
        times = pairwise([*dict.fromkeys(onsets), end])
        syllables.append(
            [
                Note("", setting.home + pitch, start / TICKS, max(1, stop - start) / TICKS)
                for pitch, (start, stop) in zip(pitches, times, strict=False)
            ]
        )
    return syllables


def with_words(syllables: Sequence[SungSyllable], lines: Sequence[Line]) -> list[Note]:
    """Put each syllable's text and sounds under its first note."""
    words = enumerate((number, word) for number, line in enumerate(lines) for word in line.words)
    sung = [
        (text, sounds, at, line)
        for at, (line, word) in words
        for text, sounds in zip(word.syllables, word.sounds, strict=True)
    ]
    notes = []
    for (first, *further), (text, sounds, word, line) in zip(syllables, sung, strict=True):
        notes.append(replace(first, syllable=text, sounds=sounds, word=word, line=line))
        notes += [replace(note, word=word, line=line) for note in further]
    return notes


def _held_towards(last: Note, following: Note, bar: float) -> Note:
    """The last note of a stanza stops for the next stanza's first, and leaves it no whole bar of silence."""
    room = following.start - last.start
    shortest = min(room - bar + _BREATH, _LONGEST_HOLD * bar)
    return replace(last, duration=min(room, max(last.duration, shortest)))


def with_last_note_held(
    syllables: Sequence[SungSyllable], chords: Sequence[Chord], setting: Setting
) -> list[SungSyllable]:
    """A song's last note is held to a bar line, after the last of these chords has come."""
    (*before, last), bar = syllables[-1], setting.bar / TICKS
    latest = max([last.start, *(chord.start for chord in only_changes(chords))])
    end = ceil((latest + _LAST_NOTE) / bar) * bar
    return [*syllables[:-1], [*before, replace(last, duration=end - last.start)]]


def _is_at_rest(chord: ChordSymbol, setting: Setting) -> bool:
    """C7 in C major wants to move on, but in a blues."""
    tonic = setting.key.tonic
    is_dominant = {(tonic + 4) % 12, (tonic + 10) % 12} <= set(chord.pitch_classes)
    return chord.root_class == tonic and (setting.style == "blues" or not is_dominant)


def ending_at_home(chords: Sequence[Chord], last: Note, setting: Setting) -> list[Chord]:
    """The song's last note is the tonic. Chords that lack it, or do not end at rest, give way."""
    earlier = [chord for chord in chords if chord.start <= last.start + _PUSH]
    from_there = [ChordSymbol.parse(chord.symbol) for chord in (*earlier[-1:], *chords[len(earlier) :])]
    if all(setting.key.tonic in each.pitch_classes for each in from_there) and _is_at_rest(
        from_there[-1], setting
    ):
        return list(chords)
    bar = bar_ticks(setting.meter) / TICKS
    half_bar = bar / 2 if setting.meter[0] % 2 == 0 else bar
    start = (last.start + _PUSH) // half_bar * half_bar
    return [*(chord for chord in chords if chord.start < start), Chord(triad(setting.key), start)]


def only_changes(chords: Sequence[Chord]) -> list[Chord]:
    return [next(same) for _, same in groupby(chords, lambda chord: chord.symbol)]


def _following(notes: Sequence[Note], name: str, setting: Setting) -> list[Chord]:
    """Chords that follow the tune of a stanza."""
    sections = [Section(name or "verse", 0)]
    return follow(
        Song(notes, key=str(setting.key), meter=setting.meter, sections=sections, style=setting.style)
    )


def _stanzas(plan: Plan, draft: Draft, lexicon: Lexicon) -> list[_Stanza]:
    written, stanzas = iter(written_lines(plan, draft, lexicon)), []
    planned = iter(plan.typed_chords)
    harmonies: dict[tuple[str, float], list[Chord]] = {}
    sizes = (sum(line.length for line in stanza.lines) for stanza in plan.outline.stanzas)
    slots, bounds = pairwise(accumulate(sizes, initial=0)), pairwise(tick / TICKS for tick in plan.bounds)
    for stanza, (first, after), (start, end) in zip(plan.outline.stanzas, slots, bounds, strict=True):
        lines = [next(written) for _ in stanza.lines]
        chords = [chord for chord in plan.chords if start <= chord.start < end]
        syllables = drafted_notes(draft.melody[first:after], plan.setting)
        if typed := over_their_syllables(stanza.chords, [next(planned) for _ in stanza.chords], syllables):
            chords = [chord for chord in chords[:1] if chord.start < typed[0].start]
        elif plan.setting.style in HARMONIZED_AFTERWARDS and not plan.setting.chords:
            tune = stanza.name, end - start  # which verses share, and so they share their chords
            if tune not in harmonies:
                notes = with_words(syllables, lines)
                harmonies[tune] = chords_between(_following(notes, stanza.name, plan.setting), start, end)
            chords = _later(harmonies[tune], start)
        stanzas.append(_Stanza(lines, syllables, chords, start, end, typed))
    return stanzas


def _sections(plan: Plan) -> list[Section]:
    """A stanza that was sung before is repeated. Another of the same name has taken its tune."""
    sections: list[Section] = []
    numbers: list[int] = []  # of each section's stanza
    line = 0
    for number in plan.outline.order:
        stanza, names = plan.outline.stanzas[number], [section.name for section in sections]
        if stanza.name:
            repeats = numbers.index(number) if number in numbers else None
            tune_from = names.index(stanza.name) if stanza.name in names and repeats is None else None
            sections.append(Section(stanza.name, line, repeats, tune_from))
            numbers.append(number)
        line += len(stanza.lines)
    return sections


def _later(chords: Sequence[Chord], shift: float) -> list[Chord]:
    return [replace(chord, start=chord.start + shift) for chord in chords]


def _in_sung_order(plan: Plan, stanzas: Sequence[_Stanza]) -> tuple[list[SungSyllable], list[Chord]]:
    """The song's notes and chords, with each stanza moved to every place where it is sung."""
    setting, bar = plan.setting, bar_ticks(plan.setting.meter) / TICKS
    syllables: list[SungSyllable] = []
    chords: list[Chord] = []
    upbeat = stanzas[0].start - stanzas[0].syllables[0][0].start
    now = max(0, ceil(upbeat / bar)) * bar
    typed: set[Chord] = set()  # each of these is kept, even where it is no change
    for number in plan.outline.order:
        stanza = stanzas[number]
        shift = now - stanza.start
        while syllables and stanza.syllables[0][0].start + shift <= syllables[-1][-1].start:
            shift += bar  # without the rules, a stanza can overrun its bars
        moved = [[replace(note, start=note.start + shift) for note in each] for each in stanza.syllables]
        if syllables:
            syllables[-1][-1] = _held_towards(syllables[-1][-1], moved[0][0], setting.bar / TICKS)
        syllables += moved
        chords += _later(stanza.chords, shift)
        if own := _later(stanza.typed, shift):
            stop_for_chords(plan.outline.stanzas[number].chords, own, syllables, len(syllables) - len(moved))
            chords = [*(chord for chord in chords if chord.start < own[0].start), *own]
            typed.update(own)
        now = stanza.end + shift
    if not stanza.typed:
        chords = ending_at_home(chords, syllables[-1][-1], setting)
    held = with_last_note_held(syllables, [] if stanza.typed else chords, setting)
    return held, sorted({*only_changes(chords), *typed}, key=lambda chord: chord.start)


def assemble(plan: Plan, draft: Draft, lexicon: Lexicon, origin: Mapping[str, Any]) -> Song:
    setting, request, stanzas = plan.setting, plan.request, _stanzas(plan, draft, lexicon)
    syllables, chords = _in_sung_order(plan, stanzas)
    lines = [line for number in plan.outline.order for line in stanzas[number].lines]
    lyrics = "\n".join(line.text for line in lines)
    return Song(
        with_words(syllables, lines),
        request.title or title_of(f"{plan.outline.title}\n{lyrics}"),
        request.sentiment,
        str(setting.key),
        setting.meter,
        setting.tempo,
        chords,
        _sections(plan),
        lyrics,
        origin,
        style=setting.style,
        voice=request.voice or USUAL_VOICE,
        accompaniment=request.accompaniment or "band",
        swing=setting.swing,
        band_seed=request.seed,
        brief=request.about or "",
        rhyme=request.rhyme or "",
        say=request.say,
    )
