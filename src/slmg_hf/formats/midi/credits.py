"""Who made a song, as a MIDI file's copyright notice, tags, karaoke headings and texts have it."""

import html
import re

from slmg_hf.formats.midi.events import Events, decode_or_skip
from slmg_hf.song import Credit
from slmg_hf.text.sheet.credits import copyright_in, credits_in

_TAGS = {"composer": "music", "lyrics": "words", "artist": "performed"}  # RP-026's
_TAG = re.compile(rf"\{{#({'|'.join(_TAGS)})=([^}}]+)", re.IGNORECASE)
_AT_EACH_END = 30  # events of a track, among which credits are sought
_LONGEST, _LONGEST_NOTICE = 300, 2000  # bytes
_SHORTEST_SUNG_NAME = 2  # words: "Written by Candlelight" may be a line of the song


def credits_of(text: str, may_be_sung: bool) -> list[Credit]:
    if tags := _TAG.findall(text):
        return [Credit(_TAGS[tag.lower()], name.strip()) for tag, name in tags if name.strip()]
    text = " ".join(text.removeprefix("@I").removeprefix("@T").strip("/\\").split())
    notice = copyright_in(text)
    return [notice] if notice else credits_in(text, _SHORTEST_SUNG_NAME if may_be_sung else 1)


def find_credits(events: Events) -> list[Credit]:
    found: list[Credit] = []
    for (_, kind), timed in events.texts.items():
        ends = timed if len(timed) <= 2 * _AT_EACH_END else [*timed[:_AT_EACH_END], *timed[-_AT_EACH_END:]]
        texts = decode_or_skip([text[:_LONGEST] for _, text in ends])
        found += [credit for text in texts for credit in credits_of(text, may_be_sung=kind == "lyrics")]
        for artist in [text[2:].strip() for text in texts if text.startswith("@T")][1:2]:  # after the title
            found += [Credit("author", artist)] * (bool(artist) and not credits_of(artist, may_be_sung=False))
    for notice in decode_or_skip([text[:_LONGEST_NOTICE] for text in events.copyrights[:_AT_EACH_END]]):
        for row in _rows(notice):
            found += credits_of(row, may_be_sung=False) or [Credit("copyright", row)]
    return list(dict.fromkeys(found))


def _rows(notice: str) -> list[str]:
    """Some players show a notice as HTML."""
    text = html.unescape(re.sub(r"</?(?:a|b|i|p)\b[^<>@]*>", "", re.sub(r"<br ?/?>", "\n", notice)))
    return [" ".join(row.split()) for row in text.splitlines() if row.strip()]
