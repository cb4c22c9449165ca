"""The user's own SoundFont. The fonts here are built by hand from a sine wave."""

import io
import struct
from contextlib import suppress
from random import Random

import numpy as np
import pytest
import soundfile
from heard_songs import cents_off, decoded, song_of

from slmg_hf import SlmgError, SlmgWarning
from slmg_hf.arranging import PlayedNote, Track, arrange
from slmg_hf.render.sampler import play
from slmg_hf.render.sound import RATE
from slmg_hf.render.soundfont import Parameter, default_path, read_soundfont

SINE = (16_000 * np.sin(2 * np.pi * np.arange(4000) / 50)).astype("<i2")  # A4 at 22,000 Hz
LOOPED = {Parameter.LOOP_MODE: 1}


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def zone_tables(level, zones):
    firsts = np.cumsum([0, *map(len, zones)])
    settings = [item for zone in zones for item in zone.items()] + [(0, 0)]
    return (
        chunk(level + b"bag", b"".join(struct.pack("<HH", first, 0) for first in firsts))
        + chunk(level + b"mod", bytes(10))
        + chunk(level + b"gen", b"".join(struct.pack("<Hh", *item) for item in settings))
    )


def font_of(*zones, program=0, shared=None, preset=None, compressed=False):
    sound, end, kind = SINE.tobytes(), len(SINE), 1
    if compressed:
        soundfile.write(file := io.BytesIO(), SINE, 22_000, format="OGG")
        sound, end, kind = file.getvalue(), len(file.getvalue()), 0x11
    zones = [*filter(None, [shared]), *({**zone, Parameter.SAMPLE: 0} for zone in zones)]
    tables = (
        chunk(b"phdr", struct.pack("<20xHHH12x20xHHH12x", program, 0, 0, 0, 0, 1))
        + zone_tables(b"p", [{**(preset or {}), Parameter.INSTRUMENT: 0}])
        + chunk(b"inst", struct.pack("<20xH20xH", 0, len(zones)))
        + zone_tables(b"i", zones)
        + chunk(b"shdr", struct.pack("<20x5IBbHH46x", 0, end, 1000, 3000, 22_000, 69, 0, 0, kind))
    )
    return chunk(
        b"RIFF", b"sfbk" + chunk(b"LIST", b"sdta" + chunk(b"smpl", sound)) + chunk(b"LIST", b"pdta" + tables)
    )


@pytest.fixture
def played(tmp_path_factory):
    """Two seconds of notes on a font, at a beat a second."""

    def run(font, *notes, pan=0):
        (path := tmp_path_factory.mktemp("font") / "font.sf2").write_bytes(font)
        track = Track("Sine", "chords", 0, tuple(PlayedNote(*note) for note in notes), pan)
        return play(track, read_soundfont(path), (0, 0), 1, 2 * RATE)

    return run


def frequency(sound):
    return np.abs(np.fft.rfft(sound[0, :RATE])).argmax()


def level(sound, start=0.2, end=0.8):
    return 20 * np.log10(sound[0, round(start * RATE) : round(end * RATE)].std() + 1e-9)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_loop_is_held_in_tune_without_a_seam(played, compressed):
    sound = played(font_of(LOOPED, compressed=compressed), (76, 0, 1.5, 127))
    assert frequency(sound) == 659
    power = np.abs(np.fft.rfft(sound[0, RATE // 4 :][:RATE] * np.hanning(RATE))) ** 2
    assert power[600:720].sum() > 0.999 * power.sum()
    assert level(sound, 1.3, 1.5) == pytest.approx(level(sound), abs=0.2)
    assert level(sound, 1.6, 2) < -100


def test_a_sample_without_a_loop_ends(played):
    sound = played(font_of({}), (69, 0, 1, 127))
    assert level(sound, 0, 0.17) > -20 > -100 > level(sound, 0.19, 1)


def test_keys_and_velocities_choose_zones_and_a_preset_adds_to_them(played):
    low = {Parameter.KEYS: 69 * 256, Parameter.VELOCITIES: 127 * 256 + 64}
    high = {Parameter.KEYS: 127 * 256 + 70, Parameter.COARSE_TUNE: -12}
    font = font_of(low, high, shared=LOOPED | {Parameter.COARSE_TUNE: 5}, preset={Parameter.COARSE_TUNE: 7})
    assert frequency(played(font, (69, 0, 1, 100))) == 880
    assert frequency(played(font, (74, 0, 1, 100))) == 440
    assert not played(font, (69, 0, 1, 40)).any()


def test_velocity_envelope_filter_and_pan_set_the_level(played):
    def change(zone, velocity=127, **options):
        return level(played(font_of(LOOPED | zone), (69, 0, 1, velocity), **options)) - full

    full = level(played(font_of(LOOPED), (69, 0, 1, 127)))
    assert change({}, velocity=64) == pytest.approx(-11.9, abs=0.1)
    assert change({Parameter.VOLUME_ENVELOPE + 4: 200}) == pytest.approx(-19.6, abs=0.5)  # its sustain
    assert change({Parameter.CUTOFF: 4500}) == pytest.approx(-24, abs=0.5)  # two octaves down
    assert change({}, pan=-1) == pytest.approx(3, abs=0.1)


def test_a_closed_hi_hat_cuts_off_an_open_one():
    def after(*notes):
        track = Track("Drums", "drums", 0, tuple(PlayedNote(*note) for note in notes))
        return level(play(track, read_soundfont(default_path()), (128, 0), 1, RATE), 0.3, 0.5)

    assert after((46, 0, 0.1, 127), (42, 0.15, 0.1, 20)) < after((46, 0, 0.1, 127)) - 20


def test_a_font_plays_the_parts_that_it_has(slmg, tmp_path):
    song = song_of(accompaniment="pop")
    font = font_of(LOOPED | {Parameter.FINE_TUNE: 50}, program=arrange(song).melody_track.program)
    (tmp_path / "sharp.sf2").write_bytes(font)
    with pytest.warns(SlmgWarning, match=r"sharp\.sf2: has no instrument for the \w+ part, so the default"):
        song.save(tmp_path / "band.wav", instrumental=True, soundfont=tmp_path / "sharp.sf2")
    song_of().save(tmp_path / "song.json")
    assert (
        slmg("convert", "song.json", "--instrumental", "--soundfont", "sharp.sf2", "-o", "song.wav")[0] == 0
    )
    assert cents_off(song, *decoded((tmp_path / "song.wav").read_bytes())) == pytest.approx(50, abs=8)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "no such file"),
        (b"", "is not a SoundFont"),
        (b"PK\x03\x04" + bytes(99), "is not a SoundFont"),
        (font_of({})[:5000], "is a damaged SoundFont: it is cut short"),
        (font_of({}).replace(b"shdr", b"junk"), "is a damaged SoundFont: a table is missing"),
        (font_of(), "is a SoundFont without instruments"),
    ],
    ids=range(6),
)
def test_a_bad_font_is_refused_before_anything_is_composed(slmg, tmp_path, data, cause):
    if data is not None:
        (tmp_path / "font.sf2").write_bytes(data)
    code, output, message = slmg("compose", "--soundfont", "font.sf2", "-o", "song.mp3")
    assert (code, output) == (1, "")
    assert f"font.sf2: {cause}" in message


def test_a_font_without_a_recording_is_a_mistake(slmg):
    assert (
        "--soundfont is for a recording" in slmg("compose", "--soundfont", default_path(), "-o", "a.mid")[2]
    )


def test_a_font_with_any_settings_or_damage_plays_or_is_refused(played):
    random, heard = Random(0), 0
    for _ in range(150):
        zone = {random.randrange(59): random.randint(-(2**15), 2**15 - 1) for _ in range(4)}
        font = bytearray(font_of(LOOPED | zone))
        font[-random.randint(1, 330)] = random.randrange(256)
        with suppress(SlmgError, KeyError):  # a KeyError: the preset's number was the damaged byte
            sound = played(bytes(font), (random.randrange(128), 0, 0.2, 100))
            assert np.isfinite(sound).all()
            heard += sound.any()
    assert heard > 50
