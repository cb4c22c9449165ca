"""Writing where it is not allowed."""

import os
import tempfile
from types import SimpleNamespace

import pytest
from made_songs import made_song

from slmg_hf import SlmgError
from slmg_hf.files import check_new_folder, naming, replacing


@pytest.fixture
def protected(tmp_path, monkeypatch):
    """As on Windows, where such a folder looks writable, and `tempfile` tries name after name."""
    folder, refusals = tmp_path / "protected", []
    folder.mkdir()

    def refusing(make):
        def attempt(path, *arguments, **options):
            if str(path).startswith(f"{folder}{os.sep}"):
                refusals.append(path)
                assert len(refusals) < 10, "it would hang"
                raise PermissionError(13, "Access is denied")
            return make(path, *arguments, **options)

        return attempt

    for name in ("mkdir", "open"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(tempfile, "_os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    return folder


def test_a_protected_folder_is_refused_at_once(protected, slmg):
    with pytest.raises(SlmgError, match="is read-only"):
        made_song(0).save(protected / "song.json")
    with pytest.raises(SlmgError, match="is read-only"):
        check_new_folder(protected / "model", "config.json", force=False)
    with pytest.raises(SlmgError, match="access is denied"), naming(protected), replacing(protected / "new"):
        pass
    assert "is read-only" in slmg("publish", "--dry-run", protected)[2]
