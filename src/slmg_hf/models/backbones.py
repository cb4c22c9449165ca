"""The pretrained models under our adapters, which come from the Hub on first use."""

from pathlib import Path

from huggingface_hub import get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import httpx

from slmg_hf.errors import SlmgError

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
_PATIENCE = 4  # seconds


def _is_here(name: str) -> bool:
    return Path(name).is_dir() or all(isinstance(try_to_load_from_cache(name, file), str) for file in _FILES)


def is_available(name: str) -> bool:
    """Asks the Hub only once. Loading would retry for half a minute."""
    try:
        return _is_here(name) or bool(get_hf_file_metadata(hf_hub_url(name, _FILES[0]), timeout=_PATIENCE))
    except (OSError, httpx.HTTPError):
        return False


def backbone_options(name: str) -> dict[str, bool]:
    """For `from_pretrained`. A model that is already here loads without waiting on the network."""
    if not is_available(name):
        raise SlmgError(f"the base model {name} cannot be downloaded: check the network")
    return {"local_files_only": _is_here(name)}
