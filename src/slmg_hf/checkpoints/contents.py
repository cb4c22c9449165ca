"""The files that make a checkpoint. Nothing else in its folder is ever copied or sent."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
from transformers.utils import cached_file, extract_commit_hash

from slmg_hf.checkpoints.card import read_card
from slmg_hf.checkpoints.checksums import check_checksums
from slmg_hf.checkpoints.songwriter import FOUR_BIT_WEIGHTS
from slmg_hf.errors import SlmgError

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")
CARD, CONFIG, ADAPTER_CONFIG = "README.md", "config.json", "adapter_config.json"
COPY_FILTER = "copy_filter.safetensors"
REMOTE_MODULE = "modeling_slmg"
LYRICIST_FOLDER = "lyricist"  # in a composer that has one

# The names and patterns of the files. A "stock" model is one of Transformers' own, or an adapter for one.
_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_ADAPTER_FILES = (ADAPTER_CONFIG, _ADAPTER_WEIGHTS)
_INDEX, _SHARDS = "model.safetensors.index.json", "model*-?????-of-?????.safetensors"
_VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt")  # a tokenizer has one
_TOKENIZER_FILES = (
    *_VOCABULARIES,
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "merges.txt",
    "chat_template.jinja",
)
_WHOLE_MODEL_FILES = (
    CONFIG,
    "generation_config.json",
    *_TOKENIZER_FILES,
    "model.safetensors",  # the weights come last, so a download that has them was not cut short
    _INDEX,
    FOUR_BIT_WEIGHTS,
)
_STOCK_FILES = (CARD, *_ADAPTER_FILES, *_WHOLE_MODEL_FILES, _SHARDS)
_OWN_FILES = (COPY_FILTER, "lexicon.json", "processor_config.json", "words.json")
MODEL_FILES = tuple(
    folder + name
    for folder in ("", "classifier/", "note_tokenizer/", "classifier/note_tokenizer/", f"{LYRICIST_FOLDER}/")
    for name in (*_STOCK_FILES, *_OWN_FILES, f"{REMOTE_MODULE}.py")
)

_REMOTE_CODE = '''"""What `trust_remote_code=True` runs. The classes come from the installed package."""

try:
    from slmg_hf import __getattr__  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError("this model needs the slmg-hf package, which is not on PyPI") from error
'''


def take_hub_options(options: dict[str, Any]) -> dict[str, Any]:
    """Remove from `options` those that say where a checkpoint is, and return them."""
    return {name: value for name in _HUB_OPTIONS if (value := options.pop(name, None)) is not None}


def write_remote_code(folder: Path) -> None:
    (folder / f"{REMOTE_MODULE}.py").write_text(_REMOTE_CODE, "utf-8")


def find_file(name: str, file: str, **where: Any) -> Path | None:
    """A file of the folder or Hub repository `name`, on this machine."""
    found = cached_file(name, file, _raise_exceptions_for_missing_entries=False, **where)
    return Path(found) if found else None


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text("utf-8")))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{path.name} is damaged") from error


def at_same_commit(name: str, file: Path, where: dict[str, Any]) -> dict[str, Any]:
    """Options that take the other files from the commit that `file` came from."""
    return where if Path(name).is_dir() else {**where, "revision": extract_commit_hash(str(file), None)}


def _shards(index: Path) -> list[str]:
    return sorted(set(read_json(index)["weight_map"].values()))


def is_complete(folder: Path) -> bool:
    """Whether a Transformers model has its tokenizer and all its weights."""
    weights = _shards(folder / _INDEX) if (folder / _INDEX).exists() else ["model.safetensors"]
    has_tokenizer = any((folder / name).exists() for name in _VOCABULARIES)
    return has_tokenizer and all((folder / name).exists() for name in weights)


def fetch_stock_model(name: str, **where: Any) -> Path | None:
    """The folder of an adapter or of a Transformers model, downloaded if need be, without any pickles."""
    config = find_file(name, ADAPTER_CONFIG, **where) or find_file(name, CONFIG, **where)
    if config is None:
        return None
    is_adapter = config.name == ADAPTER_CONFIG
    where = at_same_commit(name, config, where)
    # File by file, since `snapshot_download` needs a listing, which a mirror of the Hub may not give.
    for file in (CARD, *(_ADAPTER_FILES if is_adapter else _WHOLE_MODEL_FILES)):
        found = find_file(name, file, **where)
        if found and file == _INDEX:
            for shard in _shards(found):
                cached_file(name, shard, **where)
    if is_adapter and not config.with_name(_ADAPTER_WEIGHTS).exists():  # PEFT would look for a pickle
        raise ValueError(f"it has no {_ADAPTER_WEIGHTS}")
    check_checksums(config.parent)
    return config.parent


def fetch_lyricist(name: str, **where: Any) -> Path | None:
    """The folder of a causal language model. Any other is refused, as it would load with a random head."""
    if not (folder := fetch_stock_model(name, **where)):
        return None
    if (folder / ADAPTER_CONFIG).exists():
        config = read_json(folder / ADAPTER_CONFIG)
        writes = config.get("task_type") in (None, "CAUSAL_LM")
        if config.get("megatron_config"):  # PEFT would import a module that the checkpoint names
            raise ValueError("its adapter is for Megatron")
    else:
        writers = MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()
        writes = all(each in writers for each in read_json(folder / CONFIG).get("architectures") or [])
    if not writes:
        raise ValueError("it is not a causal language model, or an adapter for one")
    return folder.absolute()


def _stock_files(folder: Path) -> list[Path]:
    """A README that is not a card of ours is the user's, and no part of the model."""
    paths = [path for pattern in _STOCK_FILES for path in folder.glob(pattern)]
    return [path for path in paths if path.name != CARD or read_card(path)]


def copy_stock_model(source: Path | None, target: Path) -> None:
    """Put the model in `source`, or none, in the place of the one in `target`."""
    if source and not _stock_files(source):
        raise SlmgError(f"{source}: no longer holds the model that was loaded from it")
    if source and target.exists() and source.samefile(target):
        return
    for path in _stock_files(target):
        path.unlink()
    if source:
        target.mkdir(parents=True, exist_ok=True)
        for path in _stock_files(source):
            shutil.copyfile(path, target / path.name)
