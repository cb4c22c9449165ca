import os

import pytest

import slmg_hf
from slmg_hf.cli import main


@pytest.fixture(scope="session")
def write():
    return slmg_hf.pipeline("slmg-transformer")


@pytest.fixture(scope="session")
def model():
    return slmg_hf.SlmgForSongGeneration.from_pretrained("slmg-transformer")


@pytest.fixture(scope="session")
def processor():
    return slmg_hf.SlmgProcessor.from_pretrained("slmg-transformer")


@pytest.fixture(scope="session")
def hub():
    """For tests that download a pretrained model. Only CI insists on them."""
    from slmg_hf.models.lyricist import can_download_base

    if not (os.environ.get("CI") or can_download_base("slmg-lyricist")):
        pytest.skip("the Hub cannot be reached")


@pytest.fixture
def slmg(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder, and return its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run
