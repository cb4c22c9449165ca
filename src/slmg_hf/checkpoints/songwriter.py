"""Where the songwriter's weights come from, and where their 4-bit form is kept. It imports no torch."""

from pathlib import Path

from huggingface_hub import constants

from slmg_hf.downloads.pins import cached_revision

BASE = "HuggingFaceTB/SmolLM3-3B"
DOWNLOAD_BYTES, CONVERTED_BYTES, MEMORY_BYTES = 6_200_000_000, 2_200_000_000, 4_000_000_000
FOUR_BIT_WEIGHTS = "four_bit.safetensors"
_LAYOUT = 2  # of those weights. Raise it when they change, so that a cache is converted again


def cache_folder(cache_dir: str | Path | None = None) -> Path:
    """For what is worked out from a lyricist's weights. All of it can be made again."""
    return Path(cache_dir or constants.HF_ASSETS_CACHE, "slmg-hf")


def converted_folder(cache_dir: str | Path | None = None, name: str = "SmolLM3-3B") -> Path:
    """It exists whole or not at all."""
    return cache_folder(cache_dir) / f"four-bit-{_LAYOUT}" / name


def has_base(cache_dir: str | Path | None = None) -> bool:
    return cached_revision(BASE, cache_dir=cache_dir) is not None


def is_here(cache_dir: str | Path | None = None) -> bool:
    """Whether the songwriter can start without a large download."""
    return converted_folder(cache_dir).is_dir() or has_base(cache_dir)
