"""Songs for the tests of MusicXML and ABC."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from slmg_hf.music.chords import QUALITIES, ChordSymbol
from slmg_hf.music.key import MODES, Key
from slmg_hf.song import Chord, Note, Section, Song

quickly = settings(
    max_examples=60, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

# An upbeat, a triplet, a melisma inside a word and one after it, accidentals, and a tie over a bar line.
LANTERN = Song(
    [
        Note("A", 62, 2, 1, 0, 0),
        Note("lan", 67, 3, 1 / 3, 1, 0),
        Note("", 69, 10 / 3, 1 / 3, 1, 0),
        Note("tern", 70, 11 / 3, 1 / 3, 1, 0),
        Note("swings", 73, 4, 3.5, 2, 0),
        Note("be", 72, 8, 0.75, 3, 1),
        Note("low", 61, 8.75, 0.25, 3, 1),
        Note("", 73, 9, 1, 3, 1),
        Note("us", 67, 10, 2, 4, 1),
    ],
    title="Lantern",
    key="G minor",
    meter=(3, 4),
    tempo=84,
    chords=[Chord("Gm", 3), Chord("A7b9/C#", 5), Chord("D7sus4", 9)],
    sections=[Section("verse", 0), Section("chorus", 1)],
)

_METERS = [(4, 4), (3, 4), (2, 2), (6, 8), (12, 8), (5, 4), (7, 8), (3, 16), (1, 1), (9, 32)]
_characters = st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from("-_*~|%&\\<>\"' 1.;u")
_texts = st.text(_characters, min_size=1, max_size=6).map(str.strip).filter(bool)
_roots = st.sampled_from(["C", "F#", "Bb", "G", "Db"])
_symbols = st.just("N.C.") | st.builds(
    lambda root, quality, change, bass: str(ChordSymbol.parse(f"{root}{quality}({change}){bass}")),
    _roots,
    st.sampled_from(list(QUALITIES)),
    st.sampled_from(["", "", "b9", "#11", "add2", "no3", "b5", "add7"]),
    st.just("") | _roots.map("/{}".format),
)


@st.composite
def songs(draw: st.DrawFn, texts: st.SearchStrategy[str] = _texts) -> Song:
    """Any song whose times lie on the grid of triplet 128th notes."""
    grid = draw(st.sampled_from([2, 4, 6, 12, 48]))
    has_words = draw(st.sampled_from([True, True, True, False]))
    notes, time, word, line = [], 0, 0, 0
    for at in range(draw(st.integers(1, 14))):
        step = draw(st.sampled_from(["word", "word", "syllable", "melisma", "line"])) if at else "syllable"
        word += has_words and step in ("word", "line")
        line += step == "line"
        time += draw(st.just(0) | st.integers(0, 5 * grid))
        length = draw(st.integers(1, grid) | st.integers(1, 6 * grid))
        text = draw(texts) if has_words and step != "melisma" else ""
        notes.append(Note(text, draw(st.integers(36, 96)), time / grid, length / grid, word, line))
        time += length
    starts = sorted(draw(st.sets(st.integers(0, time + 4 * grid), max_size=4)))
    named = sorted(draw(st.sets(st.integers(0, line), max_size=2)))
    return Song(
        notes,
        title=draw(st.just("") | texts),
        sentiment=draw(st.sampled_from([None, "positive", "negative"])),
        key=str(Key(draw(st.integers(-7, 7)), draw(st.sampled_from(MODES)))),
        meter=draw(st.sampled_from(_METERS)),
        tempo=draw(st.sampled_from([60, 108, 97.25])),
        chords=[Chord(draw(_symbols), start / grid) for start in starts],
        sections=[Section(draw(st.just("verse") | texts), line) for line in named],
        lyrics=draw(st.just("") | texts) if has_words else "",
        origin=draw(st.sampled_from([{}, {"model": "modèle", "seed": 7}])),
    )


plain_songs = songs(st.sampled_from(["la", "sun", "Oh,", "rise"]))


def sung(song: Song) -> str:
    """The syllables and pitches, as in "go/60 /62 home/64"."""
    return " ".join(f"{note.syllable}/{note.pitch}" for note in song.notes)


def timing(song: Song) -> list[tuple[float, float]]:
    return [(note.start, note.duration) for note in song.notes]
