"""Speech taken apart into resonances and voicing, and put together again at any pitch and pace.

The analysis follows the idea of Morise's CheapTrick: a window of three periods, and a spectrum smoothed
over one harmonic. The synthesis filters a pulse train and noise.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft

from slmg_hf.render.singing.speech import SPEECH_RATE
from slmg_hf.render.sound import eased

HOP = 128  # samples from one frame to the next
STEP = HOP / SPEECH_RATE
_SIZE = 1024
_FREQUENCIES = np.fft.rfftfreq(_SIZE, 1 / SPEECH_RATE).astype(np.float32)
_OFFSETS = np.arange(_SIZE, dtype=np.float32) - _SIZE / 2
_BINS = np.arange(len(_FREQUENCIES))
_BLOCK = 256  # frames at a time, to bound the memory that a long phrase takes
_MOST_HARMONICS = 48  # that count towards a vowel's level
_FLOOR = 1e-12
_BELOW_USUAL, _ABOVE_USUAL = 1.6, 1.9  # the ratios within which a speaker's pitch is sought
_HIGHEST_PERIODIC = 2500  # hertz: above it, even a vowel is too noisy to show its period
_SHORT_PERIODS = 0.1  # the likeness that a period twice as long must gain, or it is an octave too low
_HISS_LIKENESS, _VOWEL_LIKENESS = 0.35, 0.6  # of one period to the next
_HIGHEST_DARK, _DARK, _HUMMED = 800, 0.8, 0.95  # hertz, and the shares of the power below that in a hum


def _curve(values: dict[int, float]) -> np.ndarray:
    """A value for each frequency, from those at a few."""
    return np.interp(_FREQUENCIES, list(values), list(values.values())).astype(np.float32)


_VOWEL_NOISE = _curve({0: 0.001, 1000: 0.006, 3000: 0.015, 5000: 0.07, 8000: 0.6})  # its share of the power
_SOFTENING = _curve({4000: 1, 7000: 0.4})  # of a sharp s
_UPPER_HARMONICS = _curve({700: 0, 2500: 1, 5000: 1, 8000: 0.3})
_OF_THE_JAW = _curve({500: 1, 1400: 0.2, 3000: 0})  # how far each frequency follows it
_INHALING = _curve({250: 0, 1200: 1, 4000: 1, 8000: 0.1})
# Higher harmonics come up to 3 ms later. Were all in step, a low note would be a buzz of sharp peaks.
_SPREAD = -2 * np.pi * np.cumsum(_curve({0: 0, 1200: 0.003, 4000: 0.001})) * _FREQUENCIES[1]


@dataclass(frozen=True)
class Frames:
    power: np.ndarray  # [frames, frequencies]: the spectrum without the ripple of its harmonics
    voicing: np.ndarray  # [frames]: from 0 for a hiss to 1 for a vowel


@dataclass(frozen=True)
class Delivery:
    """How speech is to be sung. Each array has a value for every new frame."""

    places: np.ndarray  # which spoken frame sounds there
    frequencies: np.ndarray
    tone_gains: np.ndarray
    hiss_gains: np.ndarray  # of the consonants that have no pitch
    brightness: np.ndarray  # decibels added to the upper harmonics
    formants: float  # scales the frequencies of the resonances
    jaw: float  # scales the lowest one further
    breathiness: float  # scales the noise in a vowel


def _window(lengths: np.ndarray) -> np.ndarray:
    """Hann windows of unit energy."""
    window = np.cos(np.pi * np.clip(_OFFSETS / lengths[:, None].astype(np.float32), -0.5, 0.5)) ** 2
    return window / np.linalg.norm(window, axis=1, keepdims=True)


def _smoothed(power: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each frame's mean over so many hertz."""
    reaches = np.clip(widths / _FREQUENCIES[1] / 2, 0.5, _SIZE // 8)  # bins either side
    margin = int(reaches.max()) + 2
    sums = np.pad(power, ((0, 0), (margin, margin)), "reflect").cumsum(1, dtype=float)
    windows, rows = sliding_window_view(sums, len(_BINS), 1), np.arange(len(power))

    def summed_to(offsets: np.ndarray) -> np.ndarray:
        whole, share = np.divmod(margin - 0.5 + offsets, 1)
        below = windows[rows, whole.astype(int)]
        return below + share[:, None] * (windows[rows, whole.astype(int) + 1] - below)

    smooth = ((summed_to(reaches) - summed_to(-reaches)) / (2 * reaches[:, None])).astype(np.float32)
    return np.maximum(smooth, 1e-9 * smooth.max(1, keepdims=True) + _FLOOR)


def _pitch(frames: np.ndarray, usual: float) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's frequency and voicing, from the autocorrelation of its lower part."""
    window = _window(np.array([min(5 * SPEECH_RATE / usual, 0.75 * _SIZE)]))
    power = np.abs(rfft(frames * window)) ** 2
    lags = np.arange(int(SPEECH_RATE / usual / _ABOVE_USUAL), int(SPEECH_RATE / usual * _BELOW_USUAL))
    own = irfft(np.abs(rfft(window)) ** 2)[:, lags]
    low = irfft(power * (_FREQUENCIES < _HIGHEST_PERIODIC))
    likeness = low[:, lags] / (low[:, :1] + 0.05 * irfft(power)[:, :1] + _FLOOR) / own
    best = (likeness - _SHORT_PERIODS * np.log2(lags)).argmax(1)
    voicing = np.clip((likeness.max(1) - _HISS_LIKENESS) / (_VOWEL_LIKENESS - _HISS_LIKENESS), 0, 1)
    return np.where(voicing > 0.5, SPEECH_RATE / lags[best], 2 * usual), voicing


def analyse(samples: np.ndarray, usual: float) -> Frames:
    """`usual` is the speaker's usual pitch, in hertz."""
    frames = sliding_window_view(np.pad(samples, _SIZE // 2), _SIZE)[::HOP]
    frequency, voicing = _pitch(frames, usual)
    power = np.abs(rfft(frames * _window(3 * SPEECH_RATE / frequency))) ** 2
    power = _smoothed(power, frequency)
    # Nothing was heard below the speaker's pitch, so a lower singer gets the power of the first harmonic.
    lowest = np.round(frequency / _FREQUENCIES[1]).astype(int)[:, None] * (voicing[:, None] > 0.5)
    power = np.take_along_axis(power, np.maximum(_BINS, lowest), 1)
    darkness = power[:, _FREQUENCIES < _HIGHEST_DARK].sum(1) / power.sum(1)
    humming = np.clip((darkness - _DARK) / (_HUMMED - _DARK), 0, 1)  # it is voiced, even if it creaks
    return Frames(power, np.maximum(voicing, humming))


def _between(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows at fractional places."""
    places = np.clip(places, 0, len(values) - 1.001)
    below, share = places.astype(int), (places % 1).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return values[below] * (1 - share) + values[below + 1] * share


def _pulses(frequency: np.ndarray) -> np.ndarray:
    """Every harmonic that fits, all equally strong, with the power of white noise. The highest fades in."""
    phase = 2 * np.pi * (np.cumsum(frequency / SPEECH_RATE) % 1) + 1e-9
    count, share = np.divmod(np.maximum(SPEECH_RATE / 2 / frequency - 1, 0), 1)
    pulses = (
        np.sin((count + 0.5) * phase) / (2 * np.sin(phase / 2)) - 0.5 + share * np.cos((count + 1) * phase)
    )
    return (pulses * np.sqrt(4 * frequency / SPEECH_RATE)).astype(np.float32)


def _filters(power: np.ndarray) -> np.ndarray:
    """Spectra with that power, and with the least delay but for `_SPREAD`."""
    cepstrum = irfft(np.log(power + _FLOOR))[:, : _SIZE // 2]
    phase = rfft(cepstrum, _SIZE).imag + _SPREAD.astype(np.float32)
    return np.sqrt(power) * (np.cos(phase) + 1j * np.sin(phase))


def _caught(power: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The share of each frame's power that its harmonics catch. A high note's miss the lowest resonance."""
    spacing = frequencies[:, None] / _FREQUENCIES[1]
    bins = np.minimum(np.rint(spacing * np.arange(1, _MOST_HARMONICS)), _BINS[-1]).astype(int)
    return np.clip((np.take_along_axis(power, bins, 1) * spacing).sum(1) / power.sum(1), 1 / 4, 2)


def synthesise(frames: Frames, delivery: Delivery, random: np.random.Generator) -> np.ndarray:
    count = len(delivery.places)
    frame_times = np.arange((count + 1) * HOP) / HOP - 1
    pulses = _pulses(np.interp(frame_times, np.arange(count), delivery.frequencies))
    noise = random.standard_normal(len(pulses), np.float32)
    window = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
    spoken_bins = _BINS / delivery.formants / delivery.jaw**_OF_THE_JAW
    shifted = np.ascontiguousarray(_between(frames.power.T, spoken_bins).T * _SOFTENING)
    vowel_noise = np.minimum(_VOWEL_NOISE * delivery.breathiness, _VOWEL_NOISE[-1])
    sound = np.zeros((count + _SIZE // HOP, HOP), np.float32)
    for start in range(0, count, _BLOCK):
        block = slice(start, start + _BLOCK)
        places, frequencies = delivery.places[block], delivery.frequencies[block]
        power = _smoothed(_between(shifted, places), 0.6 * frequencies)  # [frames, frequencies]
        voicing = _between(frames.voicing, places)
        tone, hiss, brightness = (  # each [frames, 1]
            each[:, None].astype(np.float32)
            for each in (
                delivery.tone_gains[block] ** 2 * voicing / _caught(power, frequencies),
                delivery.hiss_gains[block] ** 2 * (1 - voicing),
                delivery.brightness[block] * np.log(10) / 10,
            )
        )
        tone = tone * np.exp(brightness * _UPPER_HARMONICS)
        spectra = _filters(power) * sum(
            rfft(sliding_window_view(source, 2 * HOP)[::HOP][block] * window, _SIZE) * np.sqrt(share)
            for source, share in ((pulses, tone * (1 - vowel_noise)), (noise, tone * vowel_noise + hiss))
        )
        for at, hops in enumerate(irfft(spectra).reshape(len(power), -1, HOP).swapaxes(0, 1)):
            sound[start + at :][: len(power)] += hops
    return sound.ravel()[HOP : (count + 3) * HOP]


def breath(vowel: np.ndarray, seconds: float, random: np.random.Generator) -> np.ndarray:
    """Air drawn in through a mouth that is set for the spectrum `vowel`. Its level is about 1."""
    count = round(seconds * SPEECH_RATE)
    colour = np.interp(np.linspace(0, _BINS[-1], count // 2 + 1), _BINS, vowel**0.25 * _INHALING)
    air = irfft(rfft(random.standard_normal(count)) * colour, count)
    progress = np.linspace(0, 1, count)
    return (air / air.std() * eased(progress / 0.65) * eased((1 - progress) / 0.35)).astype(np.float32)
