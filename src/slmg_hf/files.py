"""Reading text, and writing files and folders whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from slmg_hf.errors import SlmgError


def decode_text(data: bytes) -> str:
    """The text in `data`, which may be UTF-8, UTF-16 or Windows-1252."""
    import charset_normalizer

    matches = charset_normalizer.from_bytes(data, threshold=1.0, cp_isolation=["utf_8", "cp1252", "utf_16"])
    best = min(matches, key=lambda match: match.encoding != "utf_8" or b"\0" in data, default=None)
    if best is None:
        raise SlmgError("is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put `path` in front of the message of a user's or the operating system's error."""
    try:
        yield
    except OSError as error:
        raise SlmgError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    except SlmgError as error:
        raise SlmgError(f"{path}: {error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path at which to build a file or folder. It takes the place of `path` on success."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".slmg-") as scratch:
        draft = Path(scratch, "new")
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.move(path, Path(scratch, "old"))
        draft.replace(path)


def write_file(path: Path, data: bytes) -> None:
    with naming(path), replacing(path) as draft:
        draft.write_bytes(data)


def check_new_folder(folder: Path, marker: str, force: bool) -> None:
    """Refuse a folder that has files. `force` allows one that `marker` shows to be an earlier result."""
    with naming(folder):
        if folder.exists() and any(folder.iterdir()):
            if not (folder / marker).exists():
                raise SlmgError("has other files in it: choose a new or empty folder")
            if not force:
                raise SlmgError("already exists: give --force to replace it")
        folder.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder.parent).close()
