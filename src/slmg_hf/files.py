"""Reading text, and writing files and folders whole or not at all."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from slmg_hf.errors import SlmgError

COLOUR_CODE = r"\x1b\[[0-9;]*[mK]"  # in text that was copied from a terminal
INVISIBLE = "[\0-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffc]"
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029]")
_EXISTS = "already exists: give --force to replace it"
_SCRATCH, _DRAFT, _ASIDE = ".slmg-draft-", "new", "old"  # a hidden folder, and what a write keeps in it
_LOCKED_WITHIN = 3600  # seconds after which even an empty scratch folder must have been locked


def decode_text(data: bytes) -> str:
    """The text in `data`, which may be UTF-8, UTF-16 or Windows-1252, without any colour codes."""
    import charset_normalizer

    matches = charset_normalizer.from_bytes(data, threshold=1.0, cp_isolation=["utf_8", "cp1252", "utf_16"])
    best = min(matches, key=lambda match: match.encoding != "utf_8" or b"\0" in data, default=None)
    if best is None:
        raise SlmgError("is not text in UTF-8, UTF-16 or Windows-1252")
    return re.sub(COLOUR_CODE, "", str(best))


def one_line(text: str) -> str:
    """`text` with a space for each character that would break a line, or that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def file_stem(title: str) -> str:
    """A short name for a song's file, which cannot lead to another folder."""
    return "-".join(re.findall(r"\w+", re.sub("['’]", "", title.lower())))[:40].strip("-") or "song"


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put `path` in front of the message of a user's or the operating system's error."""
    try:
        if isinstance(path, Path) and "\0" in str(path):
            raise SlmgError("a file's name cannot have a null character")
        yield
    except OSError as error:
        raise SlmgError(one_line(f"{path}: {(error.strerror or str(error)).lower()}")) from error
    except SlmgError as error:
        raise type(error)(one_line(f"{path}: {error}")) from error


def _new_scratch(folder: Path) -> Path:
    """A new hidden folder. `tempfile` would hang in a read-only one on Windows, trying name after name."""
    scratch = folder / f"{_SCRATCH}{secrets.token_hex(6)}"
    scratch.mkdir(0o700)
    return scratch


def check_can_write_in(folder: Path) -> None:
    """Refuse a read-only folder. It is tried out, since on Windows `os.access` says yes to every one."""
    try:
        _new_scratch(folder).rmdir()
    except PermissionError as error:
        raise SlmgError(f"the folder {folder} is read-only") from error


def check_can_make(folder: Path) -> None:
    """Refuse a folder that could not be made if it is missing, or written in if it is there."""
    with naming(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
        if not nearest.is_dir():
            raise SlmgError("is not a folder" if nearest == folder else f"{nearest} is not a folder")
        check_can_write_in(nearest)


def _lock(scratch: Path) -> AbstractContextManager[object]:
    """Raises an OSError if it is held. The system frees it when its process ends, however that happens."""
    from filelock import FileLock

    return FileLock(scratch / "lock", timeout=0)


def _discard(scratch: Path) -> None:
    """Remove a scratch folder, after putting back anything that was moved aside but never replaced."""
    if (scratch / _DRAFT).exists():
        for old in (scratch / _ASIDE).glob("*"):
            old.rename(scratch.parent / old.name)
    shutil.rmtree(scratch, ignore_errors=True)


def _is_past_locking(scratch: Path) -> bool:
    """Whether its writer has had time to lock it. Until then, a free lock does not show that it has died."""
    has_more = any((scratch / each).exists() for each in (_DRAFT, _ASIDE))
    return has_more or time.time() - scratch.stat().st_mtime > _LOCKED_WITHIN


def _undo_killed_writes(folder: Path) -> None:
    """Clear away the scratch folders of processes that were killed while they wrote."""
    for scratch in folder.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            if not scratch.is_symlink() and _is_past_locking(scratch):
                with _lock(scratch):  # fails if its writer lives
                    pass
                _discard(scratch)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder. It takes the place of `path` on success."""
    _undo_killed_writes(path.parent)
    scratch = _new_scratch(path.parent)
    with ExitStack() as cleanup:
        cleanup.callback(_discard, scratch)
        with suppress(OSError):  # on a disk without locks, nobody can take it for abandoned either
            cleanup.enter_context(_lock(scratch))
        (scratch / _ASIDE).mkdir()
        yield (draft := scratch / _DRAFT)
        with suppress(OSError):  # there may be nothing to replace, and not every disk has permissions
            shutil.copymode(path, draft)
        if draft.is_dir() and path.is_dir():
            path.rename(scratch / _ASIDE / path.name)
        draft.replace(path)


def check_new_file(path: Path, force: bool) -> Path:
    """Refuse a file that could not or must not be written. Return where it is, past any links."""
    with naming(path):
        target = Path(os.path.realpath(path))
        if os.path.lexists(target) and not target.is_file():
            raise SlmgError("is a folder" if target.is_dir() else "is not an ordinary file")
        if os.path.lexists(path) and not force:
            raise SlmgError(_EXISTS)
        if target.exists() and not os.access(target, os.W_OK):
            raise SlmgError("is read-only")
        if not target.parent.is_dir():
            raise SlmgError(f"the folder {target.parent} does not exist")
        check_can_write_in(target.parent)
        return target


def write_file(path: Path, data: bytes, force: bool = True) -> None:
    """Write the file whole, or not at all. One that is replaced keeps its permissions and symbolic links."""
    target = check_new_file(path, force)
    with naming(path), replacing(target) as draft, draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
        if not force:
            target.touch(exist_ok=False)  # another process may have taken the name meanwhile


def check_only_ours(
    folder: Path, is_ours: Callable[[str], object], advice: str = "choose a new or empty folder"
) -> None:
    """A folder that is replaced whole must hold nothing of the user's. `is_ours` gets each path within it."""
    for path in sorted(folder.rglob("*")):
        if not is_ours(name := path.relative_to(folder).as_posix()):
            raise SlmgError(f"{folder}: has {name}, which would be lost: {advice}")


def check_new_folder(folder: Path, marker: str, force: bool) -> None:
    """Refuse a folder that has files. `force` allows one that `marker` shows to be an earlier result."""
    with naming(folder):
        _undo_killed_writes(Path(os.path.realpath(folder)).parent)  # one may have moved this folder aside
        if folder.exists() and any(folder.iterdir()):
            if not (folder / marker).exists():
                raise SlmgError("has other files in it: choose a new or empty folder")
            if not force:
                raise SlmgError(_EXISTS)
        folder.parent.mkdir(parents=True, exist_ok=True)
        check_can_write_in(folder.parent)
