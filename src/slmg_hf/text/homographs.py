"""Words that are spelt alike and said differently, told apart by their neighbours in the line.

Most pairs differ in part of speech, which the words on either side mostly show. The rest, such as the two
kinds of "bass", differ in meaning, and go by the other words in the line.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache

from slmg_hf.text.dictionary import listed_ways
from slmg_hf.text.phones import Phones, vowels


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARTICLES = _words("a an the my your his her its our their thy this these those")
_DETERMINERS = _ARTICLES | _words("no every each another any some such whose")
_SUBJECTS = _words("i you we they he she who thou ye nobody somebody everybody someone everyone")
_AUXILIARIES = _words(
    """to will would shall should can could may might must do does did don't doesn't didn't won't wouldn't
    can't cannot couldn't shouldn't dont cant wont i'll you'll we'll they'll he'll she'll it'll i'd you'd
    we'd they'd he'd she'd let's gonna wanna gotta please"""
)
_BE = _words(
    "am is are was were be been being i'm you're we're they're he's she's it's that's ain't isn't wasn't"
)
_HAVE = _words("have has had having i've you've we've they've haven't hasn't hadn't")
_PREPOSITIONS = _words("of in on at by for from with without into like through under over upon against")
_QUALIFIERS = _words("so too very how as more most quite pretty one two three many few whole own")
_LINKING_VERBS = _words(
    "stay stays stayed get gets got getting come comes came feel feels felt seem seems keep"
)
_OBJECTS = _words("me him us them it 'em thee you her myself yourself")
_ADVERBS = _words("never ever always just still only all not even really often sometimes also both now then")
_CAUSING_VERBS = _words("let make made help watch see hear")
_HOLDING_VERBS = _words("hold holds holding holdin' held keep keeps keeping kept pull pulled draw want need")
_JOINING_WORDS = _words("and or but so when if as while that where till until because 'cause how why then")
_NOT_ADVERBS = _words("silly lonely lovely holy ugly family fly lily early daily")
_SMALL_WORDS = _PREPOSITIONS | _JOINING_WORDS | _DETERMINERS | _BE | _SUBJECTS | _AUXILIARIES | _ADVERBS

# A noun or adjective with the stress in front, and a verb with it behind. The dictionary has both.
_MOSTLY_NOUNS = _words(
    """addict addicts ally compound concert conflict conflicts console construct content contest contract
    contrast convert converts convict convicts defect desert deserts digest discount escort exploit
    extract impact import incense increase insult insults object objects perfect permits present presents
    progress project projects protest protests rebel rebels record records refund subject
    subjects survey transport"""
)
_MOSTLY_VERBS = _words(
    "combine conduct decrease incline insert permit produce reject rejects suspect suspects"
)
# A noun or adjective whose "-ate" is weak, and a verb.
_ENDING_IN_ATE = _words(
    """advocate alternate animate appropriate associate delegate deliberate duplicate elaborate estimate
    graduate intimate moderate separate"""
)


@dataclass(frozen=True)
class Homograph:
    """The two ways to say a word: its usual one, and another."""

    usual: str
    other: str
    _: KW_ONLY
    other_is: str = ""  # a role, as `_roles` names them, that decides for the other way
    usual_is: str = ""  # a role that rules the other way out
    # Words that decide for the other way, by where they stand. An underscore joins a phrase.
    followed_by: str = ""
    preceded_by: str = ""
    near: str = ""  # anywhere in the line


def _both_numbers(word: str, homograph: Homograph) -> dict[str, Homograph]:
    plural = replace(homograph, usual=f"{homograph.usual} Z", other=f"{homograph.other} Z")
    return {word: homograph, f"{word}s": plural}


_RIBBONS_AND_ARROWS = """arrow arrows hair ribbon ribbons tie tied ties string strings fiddle violin cello
    cupid cupid's rain wrapped pink red satin silk bend bent shoot hunter spear sword lace buttons"""
_BROADCAST = "music band show wire tv radio broadcast on_stage onstage on_air on_tv on_the_air in_concert"
_CLOTH = "wear fabric seam sleeve dress shirt"
_HOMOGRAPHS = {
    "close": Homograph(
        "K L OW1 S",
        "K L OW1 Z",
        other_is="verb",
        followed_by="eyes of",
        preceded_by="doors door gates curtains eyelids",
    ),
    "use": Homograph("Y UW1 Z", "Y UW1 S", other_is="noun", preceded_by="what much good little"),
    "used": Homograph("Y UW1 Z D", "Y UW1 S T", followed_by="to"),
    "abuse": Homograph("AH0 B Y UW1 S", "AH0 B Y UW1 Z", other_is="verb"),
    "excuse": Homograph("IH0 K S K Y UW1 S", "IH0 K S K Y UW1 Z", other_is="verb"),
    "house": Homograph("HH AW1 S", "HH AW1 Z", preceded_by="will would can could shall must"),
    "refuse": Homograph("R IH0 F Y UW1 Z", "R EH1 F Y UW2 S", preceded_by="the of"),
    "live": Homograph("L IH1 V", "L AY1 V", other_is="noun", followed_by=_BROADCAST),
    "lives": Homograph(
        "L AY1 V Z",
        "L IH1 V Z",
        other_is="verb",
        usual_is="noun",
        followed_by="in on with inside within here there alone by at across again forever",
    ),
    "read": Homograph(
        "R IY1 D", "R EH1 D", other_is="past", near="yesterday ago once last said was were wrote"
    ),
    "wound": Homograph(
        "W UW1 N D",
        "W AW1 N D",
        other_is="verb",
        usual_is="infinitive",
        followed_by="up around round tight",
        preceded_by="is was all got",
    ),
    "dove": Homograph(
        "D AH1 V",
        "D OW1 V",
        other_is="verb",
        usual_is="noun",
        followed_by="into in down right deep headfirst",
    ),
    "lead": Homograph(
        "L IY1 D",
        "L EH1 D",
        usual_is="verb",
        followed_by="balloon pipe weight feet",
        preceded_by="of like as with",
        near="heavy gold bullet pencil",
    ),
    "bass": Homograph(
        "B EY1 S", "B AE1 S", near="fish fishing fishin' lake pond river bait caught catch trout"
    ),
    "minute": Homograph(
        "M IH1 N AH0 T", "M AY0 N UW1 T", followed_by="detail details", preceded_by="so most too"
    ),
    "row": Homograph("R OW1", "R AW1", preceded_by="blazing terrible awful"),
    "sow": Homograph("S OW1", "S AW1", near="pig pigs piglets hog boar"),
    "polish": Homograph("P AA1 L IH0 SH", "P OW1 L IH0 SH", near="poland warsaw"),
    "blessed": Homograph("B L EH1 S T", "B L EH1 S IH0 D", other_is="attribute", followed_by="be are is art"),
    "beloved": Homograph(
        "B IH0 L AH1 V D",
        "B IH0 L AH1 V IH0 D",
        other_is="attribute",
        preceded_by="my our his her thy dearly",
    ),
    "aged": Homograph("EY1 JH D", "EY1 JH IH0 D", other_is="attribute"),
    "learned": Homograph("L ER1 N D", "L ER1 N IH0 D", preceded_by="a the"),
    "tearing": Homograph("T EH1 R IH0 NG", "T IH1 R IH0 NG", near="eyes"),
    **_both_numbers(
        "wind",
        Homograph(
            "W IH1 N D",
            "W AY1 N D",
            other_is="verb",
            usual_is="noun",
            followed_by="up down back around through",
        ),
    ),
    "tear": Homograph("T IH1 R", "T EH1 R", other_is="verb", followed_by="apart open up down", near=_CLOTH),
    "tears": Homograph("T IH1 R Z", "T EH1 R Z", other_is="verb", usual_is="noun", followed_by="apart open"),
    **_both_numbers("bow", Homograph("B AW1", "B OW1", usual_is="verb", near=_RIBBONS_AND_ARROWS)),
}


@lru_cache(maxsize=4096)
def _homograph(word: str) -> Homograph | None:
    """Those that are not spelt out above take their two ways from the dictionary."""
    if word in _MOSTLY_NOUNS or word in _MOSTLY_VERBS:
        nouns = [way for way in listed_ways(word) if vowels(way)[0].endswith("1")]
    elif word in _ENDING_IN_ATE:
        nouns = sorted((way for way in listed_ways(word) if way[-2] != "EY2"), key=len)
    else:
        return _HOMOGRAPHS.get(word)
    verbs = [way for way in listed_ways(word) if way not in nouns]
    if not (nouns and verbs):
        return None
    noun, verb = " ".join(nouns[0]), " ".join(verbs[0])
    if word == "content":  # the adjective is said as the verb is, and is the commoner
        return Homograph(verb, noun, preceded_by="the its of no")
    if word in _MOSTLY_VERBS:
        return Homograph(verb, noun, other_is="noun")
    return Homograph(noun, verb, other_is="verb")


def is_homograph(word: str) -> bool:
    return _homograph(word) is not None


def _is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and word not in _NOT_ADVERBS)


def _roles(word: str, before: Sequence[str], after: Sequence[str]) -> set[str]:
    """What a word may be, by the words of its clause that come before and after it.

    The roles are "verb", "infinitive", "past" (a past tense or participle), "noun" (or adjective), and
    "attribute" (an adjective before its noun). There are none if nothing shows.
    """
    while before and _is_adverb(before[-1]):
        before = before[:-1]
    second, last = ["", "", *before][-2:]
    following = after[0] if after else ""
    has_object = following in _OBJECTS or following in _ARTICLES
    attribute = {"attribute"} if following and not has_object and following not in _SMALL_WORDS else set()
    if last in _HAVE or last.endswith("'ve"):
        return {"past"}
    if second in _CAUSING_VERBS and last not in _DETERMINERS | _QUALIFIERS:  # let it close
        return {"verb", "infinitive"}
    if last in _BE:
        return {"noun", "past"}
    if last in _DETERMINERS or (last.endswith("'s") and last != "let's"):
        return {"noun"} | attribute
    if last in _AUXILIARIES:
        return {"noun"} if word.endswith("s") and not word.endswith("ss") else {"verb", "infinitive"}
    if last in _OBJECTS and second in _HOLDING_VERBS | _PREPOSITIONS - {"of", "like"}:  # hold me close
        return {"noun"}
    if last in _SUBJECTS or last == "it":
        return {"verb", "past"} if last in ("he", "she", "it") and second not in _AUXILIARIES else {"verb"}
    if last in _PREPOSITIONS or (last in _QUALIFIERS | _LINKING_VERBS and not has_object):
        return {"noun"} | attribute
    if second in _DETERMINERS and following in ("you", "it"):  # the cold wind you bring
        return set()
    return {"verb"} if has_object else attribute


def in_context(word: str, before: Sequence[str], after: Sequence[str], line: Sequence[str]) -> Phones | None:
    """The sounds of a homograph, or None for any other word. `before` and `after` stop at punctuation."""
    if not (homograph := _homograph(word)):
        return None
    roles = _roles(word, before, after)
    is_hinted = (
        any("_".join(after[:length]) in homograph.followed_by.split() for length in (1, 2, 3))
        or any(each in homograph.preceded_by.split() for each in before[-1:])
        or any(each in homograph.near.split() for each in line)
    )
    is_other = homograph.usual_is not in roles and (homograph.other_is in roles or is_hinted)
    return tuple((homograph.other if is_other else homograph.usual).split())
