from dataclasses import replace

import pytest
from made_songs import made_song
from study_visits import MARKUP

from slmg_hf.research.study.design import Design
from slmg_hf.research.study.store import Study
from slmg_hf.research.study.systems import make_pieces


@pytest.fixture(scope="session")
def study_folders(tmp_path_factory):
    """Two systems of four songs. One is labelled by its files, and the other by its subfolders."""
    alpha, beta = (tmp_path_factory.mktemp("systems") / name for name in ("alpha", "beta"))
    for seed in range(4):
        sentiment = "negative" if seed % 2 else "positive"
        (beta / sentiment).mkdir(parents=True, exist_ok=True)
        alpha.mkdir(exist_ok=True)
        song = made_song(seed, 2)
        notes = [replace(song.notes[0], syllable=MARKUP), *song.notes[1:]]
        replace(song, notes=notes, sentiment=sentiment, lyrics="").save(alpha / f"{seed}.json")
        made_song(10 + seed, 2).save(beta / sentiment / f"{seed}.mid")
    return [str(alpha), str(beta)]


@pytest.fixture(scope="session")
def pieces(study_folders):
    return make_pieces(Design(songs=study_folders, lines=1))


@pytest.fixture
def study(tmp_path, study_folders, pieces):
    study = Study(tmp_path / "my-study")
    study.make(Design(songs=study_folders, lines=1, hear=4), pieces)
    return study
