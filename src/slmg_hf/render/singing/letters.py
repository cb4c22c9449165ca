"""The likely sound of a written syllable that the dictionary cannot settle."""

import re

from slmg_hf.text.dictionary import Phones

# The first rule that matches at a place wins. Each is a pattern, and its sounds in ARPAbet.
_LONG = "(?=(?:[^aeiouxy]|th|st)e[sd]?$)"  # before a silent e
_RULES = {
    "tion|cian": "SH AH0 N",
    "sion": "ZH AH0 N",
    "cious|tious": "SH AH0 S",
    "ture": "CH ER0",
    "ous$": "AH0 S",
    "(?<![aeiouy])le(?=[sd]?$)": "AH0 L",
    "eigh|ai(?!r)|ay|ei|ae": "EY1",
    "igh|ie$|ye$|uy": "AY1",
    "air|are$": "EH1 R",
    "ear|eer|ere$": "IH1 R",
    "ar+": "AA1 R",
    "o[aou]?r+": "AO1 R",
    "[euy]r+|ir+(?!e$)": "ER1",
    "ee|ea|ie|ey": "IY1",
    "oo|ew|ue|ui|eu": "UW1",
    "oa|oe|oh|ow$|o(?=l[dt])": "OW1",
    "ou|ow": "AW1",
    "oi|oy": "OY1",
    "au|aw|a(?=ll)": "AO1",
    "ah|aa|a$": "AA1",
    "eh": "EH1",
    "uh": "AH1",
    "ih": "IH1",
    f"a{_LONG}": "EY1",
    f"e{_LONG}|[eiy]$": "IY1",
    f"[iy]{_LONG}": "AY1",
    f"o{_LONG}|o$": "OW1",
    f"u{_LONG}|u$": "UW1",
    "^y(?=[aeiou])": "Y",
    "a": "AE1",
    "e": "EH1",
    "[iy]": "IH1",
    "o": "AA1",
    "u": "AH1",
    "t?ch(?!r)": "CH",
    "sh": "SH",
    "zh": "ZH",
    "th": "TH",
    "ph": "F",
    "wh": "W",
    "^wr|rh": "R",
    "^[gk]n": "N",
    "qu": "K W",
    "n(?=k)": "NG",
    "ng(?!e)": "NG",
    "mb$": "M",
    "(?<=[aeiou])g?h": "",
    "d?g(?=e$)|g(?=[ey])|j": "JH",
    "s?c(?=[eiy])": "S",
    "c[hk]?|kh|q": "K",
    "(?<=[bdglmnrvwy])s$|^x": "Z",
    "x": "K S",
    "gh": "G",
    "h": "HH",
    **{f"{letter}+": letter.upper() for letter in "bdfgklmnprstvwz"},
}
_SOUNDS = list(_RULES.values())
_PATTERN = re.compile("|".join(f"({pattern})" for pattern in _RULES))


def sound_out(syllable: str) -> Phones:
    """The sounds of a syllable in plain spelling, with exactly one vowel. One without letters is "la"."""
    matches = _PATTERN.finditer(syllable.replace("'", ""))
    phones = " ".join(_SOUNDS[(match.lastindex or 0) - 1] for match in matches).split() or ["L", "AA1"]
    first = next((at for at, phone in enumerate(phones) if phone[-1].isdigit()), None)
    if first is None:
        return (phones[0], "AH0", *phones[1:4])
    return (*phones[: first + 1][-4:], *[phone for phone in phones[first:] if not phone[-1].isdigit()][:4])
