"""Has the ABC model write a planned song, and lets it write only what is a valid tune for the words.

Each way in which a note can go on is spelt out as text, and scored by the rules that the search has too.
The model then chooses among those texts a character at a time.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np
from tqdm import tqdm

from slmg_hf.composing.plan import HOME, Draft, Plan
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.formats.notation import rhythm
from slmg_hf.lyrics.word_rules import accent
from slmg_hf.music.key import SCALES
from slmg_hf.music.rhythm import TICKS
from slmg_hf.music.steps import PITCHES, SPANS
from slmg_hf.request import SearchSettings
from slmg_hf.research.abc.text import CHARACTERS, LETTERS, SIXTEENTHS, Words, header, sung
from slmg_hf.search.beams import GAPS, Beams
from slmg_hf.search.note_rules import NoteRule, ruled, what_must_hold
from slmg_hf.search.taste import rules_of_taste
from slmg_hf.text.lexicon import Syllable
from slmg_hf.text.word import STRESSED

_TICK = TICKS // SIXTEENTHS  # ticks in a sixteenth
_FINE = rhythm.QUARTER // SIXTEENTHS  # the same for the ABC writer
_LENGTHS = {1: "/2", 2: "", 3: "3/2", 4: "2", 6: "3", 8: "4", 12: "6", 16: "8"}  # by sixteenths
_NAMES = {  # of the notes of the scale, by semitones from middle C
    12 * octave + semitones: LETTERS[step + 7 * (octave > 0)] + "," * -octave + "'" * (octave - 1)
    for octave in range(-1, 3)
    for step, semitones in enumerate(SCALES["major"])
}
_ON_GRID = (GAPS[:, None] % _TICK == 0) & (GAPS % _TICK == 0)
_BEFORE_PITCH = [CHARACTERS.index(each) for each in LETTERS + "^_=("]
_AFTER_PITCH = [at for at, each in enumerate(CHARACTERS) if each not in ",'"]
_MANNERS = ("lead sheets", "hymns")  # the kinds of song that have true bars; a seed takes one
_HOPELESS = 14.0  # nats behind the rules' favourite
_LAST_NOTE = 2 * TICKS  # of a stanza, which the model does not write to its end
_LONGEST_PASSAGE = 8  # phrases, as in training


class Writing(Protocol):
    """Tunes that a model is writing."""

    log_probabilities: np.ndarray  # [tune, next character]

    def write(self, texts: Sequence[str]) -> None: ...


@cache
def _spelt(pitch: str, start: int, held: int, rest: int, meter: tuple[int, int]) -> str:
    """What the ABC writer puts after a note's pitch, up to the next note's. Times are in sixteenths."""
    bar, text, end = meter[0] * SIXTEENTHS, "", start + held
    for first, last in pairwise(sorted({start, end, end + rest, *range(bar, end + rest, bar)})):
        place, is_rest = first % bar * _FINE, first >= end
        for value in rhythm.plain_values(place, place + (last - first) * _FINE, meter, is_rest):
            head = "z" if is_rest else pitch * (first > start)
            first += value // _FINE
            text += head + _LENGTHS[value // _FINE] + "-" * (first < end) + " " + "| " * (first % bar == 0)
    return text


def _passages(plan: Plan, source: str) -> dict[int, Words]:
    """The runs of phrases that the model writes in one go, by their first slot."""
    syllables = [each for line in plan.outline.lines if line.given for each in sung(line.given)]
    edges = [0, *accumulate(sum(line.length for line in each.lines) for each in plan.outline.stanzas)]
    passages = {}
    for first, last in pairwise(edges):
        phrases = list(pairwise([*(first + np.flatnonzero(plan.slots["opens"][first:last])).tolist(), last]))
        for at in range(0, len(phrases), _LONGEST_PASSAGE):
            own = phrases[at : at + _LONGEST_PASSAGE]
            closes = bool(plan.slots["ending"][own[-1][1] - 1] == HOME)
            passages[own[0][0]] = Words([syllables[start:end] for start, end in own], source, closes)
    return passages


def _added_by(rules: Sequence[NoteRule], chosen: Sequence[int], choices: int) -> np.ndarray:
    """[chosen, choices]: the nats that the rules add."""
    return ruled(rules, np.array([chosen]), np.zeros((1, len(chosen), choices), np.float32))[0]


class AbcDecoder:
    writing: Writing

    def __init__(
        self, plan: Plan, begin: Callable[[Sequence[Words]], Writing], copies: CopyFilter, temperature: float
    ) -> None:
        self.plan, self.begin, self.temperature = plan, begin, temperature
        self.beams, self.rng = Beams([plan], 1), np.random.default_rng(plan.request.seed)
        self.rules = what_must_hold(self.beams, copies).then(rules_of_taste(self.beams))

    def _choose(self, texts: Mapping[str, float], followers: Sequence[int]) -> str:
        """Write one of the texts. One that is the start of another ends if one of `followers` is drawn.

        A low temperature sharpens the rules too, or the model would outvote them.
        """
        written = ""
        while len(texts) > 1:
            best: dict[str, float] = {}  # the rules' score for the best text after each next character
            for text, score in texts.items():
                following = text[len(written) :][:1]
                best[following] = max(score, best.get(following, score))
            [logs] = self.writing.log_probabilities
            own = [logs[CHARACTERS.index(c)] if c else np.logaddexp.reduce(logs[followers]) for c in best]
            added = np.multiply(list(best.values()), max(1, SearchSettings.temperature / self.temperature))
            keys = np.divide(own, self.temperature) + added + self.rng.gumbel(size=len(best))
            if not (character := list(best)[keys.argmax()]):
                return written
            self.writing.write([character])
            written += character
            texts = {text: score for text, score in texts.items() if text.startswith(written)}
        [text] = texts
        self.writing.write([text.removeprefix(written)])
        return text

    def _timings(self, accent: int) -> Iterator[tuple[float, int, int, int]]:
        """The score, onset, gap and rest of each time at which the next note can start, the best last."""
        rests = np.where(_ON_GRID, _added_by(self.rules.rest, GAPS.tolist(), len(GAPS)), -np.inf)
        rests -= np.nan_to_num(rests.max(1, keepdims=True), neginf=0)
        scores = _added_by(self.rules.gap, [accent], len(GAPS)).T + rests
        onsets = self.beams.landings[0].tolist()
        for gap, rest in sorted(np.argwhere(scores > scores.max() - _HOPELESS), key=lambda at: scores[*at]):
            yield float(scores[gap, rest]), onsets[gap], int(GAPS[gap]), int(GAPS[rest])

    def _spellings(self, onset: int, gap: int, rest: int, is_first: bool) -> list[str]:
        beams, meter, bar = self.beams, self.plan.setting.meter, self.plan.setting.bar
        if is_first:
            return [_spelt("", 0, 0, onset % bar // _TICK, meter)]
        start, pitch = int(beams.origin[0]) % bar, _NAMES[beams.pitches[0][-1]]
        text = _spelt(
            pitch, start // _TICK, (onset - int(beams.origin[0]) - rest) // _TICK, rest // _TICK, meter
        )
        if beams.slot["opens"][0]:
            return [text.rstrip() + "\n"]
        return [text, text.rstrip()] if onset % TICKS else [text]  # without a space, two notes are beamed

    def _time(self, accent: int, is_first: bool) -> tuple[int, int, int]:
        options = {
            text: (score, (onset, gap, rest))
            for score, onset, gap, rest in self._timings(accent)
            for text in self._spellings(onset, gap, rest, is_first)
        }
        return options[self._choose({text: score for text, (score, _) in options.items()}, _BEFORE_PITCH)][1]

    def _pitch(self, gap: int) -> int:
        scores = dict(zip(PITCHES, _added_by(self.rules.pitch, [gap], len(PITCHES))[0].tolist(), strict=True))
        pitches = {name: pitch for pitch, name in _NAMES.items() if scores.get(pitch, -np.inf) > -np.inf}
        return pitches[self._choose({name: scores[pitch] for name, pitch in pitches.items()}, _AFTER_PITCH)]

    def run(self) -> Draft:
        beams, setting = self.beams, self.plan.setting
        passages = _passages(self.plan, str(self.rng.choice(_MANNERS)))
        syllables = [each for words in passages.values() for line in words.lines for each in line]
        for at, each in enumerate(
            tqdm(syllables, "Composing", unit="note", delay=2, leave=False, disable=None)
        ):
            beams.look_back()
            if at in passages:
                self.writing = self.begin([passages[at]])
                self.writing.write([header(setting.meter, setting.key.mode)])
            is_open = at + 1 < len(syllables) and not syllables[at + 1].opens_word
            tenths = int(10 * accent(1 if each.stress == STRESSED else -1, is_open or not each.opens_word))
            onset, gap, rest = self._time(tenths, at in passages)
            step = SPANS.index(gap), SPANS.index(rest), PITCHES.index(self._pitch(gap))
            beams.take_syllables([Syllable(0)], np.array([not is_open]), np.array([tenths]))
            beams.take_steps(np.array([step]), np.array([onset]))
            beams.sung.lengths[:] = _LAST_NOTE
            beams.advance()
        return beams.draft(0)
