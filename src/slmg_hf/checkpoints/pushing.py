"""Sending a folder to the Hub: as one commit, in private unless told otherwise."""

import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi, ModelCard, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled
from huggingface_hub.utils import httpx, validate_repo_id

from slmg_hf.checkpoints.checksums import record_checksums
from slmg_hf.checkpoints.contents import ADAPTER_CONFIG, CARD, COPY_FILTER, read_json
from slmg_hf.checkpoints.names import is_hub_id
from slmg_hf.checkpoints.shipped import SHIPPED_COPY_FILTER
from slmg_hf.copy_filter import CopyFilter
from slmg_hf.downloads.availability import FAILURES, cause_of
from slmg_hf.errors import SlmgError, SlmgWarning

_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN to a token that can write"
_READABLE_FILTER = (
    "this model's copy filter is of version 0.1.0, and would give its songs away, so the package's own goes "
    "in its place: fine-tune on those songs again to keep the shared model from singing their lines"
)
_PUSH_OPTIONS = "repo_id private token revision create_pr commit_message commit_description tags".split()


def _explain(error: BaseException) -> str:
    if isinstance(error, HfHubHTTPError):
        answer = error.response
        if answer.status_code == 401:
            return f"the Hub does not accept the token: {_LOG_IN}"
        return f"the Hub answered {answer.status_code}: {error.server_message or answer.reason_phrase}"
    if isinstance(error, OfflineModeIsEnabled):
        return "offline mode is on: unset HF_HUB_OFFLINE"
    if isinstance(error, httpx.TransportError | ConnectionError):
        return f"the connection to the Hub failed ({str(error) or type(error).__name__}): try again"
    if isinstance(error, RuntimeError) and error.__cause__:  # a large file's upload wraps its errors
        return _explain(error.__cause__)
    return cause_of(error) if isinstance(error, ImportError) else str(error)


@contextmanager
def reaching(subject: str) -> Iterator[None]:
    """Turn a failure to talk to the Hub into one line."""
    try:
        yield
    except SlmgError:
        raise
    except FAILURES as error:
        raise SlmgError(f"{subject}: {' '.join(_explain(error).split())}") from error


def logged_in(token: str | bool | None = None) -> HfApi:
    if not (get_token() if token in (None, True) else token):
        raise SlmgError(f"there is no token for the Hub: {_LOG_IN}")
    return HfApi(token=token, library_name="slmg-hf")


def check_repo_id(repo_id: str, typed: str) -> None:
    """`typed` is the part of it that the user gave."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise SlmgError(f"{typed!r} is no name for the Hub: use letters, digits, - and _") from error


def withhold_readable_filter(folder: Path) -> None:
    """In a copy of a model that others may see, replace a copy filter from which songs can be worked out."""
    if (path := folder / COPY_FILTER).exists() and (own := CopyFilter.load(path)).is_readable:
        warnings.warn(_READABLE_FILTER, SlmgWarning, 1)
        own.with_readable_replaced(CopyFilter.load(SHIPPED_COPY_FILTER)).save(path)
        record_checksums(folder)


def prepare_to_send(folder: Path) -> None:
    """Withhold a readable copy filter. Refuse an adapter whose base is a folder on this machine."""
    withhold_readable_filter(folder)
    for path in folder.rglob(ADAPTER_CONFIG):
        base = str(read_json(path)["base_model_name_or_path"])
        if not is_hub_id(base) or Path(base).exists():
            raise SlmgError(
                f"the base model {base} is a folder: publish it, and put its Hub id in {ADAPTER_CONFIG}"
            )


def files_of(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def files_in_repository(info: Any) -> list[str]:
    """`info` is what `HfApi.repo_info` gave."""
    return [each.rfilename for each in info.siblings or []]


def commit_folder(
    api: HfApi, folder: Path, repo_id: str, repo_type: str, replaces: Sequence[str], **commit: Any
) -> CommitInfo:
    """Earlier files that match `replaces` go, and any others stay. If nothing changed, there is no commit."""
    files = files_of(folder)
    earlier = api.repo_info(repo_id, repo_type=repo_type, revision=commit.get("revision"))
    outdated = [
        name
        for name in files_in_repository(earlier)
        if name not in files and any(fnmatchcase(name, pattern) for pattern in replaces)
    ]
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        *(CommitOperationDelete(name) for name in outdated),
        *(CommitOperationAdd(name, path) for name, path in files.items()),
    ]
    commit["commit_message"] = commit.get("commit_message") or "Upload with slmg-hf"
    return api.create_commit(repo_id, operations, repo_type=repo_type, **commit)


def _add_tags(path: Path, tags: Sequence[str]) -> None:
    card = ModelCard.load(path)
    card.data.tags = list(dict.fromkeys([*(card.data.tags or []), *tags]))
    card.save(path)


class PrivateByDefault:
    """Takes the place of the stock `push_to_hub`, which makes public repositories and skips inner folders."""

    _replaces: ClassVar[Sequence[str]] = ()  # patterns of the earlier files that a push may delete

    def _save(self, folder: Path, *args: Any, **kwargs: Any) -> Any:
        return super().save_pretrained(str(folder), *args, **kwargs)  # type: ignore[misc]

    def save_pretrained(
        self, save_directory: str | PathLike[str], *args: Any, push_to_hub: bool = False, **kwargs: Any
    ) -> Any:
        folder = Path(save_directory)
        if folder.is_file():
            raise SlmgError(f"{folder}: is a file, not a folder")
        pushing = {name: kwargs.pop(name) for name in _PUSH_OPTIONS if name in kwargs}
        saved = self._save(folder, *args, **kwargs)
        if push_to_hub and kwargs.get("is_main_process", True):
            self.push_to_hub(**{"repo_id": folder.resolve().name, **pushing})
        return saved

    def push_to_hub(
        self,
        repo_id: str,
        *,
        commit_message: str | None = None,
        commit_description: str | None = None,
        private: bool | None = None,
        token: str | bool | None = None,
        revision: str | None = None,
        create_pr: bool = False,
        max_shard_size: int | str = "50GB",
        tags: str | Sequence[str] | None = None,
    ) -> CommitInfo:
        """Send it to a private repository. A public one, new or not, takes `private=False`."""
        check_repo_id(repo_id, repo_id)
        api = logged_in(token)
        with tempfile.TemporaryDirectory() as scratch, reaching(repo_id):
            folder = Path(scratch)
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            prepare_to_send(folder)
            if tags and (folder / CARD).exists():
                _add_tags(folder / CARD, [tags] if isinstance(tags, str) else tags)
            repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
            if private is not False and api.repo_info(repo_id).private is False:
                raise SlmgError(f"{repo_id}: is public, and a model can reveal its songs: pass private=False")
            if revision and not revision.startswith("refs/pr") and not create_pr:
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            return commit_folder(
                api,
                folder,
                repo_id,
                "model",
                self._replaces,
                revision=revision,
                create_pr=create_pr,
                commit_message=commit_message,
                commit_description=commit_description,
            )
