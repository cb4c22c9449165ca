"""A study's songs and answers, in one SQLite file. Rows are only ever added, a page's all at once."""

import hashlib
import json
import secrets
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from enum import Enum, auto
from pathlib import Path
from random import SystemRandom
from typing import NamedTuple

from slmg_hf.errors import SlmgError
from slmg_hf.files import naming
from slmg_hf.formats.json import to_dict
from slmg_hf.research.study.design import Candidate, Design, deal
from slmg_hf.research.study.questions import MUSICIANSHIP, PAGES, SONG_PAGES
from slmg_hf.song import Song

FILE_NAME, FORMAT = "study.sqlite", 1
_PATIENCE = 60  # seconds to wait for another listener's write
_MINE = "listener = (SELECT id FROM listeners WHERE token = ?)"
_SCHEMA = """
CREATE TABLE study (name TEXT, design TEXT);
CREATE TABLE songs (id INTEGER PRIMARY KEY, system TEXT, sentiment TEXT, song TEXT, mp3 BLOB);
CREATE TABLE listeners (id INTEGER PRIMARY KEY, token TEXT UNIQUE, musicianship INTEGER);
CREATE TABLE turns (listener INTEGER, number INTEGER, song INTEGER, PRIMARY KEY (listener, number));
CREATE TABLE given (
    listener INTEGER, number INTEGER, question TEXT, answer TEXT, PRIMARY KEY (listener, number, question)
);
CREATE VIEW answers AS
    SELECT listener, turns.song, system, sentiment, question, answer
    FROM given JOIN turns USING (listener, number) JOIN songs ON songs.id = turns.song
"""


class Piece(NamedTuple):
    system: str
    song: Song
    mp3: bytes


class Answer(NamedTuple):
    listener: int
    song: int
    system: str
    sentiment: str | None  # that the song was meant to have
    question: str
    answer: str


class Listener(NamedTuple):
    musicianship: int
    has_finished: bool


@dataclass(frozen=True)
class Position:
    """All that a listener may know of where they are."""

    ticket: str  # names this page of this listener's, so that a form from any other is known
    page: str
    total: int
    number: int = 0  # of the song, from 1
    mp3: bytes = b""
    lyrics: str = ""


class Outcome(Enum):
    """What became of a page's answers."""

    STORED = auto()  # now, or by the first click of a double one
    INCOMPLETE = auto()
    OUT_OF_DATE = auto()  # the listener has given that page other answers
    ANOTHERS = auto()  # the page is not this listener's


def alias_of(token: str) -> str:
    """Stands for a listener in addresses and forms. The token cannot be had from it."""
    return hashlib.sha256(token.encode()).hexdigest()[:24]


class Study:
    """Each call has its own connection, so threads and processes can share a study."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    @contextmanager
    def _transaction(self, mode: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _PATIENCE)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute(f"BEGIN {mode}")
                yield database
        except sqlite3.Error as error:
            raise OSError(f"{self.path}: {error}") from error

    def design(self) -> Design | None:
        """None, if the study has not been made."""
        if not self.path.is_file():
            return None
        with self._transaction() as database:
            if not database.execute("SELECT * FROM sqlite_master").fetchone():
                return None
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
                cause = (
                    "was made by a newer version: upgrade slmg-hf" if version > FORMAT else "is not a study"
                )
                raise SlmgError(f"{self.path}: {cause}")
            return Design(**json.loads(database.execute("SELECT design FROM study").fetchone()[0]))

    def make(self, design: Design, pieces: Sequence[Piece]) -> None:
        rows = [(system, song.sentiment, json.dumps(to_dict(song)), mp3) for system, song, mp3 in pieces]
        with naming(self.path.parent):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction("IMMEDIATE") as database:
            for statement in [*_SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT}"]:
                database.execute(statement)
            database.execute(
                "INSERT INTO study VALUES (?, ?)", [secrets.token_hex(4), json.dumps(asdict(design))]
            )
            database.executemany("INSERT INTO songs VALUES (NULL, ?, ?, ?, ?)", rows)

    def name(self) -> str:
        """A random one, which stays when the folder moves."""
        with self._transaction() as database:
            return database.execute("SELECT name FROM study").fetchone()[0]

    @staticmethod
    def _candidates(database: sqlite3.Connection) -> list[Candidate]:
        dealt = dict(database.execute("SELECT song, COUNT(*) FROM turns GROUP BY song"))
        songs = database.execute("SELECT id, system, sentiment FROM songs ORDER BY id")
        return [Candidate(song, system, sentiment, dealt.get(song, 0)) for song, system, sentiment in songs]

    def _deal(self, database: sqlite3.Connection) -> list[int]:
        design = json.loads(database.execute("SELECT design FROM study").fetchone()[0])
        return deal(self._candidates(database), design["hear"], SystemRandom())

    def _position(self, database: sqlite3.Connection, token: str) -> Position:
        def ticket(page: str, number: int = 0) -> str:
            return f"{alias_of(token)}.{page}.{number}"

        turns = database.execute(
            f"SELECT number, song FROM turns WHERE {_MINE} ORDER BY number", [token]
        ).fetchall()
        if not turns:
            return Position(ticket("welcome"), "welcome", len(self._deal(database)))
        given = set(database.execute(f"SELECT number, question FROM given WHERE {_MINE}", [token]))
        for number, song in turns:
            for page in SONG_PAGES:
                if (number, PAGES[page][0].name) not in given:
                    text, mp3 = database.execute(
                        "SELECT song, mp3 FROM songs WHERE id = ?", [song]
                    ).fetchone()
                    lyrics = "" if page == "melody" else json.loads(text)["lyrics"]
                    return Position(ticket(page, number), page, len(turns), number, mp3, lyrics)
        return Position(ticket("thanks"), "thanks", len(turns))

    def position(self, token: str) -> Position:
        """The first page that the listener with this token has not answered."""
        with self._transaction() as database:
            return self._position(database, token)

    @staticmethod
    def _of_another_page(
        database: sqlite3.Connection, token: str, ticket: str, form: Mapping[str, str]
    ) -> Outcome:
        owner, page, number, *_ = *ticket.split("."), "", ""
        if owner != alias_of(token) or not PAGES.get(page):
            return Outcome.ANOTHERS
        rows = database.execute(
            f"SELECT number, question, answer FROM given WHERE {_MINE}", [token]
        ).fetchall()
        if page == "welcome":  # two people may each have had one open
            [(stored,)] = database.execute("SELECT MAX(musicianship) FROM listeners WHERE token = ?", [token])
            is_same = not rows and str(stored) == form.get(MUSICIANSHIP.name)
            return Outcome.STORED if is_same else Outcome.ANOTHERS
        given = {(str(turn), question, answer) for turn, question, answer in rows}
        is_same = all((number, each.name, form.get(each.name)) in given for each in PAGES[page])
        return Outcome.STORED if is_same else Outcome.OUT_OF_DATE

    def answer(self, token: str, ticket: str, form: Mapping[str, str]) -> Outcome:
        """Store the answers to the listener's page. They are on the disk when this returns."""
        with self._transaction("IMMEDIATE") as database:
            position = self._position(database, token)
            if ticket != position.ticket:
                return self._of_another_page(database, token, ticket, form)
            if any(form.get(question.name) not in question.choices for question in PAGES[position.page]):
                return Outcome.INCOMPLETE
            if position.page == "welcome":
                database.execute(
                    "INSERT INTO listeners VALUES (NULL, ?, ?)", [token, form[MUSICIANSHIP.name]]
                )
                database.executemany(
                    "INSERT INTO turns SELECT id, ?, ? FROM listeners WHERE token = ?",
                    [(number, song, token) for number, song in enumerate(self._deal(database), start=1)],
                )
            else:
                database.executemany(
                    "INSERT INTO given SELECT id, ?, ?, ? FROM listeners WHERE token = ?",
                    [(position.number, each.name, form[each.name], token) for each in PAGES[position.page]],
                )
            return Outcome.STORED

    def read(self) -> tuple[list[Candidate], list[Listener], list[Answer]]:
        """The songs, the listeners and their answers, all at one moment."""
        with self._transaction() as database:
            listeners = database.execute(
                """SELECT musicianship, (SELECT COUNT(*) FROM turns WHERE listener = id)
                    = (SELECT COUNT(*) FROM given WHERE listener = id AND question = ?) FROM listeners""",
                [PAGES["ratings"][0].name],
            )
            answers = database.execute("SELECT * FROM answers ORDER BY listener, song, question")
            return (
                self._candidates(database),
                [*map(Listener._make, listeners)],
                [*map(Answer._make, answers)],
            )

    def sheet(self) -> list[Sequence[object]]:
        """The columns' names, and then a row for each song that a listener has judged."""
        names = [question.name for page in SONG_PAGES for question in PAGES[page]]
        answers = ", ".join(f"MAX(CASE question WHEN '{name}' THEN answer END) AS {name}" for name in names)
        with self._transaction() as database:
            rows = database.execute(
                f"""SELECT listener, musicianship, number AS place, turns.song, system, sentiment, {answers}
                FROM given JOIN turns USING (listener, number) JOIN songs ON songs.id = turns.song
                JOIN listeners ON listeners.id = listener
                GROUP BY listener, number ORDER BY listener, number"""
            )
            return [[column[0] for column in rows.description], *rows]
