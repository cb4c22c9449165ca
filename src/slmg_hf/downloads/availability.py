"""Whether a file can be had, found out at once. With the network down, loading retries for half a minute."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import HfFileMetadata, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx

from slmg_hf.errors import SlmgError
from slmg_hf.files import one_line

# A SOCKS proxy gives an ImportError, one that cannot be parsed a ValueError, and Xet a RuntimeError.
FAILURES = (OSError, httpx.HTTPError, httpx.InvalidURL, ImportError, ValueError, RuntimeError)
NO_CONNECTION = (httpx.ConnectError, httpx.ConnectTimeout)
_PATIENCE = 5  # seconds


class Unavailable(SlmgError):
    """Something is not in the cache, and cannot be downloaded."""


def cause_of(error: BaseException) -> str:
    if type(error.__cause__) is HfHubHTTPError:  # Transformers wraps one that it cannot explain
        error = error.__cause__
    if isinstance(error, HfHubHTTPError):
        return f"the Hub answered {error.response.status_code}"
    if isinstance(error, OfflineModeIsEnabled):
        return "offline mode is on"
    if isinstance(error, httpx.TransportError):
        return "check the network"
    if isinstance(error, ImportError) and "socksio" in str(error):
        return "a SOCKS proxy needs `pip install socksio`"
    return one_line(str(error).strip().partition("\n")[0])


@contextmanager
def downloading(subject: str) -> Iterator[None]:
    """Turn a failure into one line."""
    try:
        yield
    except FAILURES as error:
        raise Unavailable(f"{subject} cannot be downloaded: {cause_of(error)}") from error


def cached(repository: str, file: str, **where: Any) -> Path | None:
    """`where` has the Hub's options, such as `cache_dir`."""
    path = Path(where.get("subfolder", ""), file).as_posix()
    found = try_to_load_from_cache(repository, path, where.get("cache_dir"), where.get("revision"))
    return Path(found) if isinstance(found, str) else None


def ask_hub(repository: str, file: str = "config.json", **where: Any) -> HfFileMetadata:
    """A file's commit and ETag, from one request with a short timeout and no retries."""
    url = hf_hub_url(repository, file, revision=where.get("revision"))
    return get_hf_file_metadata(url, where.get("token"), _PATIENCE)


def hub_error(repository: str, token: str | bool | None = None) -> Exception | None:
    """What goes wrong when the Hub is asked about a model, if anything."""
    try:
        ask_hub(repository, token=token)
    except FAILURES as error:
        return error
    return None
