"""Finding a model by its name, with one line for whatever goes wrong."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from huggingface_hub.errors import RepositoryNotFoundError
from transformers import PreTrainedConfig

from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, CONFIG
from slmg_hf.checkpoints.names import SONGWRITER, locate
from slmg_hf.downloads.availability import NO_CONNECTION, cached, cause_of, hub_error
from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line


def _check_reachable(repository: str, where: Mapping[str, Any]) -> None:
    """Fail at once if the network is down. Other failures are left to loading, which explains them better."""
    is_here = any(cached(repository, file, **where) for file in (CONFIG, ADAPTER_CONFIG))
    if is_here or where.get("local_files_only"):
        return
    error = hub_error(repository, where.get("token"))
    if isinstance(error, NO_CONNECTION):
        raise ValueError("it is not a folder or in the cache, and the Hub cannot be reached") from error
    if isinstance(error, ImportError | ValueError):  # of a proxy, which Transformers would hide
        raise error


def _cause_of(error: Exception, found: str) -> str:
    not_found = error.__cause__
    if isinstance(not_found, RepositoryNotFoundError):
        missing = "it" if not_found.repo_id in (None, found) else not_found.repo_id  # or its base model
        return f"{missing} is neither a folder nor on the Hub, or is private and needs `hf auth login`"
    return cause_of(error)


@contextmanager
def loading(name: str | PathLike[str], where: Mapping[str, Any] | None = None) -> Iterator[str]:
    """Yield where the model `name` is, and turn a failure to load it into one line.

    Given the Hub's options as `where`, it fails at once if the model would need a network that is down.
    """
    if (found := locate(name)) == SONGWRITER:
        raise SlmgError(
            f"{SONGWRITER} only writes songs, by `slmg compose` or `pipeline`: it is not trained, "
            "and --like gives it your voice"
        )
    try:
        if where is not None and not Path(found).is_dir():
            _check_reachable(found, where)
        yield found
    except SlmgError:
        raise
    except Exception as error:  # the libraries raise every kind for a damaged file
        raise SlmgError(one_line(f"{name}: cannot be loaded: {_cause_of(error, found)}")) from error


def refuse_torch_dtype(options: Mapping[str, Any]) -> None:
    """Transformers would pass over it without a word, since we always give a `dtype`."""
    if "torch_dtype" in options:
        raise SlmgError("torch_dtype is now called dtype")


def model_kind(name: str | PathLike[str], **where: Any) -> str | None:
    """Its `model_type`. An adapter has none."""
    with loading(name, where) as found:
        return PreTrainedConfig.get_config_dict(found, **where)[0].get("model_type")
