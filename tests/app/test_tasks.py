"""The demo's tasks and their limits, without a server."""

import base64
import zlib
from dataclasses import replace

import pytest
from visits import CHORUS, SHORT, WITH_CHORUS, events_of, lines_of, tune_of

from slmg_hf import Chord, Note, Song
from slmg_hf.app import limits, links, server
from slmg_hf.app.sheets import sheet_of
from slmg_hf.checkpoints import base_models, default, songwriter

TOO_LONG = "The demo takes songs of at most 600 notes and 10 minutes."
TOO_MANY_WORDS = "The demo takes at most 3,000 characters and 600 syllables."
DAMAGED = "This link is damaged or cut short: ask for it again."


def text(song):
    return song.to_bytes("json").decode()


def songs_of(events):
    assert events[-1] == {"done": True}
    return [limits.read_song(event["sheet"]["song"]) for event in events if "sheet" in event]


def link_to(song):
    return {"link": links.pack(song)}


def upload(name, data):
    return {"name": name, "data": base64.b64encode(data).decode()}


@pytest.mark.parametrize(
    ("task", "arguments", "message"),
    [
        ("compose", {"words": "la " * 700}, TOO_MANY_WORDS),
        ("melody", {"words": "a" * 3001}, TOO_MANY_WORDS),
        ("melody", {}, "Type or paste a lyric first."),
        ("compose", {"tempo": 5}, "Tempo must be a number from 30 to 300, not 5."),
        ("compose", {"seed": "lucky"}, "Seed must be a whole number"),
        ("compose", {"takes": 5}, "Takes must be a whole number from 1 to 4, not 5."),
        ("compose", {"b3": 64}, "B3 must be a number from 1 to 12, not 64."),
        ("compose", {"lines": 400}, "The number of lines must be a whole number from 1 to 60, not 400."),
        ("compose", {"count": 1000}, "The demo has no option 'count'."),
        ("rewrite", {}, "The request is wrong: missing a required argument: 'song'."),
        (
            "rewrite",
            {"song": text(SHORT), "locked": [1, 2]},
            "Every line is locked: unlock those to rewrite.",
        ),
        ("rewrite", {"song": text(SHORT), "lines": [3]}, "A line must be a whole number from 1 to 2, not 3."),
        ("retype", {"song": text(SHORT), "line": 1, "text": "No", "locked": [1]}, "Line 1 is locked"),
        ("retype", {"song": text(SHORT), "line": 2, "text": "la " * 99}, "Line 2 has room for"),
        ("edit", {"song": "[1"}, "The song cannot be read: is truncated"),
        (
            "edit",
            {"song": text(replace(SHORT, notes=[Note("oh", 60, 0, 900)], lyrics="")), "tempo": 30},
            TOO_LONG,
        ),
        ("export", {"song": text(SHORT), "kind": "../wav"}, "The kind of file must be mp3"),
        ("open_link", {"link": "nonsense!"}, DAMAGED),
        ("open_link", {"link": link_to(SHORT)["link"][:-20]}, DAMAGED),
        ("open_link", {"link": base64.urlsafe_b64encode(zlib.compress(b" " * 10**7)).decode()}, TOO_LONG),
        ("open_link", link_to(Song([Note("la", 60, at, 1, at) for at in range(601)], tempo=200)), TOO_LONG),
        ("open_link", link_to(Song([Note("oh", 60, 900_000, 1)], accompaniment="band")), TOO_LONG),
        ("open_link", link_to(replace(SHORT, chords=[Chord("C", at / 999) for at in range(3001)])), TOO_LONG),
        ("open_link", link_to(replace(SHORT, title="long " * 3000)), TOO_MANY_WORDS),
        ("open_link", link_to(Song([Note("oh", 60, 0, 1, sounds="S " * 900 + "OW1")])), TOO_MANY_WORDS),
        ("open_file", upload("empty.mid", b""), "The file empty.mid is empty."),
        (
            "open_file",
            upload("a.txt", b"Roses are red"),
            "The file a.txt has no tune: paste its words under My",
        ),
        ("open_file", upload("a.mid", bytes(2 * 2**20 + 1)), "The demo takes files of at most 2 MB."),
        ("open_file", upload("a.abc", b"X:1\nK:C\n" + b"C" * 300_000), TOO_LONG),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_a_sentence(studio, task, arguments, message):
    events = events_of(studio, task, **arguments)
    assert events[-1]["error"].startswith(message)
    assert not any("sheet" in event for event in events)


def test_a_link_holds_the_very_song_but_not_its_brief():
    song, brief = replace(WITH_CHORUS, band_seed=2**62 + 1, origin={"seed": 2**63}), "for Ann, who is ill"
    described = replace(song, brief=brief, origin={**song.origin, "about": brief})
    assert links.unpack(sheet_of(described)["link"]) == song


def test_a_title_cannot_choose_where_a_download_goes():
    assert sheet_of(replace(SHORT, title='../../"x" <y>.exe'))["name"] == "x-y-exe"


def test_takes_are_the_pipelines_songs(studio, write):
    takes = songs_of(events_of(studio, "compose", words="We", lines=1, seed=3, takes=2))
    assert takes == [write("We", lines=1, seed=seed) for seed in (3, 4)]


def test_the_plot_ends_at_the_classifiers_verdict(studio, write):
    events = events_of(studio, "compose", words="Good morning", sentiment="both", lines=1, seed=0)
    curves = [event["confidence"] for event in events if "sheet" in event]
    for song, curve in zip(songs_of(events), curves, strict=True):
        assert [syllable for syllable, _ in curve] == [note.syllable for note in song.notes if note.syllable]
        assert curve[-1][1] == pytest.approx(
            write.bundle.classifier.positive_probability([song])[0], abs=1e-4
        )


@pytest.mark.parametrize(
    ("options", "changed"), [({}, [0, 4]), ({"only_here": True}, [0]), ({"locked": [5]}, [0])]
)
def test_a_typed_line_reaches_its_returns_unless_they_are_locked(studio, options, changed):
    [song] = songs_of(
        events_of(studio, "retype", song=text(WITH_CHORUS), line=1, text="Carry me on", **options)
    )
    assert [at for at, line in enumerate(lines_of(song)) if line == "Carry me on"] == changed
    assert lines_of(song)[5] == CHORUS[1]


@pytest.mark.parametrize(
    ("part", "line"), [("words", 3), ("tune", 3), ("both", 3), ("words", 1), ("tune", 1)]
)
def test_a_rewrite_leaves_a_locked_line(studio, part, line):
    events = events_of(studio, "rewrite", song=text(WITH_CHORUS), part=part, lines=[line], locked=[5], seed=0)
    [song] = songs_of(events)

    def sung(each, at):
        return [(note.syllable, note.pitch, note.start) for note in each.lines[at]]

    assert sung(song, 4) == sung(WITH_CHORUS, 4)
    assert sung(song, line - 1) != sung(WITH_CHORUS, line - 1)


def test_a_style_brings_chords_to_a_bare_tune(studio):
    [song] = songs_of(events_of(studio, "edit", song=text(replace(SHORT, chords=())), style="jazz"))
    assert (song.style, song.accompaniment, tune_of(song)) == ("jazz", "band", tune_of(SHORT))
    assert song.chords


def test_a_warning_goes_to_its_visitor_each_time(studio):
    for _ in range(2):
        events = events_of(
            studio, "melody", words="Ich weiß nicht was soll es bedeuten dass ich so traurig bin"
        )
        assert {"notice": "These words do not look English, and the models know only English."} in events


def test_a_models_own_settings_are_allowed(studio, monkeypatch):
    monkeypatch.setattr(studio.write.model.generation_config, "b3", 20, raising=False)
    assert studio.setup()["search"]["b3"] == 20
    assert songs_of(events_of(studio, "melody", words="Hello", b3=20))


@pytest.fixture
def no_songwriter(monkeypatch, write):
    monkeypatch.delenv(default.MODEL_VARIABLE)
    monkeypatch.setattr(songwriter, "is_here", lambda: False)
    monkeypatch.setattr(default, "_lack_of_room", lambda: "")
    monkeypatch.setattr(server, "pipeline", lambda name, device: write)


@pytest.mark.parametrize("is_online", [True, False])
def test_the_large_lyricist_is_offered_if_it_can_be_had(no_songwriter, monkeypatch, is_online):
    monkeypatch.setattr(base_models, "can_download_base", lambda name: is_online)
    setup = server.open_studio().setup()
    assert bool(setup["upgrade"]) == is_online
    assert ("cannot be downloaded, so slmg-transformer writes the words" in setup["notice"]) != is_online
    assert not server.open_studio("slmg-lyricist").setup()["upgrade"]


@pytest.mark.parametrize(("host", "is_offered"), [("127.0.0.1", True), (None, False), ("0.0.0.0", False)])
def test_only_the_machines_own_user_is_offered_the_download(no_songwriter, monkeypatch, host, is_offered):
    setups = []

    def stop_before_listening(studio):
        setups.append(studio.setup())
        raise KeyboardInterrupt

    monkeypatch.setattr(base_models, "can_download_base", lambda name: True)
    monkeypatch.setattr(server, "_warm_up", stop_before_listening)
    with pytest.raises(KeyboardInterrupt):
        server.serve(host=host)
    assert [(bool(setup["upgrade"]), setup["notice"]) for setup in setups] == [(is_offered, "")]


def test_a_port_that_cannot_exist_is_refused(slmg):
    code, _, message = slmg("demo", "--port", 70_000)
    assert (code, message) == (1, "slmg: --port must be a whole number from 1 to 65,535, not 70000\n")
