"""The pretrained models that ours are built on or judged by, which come from the Hub on first use."""

from pathlib import Path
from typing import Any

from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, CONFIG, fetch_stock_model, is_complete, read_json
from slmg_hf.checkpoints.shipped import resolve
from slmg_hf.downloads.availability import Unavailable, ask_hub, cached, downloading
from slmg_hf.downloads.pins import PINS, cached_revision, served_revision


def _cached_folder(name: str, revision: str | None, cache_dir: str | Path | None) -> Path | None:
    config = cached(name, CONFIG, revision=revision, cache_dir=cache_dir)
    return config.parent if config and is_complete(config.parent) else None


def fetch_base(name: str, revision: str | None = None, **where: Any) -> Path:
    """The model's folder, downloaded unless it is in the cache. With no `revision`, its pin is used, if any.

    Of the Hub's options in `where`, only `cache_dir`, `token` and `local_files_only` count.
    """
    if Path(name).is_dir():
        return Path(name)
    cache_dir, token = where.get("cache_dir"), where.get("token")
    is_pinned = name in PINS and revision in (None, PINS[name].commit)
    if is_pinned:
        revision = cached_revision(name, cache_dir=cache_dir) or PINS[name].commit
    if folder := _cached_folder(name, revision, cache_dir):
        return folder
    if where.get("local_files_only"):
        raise Unavailable(f"the base model {name} is not in the cache, and local_files_only is set")
    with downloading(f"the base model {name}"):
        if is_pinned:
            revision = served_revision(name, token=token)
        else:
            ask_hub(name, revision=revision, token=token)
        folder = fetch_stock_model(name, revision=revision, cache_dir=cache_dir, token=token)
        if not (folder and is_complete(folder)):
            raise ValueError("it lacks a tokenizer, or weights in safetensors")
    return folder


def base_of(adapter: Path, /, **where: Any) -> Path:
    """The folder of an adapter's base model, at the revision that the adapter names."""
    config = read_json(adapter / ADAPTER_CONFIG)
    return fetch_base(config["base_model_name_or_path"], **where | {"revision": config.get("revision")})


def revision_to_record(name: str) -> str | None:
    """The commit of what `fetch_base` gives, for a new adapter to name. A folder has none."""
    if Path(name).is_dir():
        return None
    return PINS[name].commit if name in PINS else fetch_base(name).name


def can_download_base(name: str) -> bool:
    """Whether the base model of a shipped adapter is here. It is downloaded if need be."""
    try:
        base_of(Path(resolve(name)))
    except Unavailable:
        return False
    return True
