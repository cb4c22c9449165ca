"""Numbers as they are said: counts, years, money, times, fractions and Roman numerals."""

import re
import unicodedata

_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "pence"), "€": ("euro", "cent"), "¥": ("yen", "sen")}
_SAME_IN_PLURAL = ("pence", "yen", "sen")
_SCALES = {"k": "thousand", "m": "million", "bn": "billion"}
_UNITS = {
    "km": "kilometer",
    "kg": "kilo",
    "lb": "pound",
    "lbs": "pound",
    "ft": "foot",
    "°": "degree",
    "¢": "cent",
}
_LONGEST_COUNT = 12  # digits: a longer number is read out one by one
_YEARS = range(1100, 2100)
_ROMAN = re.compile("M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}

_WHOLE = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+"
_SIGN_AFTER_AMOUNT = re.compile(rf"(?<![\d.,])((?:{_WHOLE})(?:\.\d+)?)(?:([$£€¥])(?!\d)| ([$£€¥])(?! ?\d))")
_HALF_OF_DAY = r" ?(?P<half>[ap])(?:\.m\b\.?|m\b)"


def say_count(number: int, form: str = "cardinal") -> str:
    """`form` may also be "ordinal" or "year"."""
    from num2words import num2words

    return num2words(number, to=form).replace(",", "").replace("-", " ")


def roman_value(numeral: str) -> int | None:
    if not (numeral and _ROMAN.fullmatch(numeral)):
        return None
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(
        -value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True)
    )


def _digits(digits: str) -> str:
    return " ".join(say_count(int(digit)) if int(digit) else "oh" for digit in digits if digit.isdigit())


def _whole(written: str) -> str:
    digits = written.replace(",", "")
    if len(digits) > _LONGEST_COUNT or (digits.startswith("0") and len(digits) > 1):
        return _digits(digits)
    return say_count(int(digits))


def _decimal(whole: str, fraction: str | None) -> str:
    return f"{_whole(whole) if whole else ''} point {_digits(fraction)}" if fraction else _whole(whole)


def _counted(amount: str, unit: str) -> str:
    plural = "feet" if unit == "foot" else unit if unit in _SAME_IN_PLURAL else f"{unit}s"
    return f"{amount} {unit if amount == 'one' else plural}"


def _money(match: re.Match[str]) -> str:
    """$4 is "four dollars", $4.50 "four fifty", $0.50 "fifty cents", and $2m "two million dollars"."""
    (unit, small_unit), whole, cents = _CURRENCIES[match["sign"]], match["whole"] or "0", match["cents"]
    if scale := (match["scale"] or "").strip().lower():
        return _counted(f"{_decimal(whole, cents)} {_SCALES.get(scale, scale)}", unit)
    if not cents or not cents.strip("0"):
        return _counted(_whole(whole), unit)
    if len(cents) > 2:
        return _counted(_decimal(whole, cents), unit)
    cents = cents.ljust(2, "0")
    if not whole.strip("0"):
        return _counted(say_count(int(cents)), small_unit)
    return f"{_whole(whole)} {_whole(cents)}"


def _time(match: re.Match[str]) -> str:
    """9:05 is "nine oh five", 9:00 "nine o'clock", and 3am "three A M"."""
    hour, minutes, half = say_count(int(match["hour"])), match["minutes"] or "00", match["half"]
    if int(match["hour"]) == 0:
        hour = "twelve"
    if minutes != "00":
        hour += f" {_whole(minutes)}"
    elif not half and not re.match(" ?o['’ ]?clock", match.string[match.end() :], re.IGNORECASE):
        hour += " o'clock" if int(match["hour"]) <= 12 else " hundred"
    return f"{hour} {half.upper()} M" if half else hour


def _fraction(match: re.Match[str]) -> str:
    """1/2 is "half", and 2 3/4 "two and three quarters". 24/7 and 9/11 are two numbers each."""
    whole, above, below = match["whole"], int(match["above"]), int(match["below"])
    if not 0 < above < below or below in (11, 13, 14, 15) or below > 16:
        return match[0].replace("/", " ")
    part = {2: "half", 4: "quarter"}.get(below) or say_count(below, "ordinal")
    if above > 1:
        part = _counted(say_count(above), part)
    elif whole or below > 2:
        has_article = not whole and re.search(r"\ban? $", match.string[: match.start()], re.IGNORECASE)
        part = part if has_article else f"{'an' if below == 8 else 'a'} {part}"
    return f"{_whole(whole)} and {part}" if whole else part


def _number(match: re.Match[str]) -> str:
    whole, fraction, ending = match["whole"], match["fraction"], (match["ending"] or "").strip().lower()
    is_small = len(whole) <= _LONGEST_COUNT and not fraction
    if ending in ("st", "nd", "rd", "th") and is_small:
        return say_count(int(whole.replace(",", "")), "ordinal")
    if ending in _UNITS:
        return _counted(_decimal(whole, fraction), _UNITS[ending])
    is_year = is_small and len(whole) == 4 and int(whole) in _YEARS
    said = say_count(int(whole), "year") if is_year else _decimal(whole, fraction)
    if ending.endswith("s"):  # the 80s
        return re.sub("x$", "xe", re.sub("y$", "ie", said)) + "s"
    return f"{said} {'K' if ending == 'k' else ending}"


# Each kind of number, and how it is said. An earlier pattern takes its numbers before a later one sees them.
_KINDS = [
    (
        rf"(?P<sign>[$£€¥]) ?(?=\.?\d)(?P<whole>{_WHOLE})?(?:\.(?P<cents>\d+))?"
        r"(?P<scale>(?:k|m|bn| thousand| [mb]illion)\b)?",
        _money,
    ),
    (rf"(?<![\d:])(?P<hour>[01]?\d|2[0-4]):(?P<minutes>[0-5]\d)(?!\d)(?:{_HALF_OF_DAY})?", _time),
    (rf"(?<![\d.,])(?P<hour>0?\d|1[0-2])(?:\.(?P<minutes>[0-5]\d))?{_HALF_OF_DAY}", _time),
    (
        r"(?<![\d/])(?:(?P<whole>\d+) )?(?P<above>\d{1,2})/(?P<below>\d{1,2})(?![\d/])(?:(?:rd|th)s?\b)?",
        _fraction,
    ),
    (r"(?<!\d)(?:\d{3}-)?\d{3}-\d{4}(?!\d)", lambda match: _digits(match[0])),  # a telephone number
    (r"(?:#|№ ?|\bno\. ?)(?=\d)", lambda match: "number"),
    (r"(?<![^\s(])[-−](?=\d)", lambda match: "minus"),
    (
        rf"(?P<whole>{_WHOLE})(?:\.(?P<fraction>\d+))?"
        r"(?P<ending>(?:st|nd|rd|th|['’]?s|k| ?(?:km|kg|lbs?|ft))\b| ?[°¢])?",
        _number,
    ),
]


def say_numbers(line: str) -> str:
    """The line with each number in words, which have a space on either side."""
    line = re.sub("[¼-¾⅐-⅞]", lambda match: " " + unicodedata.normalize("NFKC", match[0]), line)
    if not re.search(r"\d", line):
        return line
    line = re.sub(r"(?<=\d) +(?=\d)", " ", line.replace("⁄", "/"))
    line = _SIGN_AFTER_AMOUNT.sub(r"\2\3\1", line)  # 5€ is read as €5
    line = re.sub(r"(?<=[^\W\d])-(?=\d)|(?<=\d)-(?=[^\W\d])", " ", line)  # B-52, 7-Eleven
    for pattern, say in _KINDS:
        line = re.sub(pattern, lambda match: f" {say(match)} ", line, flags=re.IGNORECASE)  # noqa: B023
    return line
