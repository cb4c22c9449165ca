"""A checksum in each file of weights, so that damage is an error and not another song.

It is in the file's own metadata. So a file that another program has written has none, and opens unchecked.
"""

import json
import re
import shutil
from pathlib import Path
from typing import BinaryIO

from safetensors.torch import save_file
from torch import Tensor
from xxhash import xxh3_64

from slmg_hf.files import replacing

_FILES = ("model*.safetensors", "adapter_model.safetensors", "copy_filter.safetensors")
_KEY, _BLANK = "slmg_xxh3", "0" * 16  # the whole file is summed, with this in the checksum's place
_RECORDED = re.compile(rb'(?<="%s":")\w{16}' % _KEY.encode())
_WORD = 8  # bytes. A file starts with its header's length in so many, and the header is padded to a multiple
_LONGEST_HEADER, _CHUNK = 100_000_000, 2**20


def _weights_in(folder: Path) -> list[Path]:
    return [path for pattern in _FILES for path in sorted(folder.glob(pattern))]


def _read_header(file: BinaryIO) -> bytes:
    return file.read(min(int.from_bytes(file.read(_WORD), "little"), _LONGEST_HEADER))


def _checksum(header: bytes, file: BinaryIO) -> bytes:
    """Of the header and the rest of the file."""
    digest = xxh3_64(_RECORDED.sub(_BLANK.encode(), header))
    while chunk := file.read(_CHUNK):
        digest.update(chunk)
    return digest.hexdigest().encode()


def _with_blank(header: bytes) -> bytes:
    entries = json.loads(header)
    entries["__metadata__"] = {**entries.get("__metadata__", {}), _KEY: _BLANK}
    text = json.dumps(entries, separators=(",", ":")).encode()
    return text + b" " * (-len(text) % _WORD)


def record_checksums(folder: Path) -> None:
    """Write one into each file of weights in `folder` that has none."""
    for path in _weights_in(folder):
        with path.open("rb") as file:
            if _RECORDED.search(header := _read_header(file)):
                continue
            start, header = file.tell(), _with_blank(header)
            header = _RECORDED.sub(_checksum(header, file), header)
        with replacing(path) as draft, draft.open("wb") as new, path.open("rb") as old:
            new.write(len(header).to_bytes(_WORD, "little") + header)
            old.seek(start)
            shutil.copyfileobj(old, new)


def save_with_checksum(tensors: dict[str, Tensor], path: Path) -> None:
    """Unlike `record_checksums`, it needs no room for a second copy of the file."""
    save_file(tensors, path, {_KEY: _BLANK})
    with path.open("r+b") as file:
        header = _read_header(file)
        header = _RECORDED.sub(_checksum(header, file), header)
        file.seek(_WORD)
        file.write(header)


def is_damaged(path: Path) -> bool:
    with path.open("rb") as file:
        recorded = _RECORDED.search(header := _read_header(file))
        return recorded is not None and recorded[0] != _checksum(header, file)


def check_checksum(path: Path, cure: str = "copy it again") -> None:
    """The `cure` is for a file that is not a link in the Hub's cache."""
    if is_damaged(path):
        cure = f"delete {path.resolve()} to download it again" if path.is_symlink() else cure
        raise ValueError(f"{path.name} is damaged, and does not match its checksum: {cure}")


def check_checksums(folder: Path) -> None:
    for path in _weights_in(folder):
        check_checksum(path)
