"""Plans, for any outline: they need no model."""

from itertools import pairwise
from random import Random

import numpy as np
import pytest
from made_songs import made_song

from slmg_hf import Note, Song
from slmg_hf.composing.analysis import analyse, phrases_of
from slmg_hf.composing.plan import HOME, NEW, SAME_RHYTHM, SAME_TUNE
from slmg_hf.composing.planning import plan_song
from slmg_hf.lyrics.outline import outline_song
from slmg_hf.music.rhythm import bar_ticks
from slmg_hf.music.style import style_for
from slmg_hf.request import METER_NAMES, Request
from slmg_hf.song import STYLES
from slmg_hf.text.lexicon import SPECIAL_TOKENS, Lexicon

NO_WORDS = Lexicon(SPECIAL_TOKENS, {})


def plan_of(**options):
    request = Request(**options)
    return plan_song(outline_song("", request, Random(request.seed)), request, NO_WORDS)


@pytest.mark.parametrize("seed", range(40))
def test_every_phrase_has_room_and_a_chord(seed):
    rng = Random(seed)
    plan = plan_of(
        seed=seed,
        style=STYLES[seed % len(STYLES)],
        meter=rng.choice(list(METER_NAMES)),
        tempo=rng.choice([None, 30, 300]),
        line_syllables=[rng.randint(1, 24) for _ in range(rng.randint(1, 5))],
        form=rng.choice([None, "verse chorus verse bridge chorus"]),
        chords=rng.choice([None, None, "C G/B Am"]),
    )
    slots = plan.slots
    for phrase in phrases_of(slots):
        own = slots[phrase.slots]
        assert (own["earliest"] <= own["latest"]).all()
        assert (np.diff(own["latest"]) >= plan.setting.grid).all()
    assert all(bound % bar_ticks(plan.setting.meter) == 0 for bound in plan.bounds)
    assert {bound / 12 for bound in plan.bounds[:-1]} <= {chord.start for chord in plan.chords}
    assert all(one.start < other.start for one, other in pairwise(plan.chords))
    assert (slots["recalls"] + slots["recalled_length"] <= np.arange(len(slots))).all()
    assert slots["ending"][slots["ends_song"]].tolist() == [HOME]


@pytest.mark.parametrize("lines", range(1, 7))
def test_a_blues_has_twelve_bars(lines):
    plan = plan_of(style="blues", lines=lines, seed=lines)
    assert plan.bounds[1] - plan.bounds[0] == 12 * bar_ticks((4, 4))
    assert plan.setting.swing


@pytest.mark.parametrize(
    ("brief", "sentiment", "style"),
    [
        ("a lullaby for a baby called Theo", "positive", "lullaby"),
        ("an angry break-up song", "negative", "rock"),
        ("an angry folk song", "negative", "folk"),
        ("my pet rock and a blue sky", "positive", "pop"),
        (None, "negative", "ballad"),
    ],
)
def test_the_style_follows_the_brief_and_then_the_sentiment(brief, sentiment, style):
    assert style_for(brief, sentiment) == style


def test_a_negative_rock_song_is_fast_and_a_lullaby_rocks_slowly():
    for seed in range(5):
        assert plan_of(style="rock", sentiment="negative", seed=seed).setting.tempo >= 120
        lullaby = plan_of(style="lullaby", sentiment="positive", seed=seed).setting
        assert lullaby.tempo <= 80
        assert lullaby.meter in ((3, 4), (6, 8))


def test_a_song_is_read_as_its_plan():
    tunes = [60, 62, 64, 67], [69, 67, 65, 62], [60, 62, 64, 67], [67, 64, 62, 60]
    notes = [
        Note("la", pitch, 8 * line + 3 + beat, 1, 4 * line + beat, line)
        for line, tune in enumerate(tunes)
        for beat, pitch in enumerate(tune)
    ]
    firsts = analyse(Song(notes), ()).slots[::4]
    assert firsts["anchor"].tolist() == [48, 144, 240, 336]  # each line has an upbeat
    assert firsts["likeness"].tolist() == [NEW, SAME_RHYTHM, SAME_TUNE, SAME_RHYTHM]
    assert (firsts["recalls"][2], firsts["shift"][2], firsts["ending"][3]) == (0, 192, HOME)


def test_the_search_tells_the_decoder_what_training_does(model, monkeypatch):
    """Notes that are given must get the same scores by either way."""
    from slmg_hf.models.features import song_syllables
    from slmg_hf.models.generator_steps import GeneratorSteps
    from slmg_hf.request import SearchSettings

    plain = made_song(3, 3)
    first = plain.notes[0]
    melisma = [Note(first.syllable, 60, 0, 0.25), Note("", 62, 0.25, first.duration - 0.25)]
    song = Song([*melisma, *plain.notes[1:]], chords=plain.chords, style="folk")
    searched, gap_scores = [], GeneratorSteps.gap_scores
    monkeypatch.setattr(
        GeneratorSteps, "gap_scores", lambda *a: searched.append(gap_scores(*a)) or searched[-1]
    )
    plan = analyse(song, song_syllables(song, model.bundle.lexicon))
    plan.given.onsets[-1] = -1  # with nothing to write, the search would ask no model
    model.search([plan], SearchSettings(b3=1))
    batch = model.bundle.processor(songs=song, return_tensors="pt")
    trained = model(**batch, countdown_hints=batch["countdown_ids"]).gap_logits[0].log_softmax(-1)
    assert np.concatenate(searched)[:, 0] == pytest.approx(trained.detach().numpy(), abs=1e-2)
