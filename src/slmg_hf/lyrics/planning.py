"""What is settled before a line is written: the facts to mention, the mood, the style and the hook."""

from dataclasses import dataclass, replace

from slmg_hf.errors import SlmgError
from slmg_hf.lyrics.brief import KINDS_OF_SONG, Brief, sung_words
from slmg_hf.lyrics.judge import LineGoal, LineJudge
from slmg_hf.lyrics.page import MOODS, Page
from slmg_hf.lyrics.phrases import SMALL_IN_TITLES, Phrase
from slmg_hf.lyrics.protocols import Pen
from slmg_hf.lyrics.song_judge import SongJudge
from slmg_hf.request import Request
from slmg_hf.song import STYLES
from slmg_hf.text import parse_lyric, plain_words
from slmg_hf.text.word import CLINGING_WORDS, FUNCTION_WORDS

_MOST_FACTS = 6
_HOOK_LENGTHS, _USUAL_HOOK = range(3, 7), 5  # syllables
_AFTER_HOOK = 2  # syllables that its line needs in order to say something more
_OFF_USUAL_HOOK = 0.5  # nats against each syllable more or fewer
_HOOK_EFFORT = 0.8  # a share of the search's beams
_NO_FACTS = (FUNCTION_WORDS | CLINGING_WORDS | KINDS_OF_SONG).union(
    "who what about called named being not there this also still out off love loves likes lives turns".split()
)
_MOODS = dict.fromkeys(["happy", "funny", "tender", "proud"], "positive")
_MOODS |= dict.fromkeys(["sad", "angry", "afraid"], "negative")
# Nats against the styles that need a reason. To a model, any sad song is a blues.
_STYLES = dict.fromkeys(STYLES, 0.0) | {"blues": 3.0, "jazz": 2.0, "hymn": 1.5, "lullaby": 1.5}
_SOBER = 0.5  # of the temperature, for a note that must keep to the brief
_JOBS = {
    "chorus": "Chorus, which opens with the hook",
    "pre-chorus": "Pre-chorus, which builds up:",
    "bridge": "Bridge, a new thought:",
    "intro": "Intro, which sets the scene:",
    "outro": "Outro, a last word:",
}


@dataclass(frozen=True)
class LyricPlan:
    page: Page  # with the lyricist's notes, and a request that has the mood and style
    phrases: tuple[Phrase, ...]  # the names first, and then the facts
    hook: Phrase | None = None


def phrase(text: str, kind: str, request: Request) -> list[Phrase]:
    """A list of one, or an empty one if the text cannot be sung as part of a line."""
    try:
        return [Phrase.of(line, kind) for line in parse_lyric(text, request.say)[:1]]
    except SlmgError:
        return []


def brief_phrases(brief: Brief, request: Request, mentions: str | None = None) -> tuple[Phrase, ...]:
    """The brief's names, numbers and telling words. `mentions` are a lyricist's choice of those."""
    named, numbers, others = list(brief.names), list[str](), list[str]()
    for typed in brief.subject.split():
        word = typed.strip(".,;:!?()\"“”'").removesuffix("'s").removesuffix("’s")
        sung = sung_words(word) if any(map(str.isalnum, word)) else ()
        if not sung or set(sung) <= _NO_FACTS.union(*map(sung_words, named)):
            continue
        if any(map(str.isdigit, word)):
            numbers.append(" ".join(sung))
        elif mentions is None or word.lower() in mentions.lower():
            # A name that opens the brief, or was typed in lower case, has its capital among the mentions.
            is_name = mentions is not None and f" {word.capitalize()}" in f" {mentions}"
            (named if is_name and word.islower() else others).append(
                word.capitalize() if is_name else word.lower()
            )
    facts = list(dict.fromkeys([*numbers, *others]))[:_MOST_FACTS]
    texts = [*((name, "name") for name in named), *((fact, "fact") for fact in facts)]
    return tuple(each for text, kind in texts for each in phrase(text, kind, request))


def _with_note(page: Page, label: str, text: str) -> Page:
    return replace(page, notes=(*page.notes, f"{label} {text}")) if text else page


def _hook(pen: Pen, page: Page, song: SongJudge, phrases: tuple[Phrase, ...], room: int) -> Phrase | None:
    """It is searched for as a short line is, and has the brief's first name if that fits."""
    lengths = range(_HOOK_LENGTHS[0], min(max(room - _AFTER_HOOK, _HOOK_LENGTHS[0]), _HOOK_LENGTHS[-1]) + 1)
    if room < lengths[0]:
        return None
    name = tuple(each for each in phrases[:1] if each.kind == "name" and each.syllables <= lengths[-1])
    page = replace(page, notes=(*page.notes, "Hook:"))
    for needed in dict.fromkeys([name, ()]):
        goal = LineGoal(lengths, _USUAL_HOOK, _OFF_USUAL_HOOK, needed=needed, opens_stanza=True)
        if offers := pen.lines(page, LineJudge(song, goal), _HOOK_EFFORT):
            return _as_hook(offers[0].line.text, song, page.request)
    return None


def _as_hook(text: str, song: SongJudge, request: Request) -> Phrase | None:
    """As it would stand in the middle of a line, where only names have capitals."""
    words = text.strip(" .,;:!?").replace('"', "").split()
    has_telling_capitals = any(word.islower() and word not in SMALL_IN_TITLES for word in words)

    def is_name(at: int, word: str) -> bool:
        is_common = all(each in song.rules.ids for each in plain_words(word))
        return not word.isupper() and (not is_common or (has_telling_capitals and at > 0))

    bare = " ".join(word if is_name(at, word) else word.lower() for at, word in enumerate(words))
    return next(iter(phrase(song.with_capitals(bare), "hook", request)), None)


def plan_lyric(pen: Pen, page: Page, song: SongJudge, hook_room: int) -> LyricPlan:
    """The lyricist decides what the user left open. The hook must fit a line of `hook_room` syllables."""
    request, brief = page.request, page.brief
    mentions = pen.complete(page, "Mention:", boldness=0) if brief.text else ""
    phrases = brief_phrases(brief, request, mentions or None)
    song.learn_names(each.text for each in phrases if each.kind == "name")
    page = _with_note(page, "Mention:", mentions)

    moods = {mood: 0.0 for mood, sentiment in _MOODS.items() if request.sentiment in (None, sentiment)}
    mood = pen.choose(page, "Mood:", moods) if brief.text else None
    sentiment = request.sentiment or _MOODS.get(mood or "")
    page = _with_note(page, "Mood:", mood or MOODS.get(sentiment or "", ""))
    style = request.style or brief.style or pen.choose(page, "Style:", _STYLES)
    page = _with_note(page, "Style:", style or "")
    page = _with_note(page, "Point:", pen.complete(page, "Point:", _SOBER))

    hook = (
        _as_hook(request.title, song, request)
        if request.title
        else _hook(pen, page, song, phrases, hook_room)
    )
    if hook and hook.syllables <= hook_room:
        page = replace(page, notes=(*page.notes, "Hook:", hook.opening))
    else:
        hook = None
    return LyricPlan(replace(page, request=replace(request, sentiment=sentiment, style=style)), phrases, hook)


def section_heading(pen: Pen, page: Page, name: str, verses_before: int, is_open: bool) -> str:
    """With the section's job, which the lyricist words for itself if it has all of the section to write."""
    job = "a moment to picture:" if verses_before == 0 else "what happens next:"
    voice = " in the same voice," * bool(page.voice)
    label = _JOBS.get(name, f"Verse {verses_before + 1},{voice} {job}")
    if not label.endswith(":"):
        return label
    own = pen.complete(page, f"\n[{label}", _SOBER) if is_open else ""
    return f"{label} {own}" if own else label.partition(",")[0]
