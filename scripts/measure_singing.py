"""Measure the singing voice: the words that whisper-tiny misses, the notes in tune, and the time it takes.

    python scripts/measure_singing.py [--songs N] [--compose] [--save FOLDER]

slmg-transformer sets each lyric in both moods for each voice. The voice was tuned on the first two.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy.signal import resample_poly
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from slmg_hf import Song, pipeline
from slmg_hf.music.style import VOICES
from slmg_hf.render import audio, singing
from slmg_hf.render.sound import RATE, hertz
from slmg_hf.song import SENTIMENTS
from slmg_hf.text import plain_words

_TEXT = """\
The morning train is leaving town
I left my coat behind
You wave to me across the street
And I have changed my mind

We found a little yellow boat
And pushed it out to sea
The water carried us all night
As far as we could be

My mother keeps a garden
With apples by the door
She tells me every summer
That she could use one more

Nobody called this evening
The house is dark and cold
I read your letter over
Until the news was old

Turn up the music, open the window
Let all the neighbors hear
We have been working hard together
Through the longest year"""
LYRICS = _TEXT.split("\n\n")


class Listener:
    def __init__(self, name: str = "openai/whisper-tiny") -> None:
        self.processor = WhisperProcessor.from_pretrained(name)
        self.model = WhisperForConditionalGeneration.from_pretrained(name)

    @torch.no_grad()
    def hear(self, samples: np.ndarray) -> str:
        """Of at most 30 seconds."""
        inputs = self.processor(resample_poly(samples, 320, 441), sampling_rate=16_000, return_tensors="pt")
        ids = self.model.generate(inputs.input_features, language="en", max_new_tokens=64)
        return self.processor.batch_decode(ids, skip_special_tokens=True)[0]


def word_errors(sung: list[str], heard: list[str], extra: int) -> int:
    """The edit distance, where a word that was heard but not sung costs `extra`."""
    row = [extra * at for at in range(len(heard) + 1)]
    for word in sung:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[-1] + extra))
    return row[-1]


def frequency(frame: np.ndarray) -> float:
    """By YIN, from 60 to 1,400 Hz. It is not told the note."""
    lags = np.arange(1, RATE // 60)
    size = len(frame) - lags[-1]
    difference = np.array([np.sum((frame[:size] - frame[lag : lag + size]) ** 2) for lag in lags])
    relative = difference * lags / (difference.cumsum() + 1e-12)
    relative[: RATE // 1400] = 9
    at = int(np.argmax(relative[:-1] < max(0.15, 1.01 * relative[:-1].min())))
    while at < len(lags) - 2 and relative[at + 1] < relative[at]:
        at += 1
    before, here, after = difference[at - 1 : at + 2]
    return RATE / (lags[at] + np.clip((before - after) / (2 * (before - 2 * here + after) + 1e-12), -1, 1))


def cents_off(song: Song, samples: np.ndarray) -> list[float]:
    """For each note, the median of five frames from 15% to 65% of its length."""
    errors = []
    for note in song.notes:
        middles = (note.start + np.linspace(0.15, 0.65, 5) * note.duration) * 60 / song.tempo * RATE
        found = [frequency(samples[max(0, at - 400) :][:800]) for at in middles.astype(int)]
        errors.append(abs(1200 * np.log2(np.median(found) / hertz(note.pitch))))
    return errors


def measure(song: Song, listener: Listener) -> np.ndarray:
    singing.can_sing(song)  # loads the voice
    started = time.process_time()
    audio.encode(audio.record(song), ".mp3")
    cost = time.process_time() - started
    bare = audio.record(replace(song, origin={}))
    sung, heard = plain_words(song.lyrics), plain_words(listener.hear(bare))
    errors = [word_errors(sung, heard, extra) for extra in (0, 1)]
    in_tune = sum(cents <= 25 for cents in cents_off(song, bare))
    return np.array([*errors, len(sung), in_tune, len(song.notes), cost, len(bare) / RATE])


def show(name: str, totals: np.ndarray) -> None:
    missed, errors, words, in_tune, notes, cost, seconds = totals
    shares = f"{missed / words:.1%} | {errors / words:.1%} | {in_tune / notes:.1%} | {cost / seconds:.2f}"
    print(f"| {name} | {words:.0f} | {shares} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--songs", type=int, default=3, help="how many lyrics, counted from the last")
    parser.add_argument("--compose", action="store_true", help="let the model write the words too")
    parser.add_argument("--save", type=Path, help="a folder for the recordings")
    args, write, listener, rows = parser.parse_args(), pipeline(), Listener(), []
    print("| Voice, mood | Words | Missed | Word error rate | Within 25 cents | CPU time / length |")
    for voice in VOICES:
        for mood in SENTIMENTS[::-1]:
            totals = np.zeros(7)
            for seed, lyric in list(enumerate(LYRICS))[-args.songs :]:
                options = {"sentiment": mood, "voice": voice, "seed": 10 * len(rows) + seed}
                song = (
                    write(lines=4, **options)
                    if args.compose
                    else write.melody(lyric, **options | {"seed": seed})
                )
                totals += measure(song, listener)
                if args.save:
                    song.save(args.save / f"{voice}-{mood}-{seed}.mp3")
            rows.append(totals)
            show(f"{voice}, {mood}", totals)
    show("all", sum(rows))


if __name__ == "__main__":
    main()
