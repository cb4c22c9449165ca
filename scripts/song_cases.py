"""Requests drawn at random across models, tasks and options, and the songs that they give."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any

import slmg_hf
from slmg_hf import SlmgError, Song
from slmg_hf.music.key import Key
from slmg_hf.music.style import VOICE_MIDDLES
from slmg_hf.request import METER_NAMES
from slmg_hf.research.evaluation.prompts import listed
from slmg_hf.song import STYLES

ABC, LYRICISTS = "slmg-abc", ("slmg-lyricist", "slmg-songwriter")
MODELS = ("slmg-transformer", "slmg-gru", "slmg-transformer", "slmg-gru", ABC)  # in turn
AT_ONCE = 4  # songs in a call
ODD_OPENINGS = ["", "Don’t go, Siobhán!", "Route 66", "R&B <3 “tonight”", "One line.\nand then", "the"]
LENGTHS = [
    *({}, {}, {}, {"lines": 1}, {"lines": 3}, {"lines": 6}, {"syllables": 17}, {"syllables": 40}),
    *({"syllables": 26, "lines": 3}, {"line_syllables": [12, 6]}, {"line_syllables": [16, 3, 9]}),
    *({"form": "verse chorus verse chorus", "lines": 2}, {"form": "verse chorus"}),
    {"form": "intro verse pre-chorus chorus bridge chorus outro", "lines": 2},
]
MUSIC = {"key": ["F#m", "Eb", "B major", "c minor", "Gb"], "tempo": [30, 97.5, 300]}
MUSIC |= {"accompaniment": ["band", "pop", "ballad", "pad", "none"], "temperature": [0.05, 1.5, 5]}
TUNE = {
    "meter": list(METER_NAMES),
    "voice": list(VOICE_MIDDLES),
    "chords": ["Am F C G", "D Bm7 G A/C#", "Em C B7"],
}
STYLE = {"style": list(STYLES)}
SEARCH = {"b1": [1, 8], "b2": [1, 5], "b3": [1, 2, 8], "strength": [0, 100], "thesis_rule": [True]}
WORDS = {"rhyme": ["AABB", "ABAB", "none"], "include": [["lantern"], ["Siobhan", "the sea"]]}


@dataclass(frozen=True)
class Case:
    model: str
    task: str  # compose, melody, lyrics, continue, or the part that is rewritten
    options: dict[str, Any]
    text: str = ""  # the opening or the lyric
    source: Song | None = None
    lines: Sequence[int] = ()  # that are rewritten or added

    @property
    def has_new_words(self) -> bool:
        return self.task not in ("melody", "tune")

    @property
    def has_new_tune(self) -> bool:
        return self.source is None


def _some(rng: Random, choices: dict[str, list[Any]], often: bool = False) -> dict[str, Any]:
    return {
        name: rng.choice(values) for name, values in choices.items() if rng.random() < (0.7 if often else 0.2)
    }


def _lyric(rng: Random) -> str:
    phrases = rng.sample(listed("phrases", None), 12)
    lines = [", ".join(phrases.pop() for _ in range(rng.choice([1, 1, 2]))) for _ in range(6)]
    sheet = ["Verse 1:", *lines[:2], "[Chorus]", *lines[2:4], "Verse 2:", *lines[4:], "[Chorus]"]
    return "\n".join(
        rng.choice([lines[:1], lines[:4], lines[:4], [" and ".join(lines[:3]), lines[3]], sheet])
    )


def draw_case(rng: Random, model: str, earlier: Sequence[Song]) -> Case:
    tasks = ["compose"] * 6 + ["melody"] * 2 + ["lyrics", "words", "tune", "both", "continue"] * bool(earlier)
    task = "melody" if model == ABC else rng.choice(tasks)
    options = {
        "seed": rng.randrange(10**6),
        "sentiment": rng.choice(["positive", "negative", None]),
        **_some(rng, MUSIC),
    }
    options |= {} if model == ABC else _some(rng, SEARCH) | _some(rng, STYLE, often=True)
    if task == "melody":
        tune = TUNE | {"meter": ["3/4"]} if model == ABC else TUNE
        return Case(model, task, options | _some(rng, tune), _lyric(rng))
    options |= {} if task == "tune" else _some(rng, {"rhyme": WORDS["rhyme"]})
    options |= (
        {"about": rng.choice(listed("subjects", None))} if model in LYRICISTS and task != "tune" else {}
    )
    if task == "compose":
        length = rng.choice(LENGTHS[:5] if model in LYRICISTS else LENGTHS)
        options |= length | _some(rng, TUNE) | (_some(rng, WORDS) if length.keys() <= {"form"} else {})
        text = rng.choice(rng.choice([ODD_OPENINGS, listed("phrases", None)]))
        return Case(model, task, options, text.partition("\n")[0] if length.get("lines") == 1 else text)
    source = rng.choice(earlier)
    if "key" in options:  # a tune can move to another key, but not to another mode
        options["key"] = f"{rng.choice('ABCDEFG')} {Key.parse(source.key).mode}"
    lines = range(1, len(source.lines) + 1)
    chosen = lines if task == "lyrics" else sorted(rng.sample(lines, min(2, len(lines))))
    chosen = [len(lines) + 1, len(lines) + 2] if task == "continue" else chosen
    options |= {"only_here": True} if task in ("words", "tune", "both") and rng.random() < 0.5 else {}
    return Case(model, task, options, source=source, lines=chosen)


@cache
def writer(model: str) -> Any:
    return slmg_hf.pipeline(model)


def write(case: Case, count: int) -> list[Song]:
    pipeline, options = writer(case.model), case.options | {"count": count}
    if case.task in ("compose", "melody"):
        return (pipeline if case.task == "compose" else pipeline.melody)(case.text, **options)
    if case.task == "lyrics":
        return pipeline.lyrics(case.source, **options)
    if case.task == "continue":
        return pipeline.continue_song(case.source, len(case.lines), **options)
    return pipeline.rewrite(case.source, case.lines, case.task, **options)


def written_songs(songs: int, by_lyricists: Mapping[str, int], seed: int) -> Iterator[tuple[Song, Case]]:
    lyricists = [name for name, count in by_lyricists.items() for _ in range(count)]
    rng, earlier, calls = Random(seed), list[Song](), -(-(songs - len(lyricists)) // AT_ONCE)
    for model in [*(MODELS * calls)[:calls], *lyricists]:
        case = draw_case(rng, model, [song for song in earlier if len(song.notes) < 70])
        try:
            written = write(case, 1 if model in LYRICISTS else AT_ONCE)
        except SlmgError as error:
            raise SystemExit(f"{case}: {error}") from error
        earlier += written[:1]
        yield from ((song, case) for song in written)
