import os
import shutil

import pytest
from made_songs import SONGS, make_data, save_upstream

import slmg_hf
from slmg_hf.cli import main
from slmg_hf.corpus.dataset import build_corpus
from slmg_hf.corpus.upstream import LINE_LEVEL

PATIENCE = 60_000  # milliseconds, in a browser: the first song may download the voice

# On a machine that has the large songwriter, it would be the default of every test.
os.environ["SLMG_MODEL"] = "slmg-lyricist"
# Each worker has ports of its own, or one could take the port at which another's server is about to restart.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
os.environ["GRADIO_SERVER_PORT"] = str(7860 + 100 * _WORKER)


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
    from slmg_hf.checkpoints.base_models import can_download_base

    if not (os.environ.get("CI") or can_download_base("slmg-lyricist")):
        pytest.skip("the Hub cannot be reached")


@pytest.fixture(scope="session")
def upstream(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upstream")
    for seed, song in SONGS.items():
        save_upstream(song, folder / LINE_LEVEL / f"{seed}.npy")
    save_upstream(SONGS[0], folder / LINE_LEVEL / "cover.npy", transpose=2)
    return folder


@pytest.fixture(scope="session")
def corpus(upstream, tmp_path_factory, hub):
    folder = tmp_path_factory.mktemp("corpus") / "corpus"
    build_corpus(str(upstream), folder)
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return make_data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not (chromium or os.environ.get("CI")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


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
