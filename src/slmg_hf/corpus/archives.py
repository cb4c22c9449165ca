"""Read a data set's files from a folder, or from a tar or zip archive without unpacking it."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming

_ARCHIVE_ENDINGS = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_LARGEST_FILE = 16_000_000  # bytes: a larger one is of none of our data sets
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)

Wanted = Callable[[PurePosixPath], bool]
Files = Iterator[tuple[PurePosixPath, bytes]]


def _loose_files(folder: Path, is_wanted: Wanted) -> Files:
    for path in sorted(folder.resolve().rglob("*")):
        name = PurePosixPath(path.as_posix())
        if is_wanted(name) and path.is_file() and path.stat().st_size < _LARGEST_FILE:
            yield name, path.read_bytes()


def _packed_files(path: Path, is_wanted: Wanted) -> Files:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                for entry in archive.infolist():
                    if is_wanted(name := PurePosixPath(entry.filename)) and entry.file_size < _LARGEST_FILE:
                        yield name, archive.read(entry)
        else:
            with tarfile.open(path) as tar:
                for member in tar:
                    fits = member.isfile() and member.size < _LARGEST_FILE
                    if is_wanted(name := PurePosixPath(member.name)) and fits:
                        yield name, tar.extractfile(member).read()  # type: ignore[union-attr]
    except _DAMAGED as error:
        raise SlmgError("is not a whole tar or zip archive") from error
    except RuntimeError as error:  # from zipfile
        raise SlmgError("has a password, or an unusual compression: unpack it first") from error


def all_files(source: Path, is_wanted: Wanted) -> Files:
    """Those of an archive, or of a folder and the archives in it."""
    if not source.is_dir():
        yield from _packed_files(source, is_wanted)
        return
    yield from _loose_files(source, is_wanted)
    for path in sorted(source.rglob("*")):
        if path.name.endswith(_ARCHIVE_ENDINGS) and not path.name.startswith(".") and path.is_file():
            with naming(path.name):
                yield from _packed_files(path, is_wanted)
