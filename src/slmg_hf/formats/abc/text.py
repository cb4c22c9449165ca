"""ABC's text strings: their escapes for accents and for characters that have a meaning."""

import html
import re
import unicodedata

_ACCENTS = {"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", '"': "\u0308", "=": "\u0304"}
_ACCENTS |= {"c": "\u0327", ",": "\u0327", "u": "\u0306", "v": "\u030c", "H": "\u030b", ";": "\u0328"}
_LIGATURES = {
    "ss": "ß",
    "AE": "Æ",
    "ae": "æ",
    "OE": "Œ",
    "oe": "œ",
    "AA": "Å",
    "aa": "å",
    "/O": "Ø",
    "/o": "ø",
}
_LIGATURES |= {"DH": "Ð", "dh": "ð", "TH": "Þ", "th": "þ", "oA": "Å", "oa": "å"}

ESCAPE = (
    r"\\u[0-9a-fA-F]{4}|\\U[0-9a-fA-F]{8}|\\[0-3][0-7]{2}|&#?\w{1,10};"
    rf"|\\(?:{'|'.join(_LIGATURES)})|\\[{re.escape(''.join(_ACCENTS))}][A-Za-z]|\\."
)


def unescape(text: str) -> str:
    return re.sub(ESCAPE, _character, text)


def _character(match: re.Match[str]) -> str:
    escape = match[0][1:]
    if match[0].startswith("&"):
        return html.unescape(match[0])
    if len(escape) > 2:
        code = int(escape[1:], 16) if escape[0] in "uU" else int(escape, 8)
        return chr(code) if code < 0x110000 and not 0xD800 <= code < 0xE000 else "\ufffd"
    if len(escape) == 2:
        return _LIGATURES.get(escape) or unicodedata.normalize("NFC", escape[1] + _ACCENTS[escape[0]])
    return escape


def escape(text: str, special: str = "") -> str:
    """`text` on one line, with nothing in it that starts a comment or an escape, or is one of `special`."""
    text = "".join(c if c.isprintable() and c not in "\\%" + special else code_point(c) for c in text)
    return re.sub(r"&(?=#?\w+;)", lambda match: code_point(match[0]), text)


def in_ascii(text: str) -> str:
    return "".join(character if character.isascii() else code_point(character) for character in text)


def code_point(character: str) -> str:
    return f"\\u{ord(character):04x}" if character <= "\uffff" else f"\\U{ord(character):08x}"


def without_comment(line: str) -> str:
    return re.split(r"(?<!\\)%", line, maxsplit=1)[0].strip()
