"""Measure recordings: the words that whisper-base misses, the notes in tune, levels, time and memory.

    python scripts/measure_singing.py [--voices N] [--lyrics FILE] [--save FOLDER] [FILE...]

slmg-transformer sets a verse and a chorus in every style, for N of the four voices. No voice or mix was
tuned on these lyrics: tune on singing_tuning_lyrics.txt. With FILEs, the first eight lines of those songs are
sung instead.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
import torch
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft
from scipy.signal import resample_poly
from tqdm import tqdm
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

from slmg_hf import Song, pipeline, read_songs
from slmg_hf.arranging import Arrangement, arrange
from slmg_hf.music.style import VOICE_MIDDLES
from slmg_hf.render import audio, loudness, mixing, singing
from slmg_hf.render.sound import RATE
from slmg_hf.song import SENTIMENTS, STYLES, VOICES
from slmg_hf.text import plain_words

HELD_OUT = Path(__file__).with_name("singing_lyrics.txt")
WHISPER_RATE, WHISPER_SECONDS = 16_000, 28
PITCH_STEP, PITCH_WINDOW, LOWEST, HIGHEST = RATE // 200, 2048, 60, 1400
HELD = 1.2  # seconds: a note whose vibrato is measured
Figures = dict[str, list[float]]


class Listener:
    def __init__(self, name: str = "openai/whisper-base") -> None:
        logging.set_verbosity_error()
        self.processor = WhisperProcessor.from_pretrained(name)
        self.model = WhisperForConditionalGeneration.from_pretrained(name)

    @torch.no_grad()
    def hear(self, samples: np.ndarray, rate: int = RATE) -> list[str]:
        """The words in at most 30 seconds of mono sound."""
        samples = resample_poly(samples, WHISPER_RATE, rate)
        features = self.processor(samples, sampling_rate=WHISPER_RATE, return_tensors="pt").input_features
        ids = self.model.generate(features, language="en", max_new_tokens=80)
        return plain_words(self.processor.batch_decode(ids, skip_special_tokens=True)[0])


def word_errors(sung: list[str], heard: list[str], extra: int) -> int:
    """The edit distance, where a word that was heard but not sung costs `extra`."""
    row = [extra * at for at in range(len(heard) + 1)]
    for word in sung:
        above, row = row, [row[0] + 1]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[-1] + extra))
    return row[-1]


def excerpts(melody: Song) -> Iterator[tuple[float, float, list[str]]]:
    """The start, end and words of each four lines, or of each two if four are too long for whisper."""
    beat, lines, words = 60 / melody.tempo, melody.lines, melody.words
    entries = [line[0].start * beat - 0.4 for line in lines] + [np.inf]
    first = 0
    while first < len(lines):
        ends = [min(first + count, len(lines)) for count in (4, 2, 1)]
        fitting = (end for end in ends if lines[end - 1][-1].end * beat - entries[first] < WHISPER_SECONDS)
        end = next(fitting, first + 1)
        sung_until = lines[end - 1][-1].end * beat
        stop = max(sung_until - 0.1, min(sung_until + 0.5, entries[end]))
        yield max(0, entries[first]), stop, plain_words(" ".join(chain(*words[first:end])))
        first = end


def pitches(voice: np.ndarray, start: float, end: float) -> np.ndarray:
    """MIDI pitches between two times, by YIN. It is not told the note."""
    first = max(0, round(start * RATE) - PITCH_WINDOW // 4)
    piece = voice[first : first + round((end - start) * RATE) + PITCH_WINDOW].astype(float)
    frames, size = sliding_window_view(piece, PITCH_WINDOW)[::PITCH_STEP], PITCH_WINDOW // 2
    lags = np.arange(1, RATE // LOWEST)
    likeness = irfft(rfft(frames) * rfft(frames[:, :size], PITCH_WINDOW).conj())[:, lags]
    energy = np.pad(frames**2, ((0, 0), (1, 0))).cumsum(1)
    differences = energy[:, [size]] + energy[:, lags + size] - energy[:, lags] - 2 * likeness
    periods = []
    for difference in differences:
        relative = difference * lags / (difference.cumsum() + 1e-12)
        relative[: RATE // HIGHEST] = 9
        at = int(np.argmax(relative[:-1] <= max(0.15, relative[:-1].min())))
        while at < len(lags) - 2 and relative[at + 1] < relative[at]:
            at += 1
        before, here, after = difference[at - 1 : at + 2]
        periods.append(
            lags[at] + np.clip((before - after) / (2 * (before - 2 * here + after) + 1e-12), -1, 1)
        )
    return 69 + 12 * np.log2(RATE / np.array(periods) / 440)


def measure_notes(melody: Song, voice: np.ndarray, figures: Figures) -> None:
    for note in melody.notes:
        start, seconds = note.start * 60 / melody.tempo, note.duration * 60 / melody.tempo
        sung = pitches(voice, start + 0.15 * seconds, start + 0.65 * seconds)
        figures["in tune"].append(abs(np.median(sung) - note.pitch) <= 0.25)
        if not note.syllable:
            figures["slurred in tune"].append(figures["in tune"][-1])
        if seconds >= HELD:
            early, late = (
                pitches(voice, start + at, start + at + 0.35) for at in (0.12, 0.68 * seconds - 0.35)
            )
            spectrum = np.abs(rfft((late - late.mean()) * np.hanning(len(late)), 4096))
            figures["vibrato rate"].append(spectrum.argmax() * RATE / PITCH_STEP / 4096)
            figures["early vibrato"].append(np.ptp(early))
            figures["late vibrato"].append(np.ptp(late))


def level_of(kind: str, arrangement: Arrangement, cells: np.ndarray) -> float:
    """The LUFS of the first run of passages of that kind."""
    passages = arrangement.passages
    first = next(at for at, passage in enumerate(passages) if passage.kind == kind)
    after = next((passage.start for passage in passages[first:] if passage.kind != kind), arrangement.length)
    start, end = (
        round(arrangement.seconds(time) * RATE / loudness.CELL) for time in (passages[first].start, after)
    )
    return loudness.loudness(cells[start:end])


def decibels(sound: np.ndarray, beside: np.ndarray) -> float:
    return 20 * np.log10(np.linalg.norm(sound) / np.linalg.norm(beside) + 1e-12)


def measure(song: Song, listener: Listener, folder: Path | None) -> Figures:
    """Words and levels are those of the decoded MP3. Pitch is that of the voice alone."""
    figures: Figures = defaultdict(list)
    singing.can_sing(song)  # loads the voice
    started = time.process_time()
    recording = audio.record(song)
    mp3 = recording.to_bytes(".mp3")
    figures["cost"].append((time.process_time() - started) / audio.length(song))
    if folder:
        (folder / f"{song.style}-{song.voice}.mp3").write_bytes(mp3)
    arrangement, mix = arrange(song), recording.mix
    heard = soundfile.read(io.BytesIO(mp3), dtype="float32")[0].T
    for start, end, sung in excerpts(arrangement.melody):
        words = listener.hear(heard[:, round(start * RATE) : round(end * RATE)].mean(0))
        figures["words"].append(len(sung))
        figures["missed"].append(word_errors(sung, words, 0))
        figures["errors"].append(word_errors(sung, words, 1))
    cells = loudness.powers(heard)
    figures["loudness"].append(loudness.loudness(cells))
    figures["peak"].append(20 * np.log10(np.abs(resample_poly(heard, 4, 1, axis=1)).max()))
    if {"verse", "chorus"} <= {passage.kind for passage in arrangement.passages}:
        figures["lift"].append(level_of("chorus", arrangement, cells) - level_of("verse", arrangement, cells))
    [voice] = [part for part in mix.gains if part.role == "melody"]
    measure_notes(arrangement.melody, voice.play()[0], figures)
    lead, backing = mix.stem(voice), sum(mix.stem(part) for part in mix.gains if part is not voice)
    singing_now = np.repeat(loudness.powers(lead) > 0.03 * loudness.powers(lead).mean(), loudness.CELL)
    figures["lead"].append(
        decibels(*(each[:, : len(singing_now)][:, singing_now] for each in (lead, backing)))
    )
    summed = lead + backing
    loudness.limit(summed, mixing.CEILING)
    figures["stems"].append(decibels(summed - mix.samples, mix.samples))
    return figures


def written_songs(lyrics: list[str], voices: int) -> Iterator[Song]:
    """Each voice meets every lyric, and each style both moods."""
    write = pipeline("slmg-transformer")
    for row, style in enumerate(STYLES):
        for column in range(voices):
            number = (row + column * len(VOICES) // voices) % len(VOICES)
            lyric, mood = lyrics[(row + 2 * number) % len(lyrics)], SENTIMENTS[(row // 4 + column) % 2]
            song = write.melody(
                lyric, sentiment=mood, style=style, voice=VOICES[number], seed=10 * row + column
            )
            yield replace(song, accompaniment="band")


def read_openings(paths: list[Path]) -> Iterator[Song]:
    for at, path in enumerate(paths):
        song, voice = read_songs(path)[0], VOICES[(at + at // len(STYLES)) % len(VOICES)]
        notes = [note for line in song.lines[:8] for note in line]
        octaves = round((VOICE_MIDDLES[voice] - median(note.pitch for note in notes)) / 12)
        yield Song(
            [replace(note, pitch=note.pitch + 12 * octaves) for note in notes],
            chords=[chord for chord in song.chords if chord.start < notes[-1].end],
            **{name: getattr(song, name) for name in ("key", "meter", "tempo")},
            style=STYLES[at % len(STYLES)],
            voice=voice,
            accompaniment="band",
        )


def five_minutes(lyrics: list[str]) -> str:
    """A whole command in a new process, for a song in which only the chorus returns."""
    stanzas = [lyric.strip().split("\n\n") for lyric in lyrics]
    verses = [f"[Verse]\n{stanza.partition(chr(10))[2]}" for pair in stanzas[1:] for stanza in pair]
    write, parts = pipeline("slmg-transformer"), []
    for at, verse in enumerate(verses):
        parts += [verse, stanzas[0][1]][: 1 + at % 2]
        song = replace(write.melody("\n\n".join(parts), style="pop", seed=0), accompaniment="band")
        if (seconds := audio.length(song)) >= 300:
            break
    program = (
        "import sys, time, slmg_hf.cli; slmg_hf.cli.main(sys.argv[1:]);"
        "print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    with tempfile.TemporaryDirectory() as folder:
        song.save(Path(folder, "song.json"))
        command = [sys.executable, "-c", program, "convert", "song.json", "-o", "song.mp3"]
        started = time.perf_counter()
        cost, kilobytes = subprocess.check_output(command, cwd=folder, text=True).split()
        waited = time.perf_counter() - started
    shares = f"CPU time {float(cost) / seconds:.3f} and wall time {waited / seconds:.3f} of the length"
    return f"`slmg convert` on {seconds:.0f} s: {shares}, and {int(kilobytes) * 1024 / 1e6:.0f} MB"


def show(name: str, songs: list[Figures]) -> None:
    def of(figure: str) -> np.ndarray:
        return np.array([value for song in songs for value in song[figure]] or [np.nan])

    words = of("words").sum()
    rate, early, late = (
        np.median(of(figure)) for figure in ("vibrato rate", "early vibrato", "late vibrato")
    )
    cells = [
        f"{words:.0f}",
        f"{of('missed').sum() / words:.1%}",
        f"{of('errors').sum() / words:.1%}",
        f"{of('in tune').mean():.1%}",
        f"{of('loudness').min():.1f} to {of('loudness').max():.1f}",
        f"{of('peak').max():.1f}",
        f"{of('lift').min():.1f}",
        f"{of('lead').mean():.1f}",
        f"{of('stems').max():.0f}",
        f"{of('cost').mean():.3f}",
        f"{rate:.1f} Hz, {early:.2f} to {late:.2f}",
        f"{of('slurred in tune').mean():.1%} of {len(of('slurred in tune'))}",
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument(
        "--voices", type=int, choices=(0, 1, 2, 4), default=4, help="0 only times a long song"
    )
    parser.add_argument("--save", type=Path, help="a folder for the recordings")
    parser.add_argument(
        "--lyrics", type=Path, default=HELD_OUT, help="others to tune on, two empty lines apart"
    )
    args = parser.parse_args()
    lyrics = args.lyrics.read_text().split("\n\n\n")
    if not args.voices:
        print(five_minutes(lyrics))
        return
    listener, rows = Listener(), defaultdict(list)
    for song in tqdm(
        list(read_openings(args.files) if args.files else written_songs(lyrics, args.voices)), disable=None
    ):
        figures = measure(song, listener, args.save)
        for name in (song.style, song.voice, "all"):
            rows[name].append(figures)
        print(
            f"{song.style}, {song.voice}: {sum(figures['missed'])} of {sum(figures['words'])} missed",
            flush=True,
        )
    print(
        "| | Words | Missed | Word error rate | Within 25 cents | LUFS | Highest dBTP | Least chorus lift "
        "| Voice over band, dB | Stems' error, dB | CPU time / length | Vibrato, semitones | Slurs in tune |"
    )
    for name in (*STYLES, *VOICES, "all"):
        if name in rows:
            show(name, rows[name])


if __name__ == "__main__":
    main()
