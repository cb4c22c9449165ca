"""Speech taken apart into resonances and voicing, and put together again at any pitch and pace.

The analysis follows the idea of Morise's CheapTrick: a window of three periods, and a spectrum smoothed
over one harmonic. The synthesis filters a pulse train and noise.
"""

from dataclasses import dataclass

import numpy as np
from numpy.fft import irfft, rfft
from numpy.lib.stride_tricks import sliding_window_view

from slmg_hf.render.sound import RATE

HOP = 128  # samples from one frame to the next
STEP = HOP / RATE
_SIZE = 1024
_FREQUENCIES = np.fft.rfftfreq(_SIZE, 1 / RATE).astype(np.float32)
_OFFSETS = np.arange(_SIZE, dtype=np.float32) - _SIZE / 2
_BREATH = np.interp(_FREQUENCIES, [0, 3000, 5000, 8000], [0.0005, 0.004, 0.15, 0.8]).astype(np.float32)
_SOFTENING = np.interp(_FREQUENCIES, [4000, 7000], [1, 0.3]).astype(np.float32)  # of a sharp s
_BLOCK = 1024  # frames at a time, to bound the memory that a long phrase takes
_FLOOR = 1e-12


@dataclass(frozen=True)
class Frames:
    power: np.ndarray  # [frames, frequencies]: the spectrum without the ripple of its harmonics
    voicing: np.ndarray  # [frames]: from 0 for a hiss to 1 for a vowel


def _window(lengths: np.ndarray) -> np.ndarray:
    """Hann windows of unit energy."""
    window = np.cos(np.pi * np.clip(_OFFSETS / lengths[:, None], -0.5, 0.5), dtype=np.float32) ** 2
    return window / np.linalg.norm(window, axis=1, keepdims=True)


def _smoothed(power: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Each frame's mean over so many hertz."""
    lags = np.minimum(np.arange(_SIZE), _SIZE - np.arange(_SIZE)) / RATE
    smooth = rfft(irfft(power.astype(float)) * np.sinc(widths[:, None] * lags)).real
    return np.maximum(smooth, 1e-9 * smooth.max(1, keepdims=True) + _FLOOR).astype(np.float32)


def _pitch(frames: np.ndarray, usual: float) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's frequency and voicing, from the autocorrelation of its lower part."""
    window = _window(np.array([min(5 * RATE / usual, 0.75 * _SIZE)]))
    power = np.abs(rfft(frames * window)) ** 2
    lags = np.arange(int(RATE / usual / 1.9), int(RATE / usual * 1.6))
    own = irfft(np.abs(rfft(window)) ** 2)[:, lags]
    low = irfft(power * (_FREQUENCIES < 2500))
    likeness = low[:, lags] / (low[:, :1] + 0.05 * irfft(power)[:, :1] + _FLOOR) / own
    best = (likeness - 0.1 * np.log2(lags)).argmax(1)
    voicing = np.clip((likeness.max(1) - 0.35) / 0.25, 0, 1)
    return np.where(voicing > 0.5, RATE / lags[best], 2 * usual), voicing


def analyse(samples: np.ndarray, usual: float) -> Frames:
    """`usual` is the speaker's usual pitch, in hertz."""
    frames = sliding_window_view(np.pad(samples, _SIZE // 2), _SIZE)[::HOP]
    frequency, voicing = _pitch(frames, usual)
    power = np.abs(rfft(frames * _window(3 * RATE / frequency))) ** 2
    power = _smoothed(power, frequency)
    lowest = np.round(frequency / _FREQUENCIES[1]).astype(int)[:, None] * (voicing[:, None] > 0.5)
    power = np.take_along_axis(power, np.maximum(np.arange(power.shape[1]), lowest), 1)
    darkness = power[:, _FREQUENCIES < 800].sum(1) / power.sum(1)  # a dark sound is a hum, even if it creaks
    return Frames(power, np.maximum(voicing, np.clip((darkness - 0.8) / 0.15, 0, 1)))


def _between(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The rows at fractional places."""
    places = np.clip(places, 0, len(values) - 1.001)
    below, share = places.astype(int), (places % 1).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    return values[below] * (1 - share) + values[below + 1] * share


def _pulses(frequency: np.ndarray) -> np.ndarray:
    """Every harmonic that fits, all equally strong, with the power of white noise. The highest fades in."""
    phase = 2 * np.pi * (np.cumsum(frequency / RATE) % 1) + 1e-9
    count, share = np.divmod(np.maximum(RATE / 2 / frequency - 1, 0), 1)
    pulses = (
        np.sin((count + 0.5) * phase) / (2 * np.sin(phase / 2)) - 0.5 + share * np.cos((count + 1) * phase)
    )
    return (pulses * np.sqrt(4 * frequency / RATE)).astype(np.float32)


def _minimum_phase(power: np.ndarray) -> np.ndarray:
    cepstrum = irfft(np.log(power + _FLOOR))[:, : _SIZE // 2]
    cepstrum[:, 0] /= 2
    return np.exp(rfft(cepstrum, _SIZE))


def synthesise(
    frames: Frames, places: np.ndarray, frequency: np.ndarray, gain: np.ndarray, formants: float
) -> np.ndarray:
    """The three arrays have a value for each new frame. `places` say which of `frames` sounds there.

    `formants` scales the frequencies of the resonances, as a smaller or larger throat would.
    """
    count = len(places)
    pulses = _pulses(np.interp(np.arange((count + 1) * HOP) / HOP - 1, np.arange(count), frequency))
    noise = np.random.default_rng(0).standard_normal(len(pulses), np.float32)
    window = np.hanning(2 * HOP + 1)[:-1].astype(np.float32)
    shifted = _between(frames.power.T, np.arange(len(_FREQUENCIES)) / formants).T * _SOFTENING
    sound = np.zeros((count + _SIZE // HOP, HOP), np.float32)
    for start in range(0, count, _BLOCK):
        block = slice(start, start + _BLOCK)
        power = _between(shifted, places[block]) * gain[block, None].astype(np.float32) ** 2
        voiced = _between(frames.voicing, places[block])[:, None].astype(np.float32) * (1 - _BREATH)
        shares = ((pulses, _smoothed(power, 0.6 * frequency[block]) * voiced), (noise, power * (1 - voiced)))
        spectra = sum(
            rfft(sliding_window_view(source, 2 * HOP)[::HOP][block] * window, _SIZE) * _minimum_phase(share)
            for source, share in shares
        )
        for at, hops in enumerate(irfft(spectra).reshape(len(power), -1, HOP).swapaxes(0, 1)):
            sound[start + at :][: len(power)] += hops
    return sound.ravel()[HOP:]
