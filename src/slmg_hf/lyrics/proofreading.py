"""A second look at a line that had to end on a rhyme, or to hold some word.

A model that is writing verse expects a rhyme so much that it finds "to nap on the sofa wide" likely. Shown
the same words as prose, it is surprised by the last word, or by the full stop, and says that nobody talks so.
"""

from collections.abc import Callable, Sequence

import numpy as np

from slmg_hf.lyrics.judge import Offer

PROMPT = """Would a native speaker of English ever say this?

You hold the bus, and you turn up the heat. -> yes
I miss you so, my heart is like a hat. -> no
The rain comes down like pennies on the roof. -> yes
We danced all night upon the floor wide. -> no
I kept your coat, it still hangs by the door. -> yes
He works so hard, a man we all depend. -> no
We are out of gas, but I don't really mind. -> yes
The kettle's on, so come on in and stay. -> yes
You never called, and left me here to be. -> no
"""
_USUAL_LAST_WORD, _USUAL_STOP = -3.0, -2.0  # log-probabilities. More is no better
_SURE = 0.5  # likewise, the log-odds of a yes
_SURPRISE, _UNFINISHED, _VERDICT = 0.8, 1.5, 1.5  # the weight of falling short of each
_FINALISTS = 3  # lines that rhyme, in one reading
_CLOSE = 1.5  # nats by which those of the first reading may trail the best


def _question(before: str, line: str) -> list[str]:
    """What follows PROMPT: up to the line's last word, up to its full stop, and up to the verdict."""
    opens_with_i = line.partition(" ")[0].partition("'")[0] == "I"
    goes_on = before and not before.endswith((".", "!", "?")) and not opens_with_i
    words = line.rstrip("!?")
    sentence = f"{before or 'Well,'} {words[0].lower() + words[1:] if goes_on else words}"
    return [sentence.rpartition(" ")[0], sentence, f"{sentence}{line[len(words) :] or '.'} ->"]


def doubts(
    before: str,
    encode: Callable[[str], list[int]],
    read: Callable[[Sequence[Sequence[int]]], np.ndarray],
    lines: Sequence[str],
) -> list[float]:
    """Nats against each line, after the one `before`. `read` is given texts that follow PROMPT."""
    questions = [list(map(encode, _question(before, line))) for line in lines]
    log_probs = read([part for question in questions for part in question])
    yes, no = (encode(f"->{verdict}")[-1] for verdict in (" yes", " no"))
    found = []
    for (opening, sentence, whole), rows in zip(questions, np.split(log_probs, len(lines)), strict=True):
        last_word, stop = rows[0, whole[len(opening)]], rows[1, whole[len(sentence)]]
        shortfalls = [_USUAL_LAST_WORD - last_word, _USUAL_STOP - stop, _SURE - (rows[2, yes] - rows[2, no])]
        found.append(float(np.maximum(0, shortfalls) @ [_SURPRISE, _UNFINISHED, _VERDICT]))
    return found


def proofread(offers: list[Offer], doubts_of: Callable[[Sequence[str]], list[float]]) -> list[Offer]:
    """The offers, the best first, with doubts taken off the scores of those that could win.

    The best few are read first. If that costs them their lead, so are the next, and one that has no rhyme.
    """
    read, unread, to_beat = list[Offer](), offers, offers[0].score - _CLOSE
    for _ in range(2):
        rivals = [offer for offer in unread if offer.score > to_beat]
        finalists = [offer for offer in rivals if not offer.misses_rhyme][:_FINALISTS]
        finalists += [offer for offer in rivals if offer.misses_rhyme][:1]
        if not finalists:
            break
        for offer, doubt in zip(finalists, doubts_of([each.line.text for each in finalists]), strict=True):
            read.append(offer._replace(score=offer.score - doubt))
        unread, to_beat = [each for each in unread if each not in finalists], max(each.score for each in read)
    return sorted([*read, *(each for each in unread if each.score < to_beat)], key=lambda each: -each.score)
