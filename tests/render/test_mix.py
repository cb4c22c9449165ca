"""Levels, stems and tags, with an instrument for the melody."""

import io
import struct
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from heard_songs import song_of, verse_and_chorus
from scipy.signal import resample_poly

from slmg_hf import SlmgError, read_songs
from slmg_hf.arranging import arrange
from slmg_hf.render import audio, singing
from slmg_hf.render.ducking import duck, ducked_spans, softened, spans_within
from slmg_hf.render.loudness import CELL, limit, loudness, powers
from slmg_hf.render.sound import RATE
from slmg_hf.song import STYLES, Credit, Note, Song


def read(source):
    samples, rate = soundfile.read(
        io.BytesIO(source) if isinstance(source, bytes) else source, dtype="float32"
    )
    assert rate == RATE
    return samples.T


def sine(frequency, decibels, seconds, phase=0.0):
    wave = 10 ** (decibels / 20) * np.sin(2 * np.pi * frequency * np.arange(seconds * RATE) / RATE + phase)
    return np.array([wave, wave], np.float32)


def true_peak(sound):
    return 20 * np.log10(np.abs(resample_poly(sound, 4, 1, axis=1)).max())


def test_loudness_is_that_of_the_standard():
    """A tone of 997 Hz at full scale in one channel reads -3.01, and quiet stretches do not count."""
    assert loudness(powers(sine(997, 0, 2)[:1])) == pytest.approx(-3.01, abs=0.02)
    gated = np.hstack([sine(997, -36, 3), sine(997, -23, 20), sine(997, -90, 3)])
    assert loudness(powers(gated)) == pytest.approx(-23, abs=0.1)
    assert loudness(powers(sine(8000, -23, 1))) - loudness(powers(sine(100, -23, 1))) == pytest.approx(
        5.2, abs=0.2
    )


def test_the_limiter_holds_peaks_between_samples_and_leaves_the_rest():
    hidden = sine(RATE / 4, 1, 1, np.pi / 4) * np.hanning(RATE).astype(np.float32)  # no sample passes -2 dB
    sound = np.hstack([sine(440, -12, 1), hidden, sine(440, -12, 1)])
    limited = sound.copy()
    limit(limited, -1.5)
    assert true_peak(limited) == pytest.approx(-1.5, abs=0.1)
    assert np.array_equal(limited[:, :RATE], sound[:, :RATE])
    assert np.array_equal(limited[:, -RATE:], sound[:, -RATE:])


@pytest.mark.parametrize(
    ("role", "frequency", "change"), [("chords", 1400, -7), ("pad", 100, 0), ("lead", 1400, 0)]
)
def test_the_chords_make_room_for_the_words(role, frequency, change):
    tone = sine(frequency, -20, 2)
    assert loudness(powers(softened(tone.copy(), role))) - loudness(powers(tone)) == pytest.approx(
        change, abs=0.3
    )


@pytest.mark.parametrize(("frequency", "change"), [(1000, -6), (50, 0)])
def test_the_band_gives_way_through_a_line_and_comes_back_in_a_long_rest(frequency, change):
    notes = [Note("la", 60, start, 0.75) for start in (1, 2, 5)]
    tone = sine(frequency, -20, 7)
    ducked = tone.copy()
    duck(ducked, ducked_spans(Song(notes, tempo=60)))
    changes = 10 * np.log10(powers(ducked) / powers(tone))  # for each tenth of a second
    assert changes[[*range(10, 27), *range(50, 57)]] == pytest.approx(change, abs=0.2)
    assert changes[[*range(7), *range(30, 47), *range(60, 70)]] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("start", [0.0, 0.8, 1.5, 2.9, 3.8])
def test_a_clip_is_ducked_as_that_stretch_of_the_song_is(start):
    spans, whole, clip = ((0.9, 2.75), (4.9, 5.75)), sine(1000, -20, 7), sine(1000, -20, 1)
    duck(whole, spans)
    duck(clip, spans_within(spans, start, 1))
    assert np.abs(whole[:, round(start * RATE) :][:, :RATE] - clip)[:, RATE // 100 :].max() < 1e-4


def test_only_a_voice_ducks_the_band_and_the_stems_still_sum_to_the_mix():
    song = verse_and_chorus(style="lullaby")  # too soft for the limiter to touch
    assert not audio.record(song, instrumental=True).mix.ducked
    if not singing.can_sing(song):
        pytest.skip("the Hub cannot be reached")
    mix = audio.record(song).mix
    assert (sum(map(mix.stem, mix.gains)) - mix.samples).std() < 1e-3 * mix.samples.std()
    [harp] = [part for part in mix.gains if part.name == "Harp"]
    assert loudness(powers(mix.stem(harp))) < loudness(powers(replace(mix, ducked=()).stem(harp))) - 0.5


@pytest.mark.parametrize("style", STYLES)
def test_every_style_is_as_loud_as_a_streamed_song_and_lifts_its_chorus(style):
    song = verse_and_chorus(style=style)
    sound, arrangement = read(song.to_bytes("mp3", instrumental=True)), arrange(song)
    assert sound.shape == (2, round(audio.length(song) * RATE))
    cells = powers(sound)
    assert loudness(cells) == pytest.approx(-18 if style == "lullaby" else -14, abs=1)
    assert true_peak(sound) < -1
    assert 0.5 < np.corrcoef(sound)[0, 1] < 0.99
    levels = {
        each.kind: loudness(
            cells[slice(*(round(arrangement.seconds(at) * RATE / CELL) for at in (each.start, each.end)))]
        )
        for each in arrangement.passages
    }
    assert levels["chorus"] > levels["verse"] + 1


def test_stems_have_one_length_and_sum_to_the_mix(slmg, tmp_path):
    song = verse_and_chorus(style="lullaby")  # too soft for the limiter to touch
    song.save(tmp_path / "song.json")
    assert slmg("convert", "song.json", "--instrumental", "--stems", "out", "-o", "out/mix.wav")[0] == 0
    stems = {path.stem: read(path) for path in (tmp_path / "out").iterdir()}
    mix, backing, melody = map(stems.pop, ("mix", "backing", "melody"))
    assert set(stems) == {track.name.lower().replace(" ", "-") for track in arrange(song).band}
    assert all(sound.shape == mix.shape and sound.any() for sound in stems.values())
    assert np.abs(sum(stems.values()) - backing).max() < 1e-5
    assert (backing + melody - mix).std() < 0.01 * mix.std()


def test_stems_replace_nothing_unasked_and_only_earlier_stems_are_removed(tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    bare, accompanied = song_of("Hello"), song_of("Hello", accompaniment="pop")
    (tmp_path / "bass.wav").write_bytes(b"my own take")
    with pytest.raises(SlmgError, match=r"bass\.wav: already exists"):
        accompanied.save_stems(tmp_path, instrumental=True)
    assert contents() == {"bass.wav": b"my own take"}
    (tmp_path / "bass.wav").rename(tmp_path / "take.wav")
    assert tmp_path / "bass.wav" in accompanied.save_stems(tmp_path, instrumental=True)
    (tmp_path / "keep.wav").write_bytes((tmp_path / "bass.wav").read_bytes())
    before = contents()
    with pytest.raises(SlmgError, match=r"backing\.wav: already exists"):
        bare.save_stems(tmp_path, instrumental=True)
    assert contents() == before
    bare.save_stems(tmp_path, instrumental=True, force=True)
    assert set(contents()) == {"take.wav", "keep.wav", "melody.wav", "backing.wav"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--stems song.json", "song.json: is not a folder"),
        ("--stems song.json/stems", "song.json is not a folder"),
        ("--stems out -o out/backing.wav", "is also the name of a stem"),
    ],
)
def test_mistakes_with_stems_write_nothing(slmg, tmp_path, options, cause):
    song_of("Hello").save(tmp_path / "song.json")
    assert cause in slmg("convert", "song.json", "--instrumental", *options.split())[2]
    assert [path.name for path in tmp_path.iterdir()] == ["song.json"]


def test_an_mp3_names_its_song_and_keeps_the_clock():
    credits = [Credit("words and music", "Åsa"), Credit("words", "李"), Credit("translated", "Jo")]
    song = replace(song_of("Good night\nSleep tight"), title="Night\n🌙", credits=credits)
    data, frames = song.to_bytes("mp3", instrumental=True), {}
    tag = io.BytesIO(data[10 : 10 + sum(byte << 7 * at for at, byte in enumerate(data[9:5:-1]))])
    while head := tag.read(10):
        name, size = struct.unpack(">4sI2x", head)
        text = tag.read(size)[4 if name == b"USLT" else 1 :].decode("utf-16-le")
        frames[name.decode()] = text.replace("\ufeff", "").split("\0")
    assert frames == {
        "TIT2": ["Night 🌙"],
        "TEXT": ["Åsa/李"],
        "TCOM": ["Åsa"],
        "TXXX": ["translated", "Jo"],
        "USLT": ["", "Good night\nSleep tight"],
    }
    wave = read(song.to_bytes("wav", instrumental=True))
    assert (read(data) - wave).std() < 0.1 * wave.std()


def test_the_band_plays_a_files_chords_unless_it_was_told_not_to(tmp_path):
    (tmp_path / "a.abc").write_text('X:1\nM:4/4\nL:1/4\nK:C\n"C"C D E F|"G7"G4|')
    [song] = read_songs(tmp_path / "a.abc")
    assert len(audio.record(song).mix.gains) > 1
    assert len(song.to_pretty_midi().instruments) == 1
    replace(song, accompaniment="none").save(tmp_path / "bare.abc")
    assert len(audio.record(read_songs(tmp_path / "bare.abc")[0]).mix.gains) == 1
