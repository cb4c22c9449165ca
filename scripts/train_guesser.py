"""Remake the network that guesses how a word outside the dictionary is said. It takes four minutes.

    python scripts/train_guesser.py

It learns from the CMU Pronouncing Dictionary, less the words that `is_held_out` keeps for measuring it.
"""

import json
import random
import re
import zlib
from collections import Counter, defaultdict

import torch
from safetensors.torch import save_file
from tqdm import tqdm

from slmg_hf.text.dictionary import listed_words, pronunciations
from slmg_hf.text.guessing import LAYERS, LETTERS, WEIGHTS
from slmg_hf.text.letters import letter_places

EMBEDDING, WIDTH = 32, 128
EPOCHS, BATCH, LEARNING_RATE = 4, 128, 6e-3
FEWEST_USES = 20  # a letter's sounds that are rarer than this come from abbreviations and mistakes


def is_held_out(word: str) -> bool:
    """A twentieth of the words. Those that start alike, as "walker" and "walked" do, stay together."""
    return zlib.crc32(word[:5].encode()) % 20 == 0


def sounds_of_letters(word: str) -> list[str]:
    phones = pronunciations(word)[0]
    sounds: list[list[str]] = [[] for _ in word]
    for phone, place in zip(phones, letter_places(word, phones), strict=True):
        sounds[place].append(phone)
    return [" ".join(each) for each in sounds]


class Guesser(torch.nn.Module):
    def __init__(self, labels: int) -> None:
        super().__init__()
        self.letters = torch.nn.Embedding(len(LETTERS), EMBEDDING)
        self.lstm = torch.nn.LSTM(EMBEDDING, WIDTH, LAYERS, batch_first=True, bidirectional=True)
        self.sounds = torch.nn.Linear(2 * WIDTH, labels)

    def forward(self, letters: torch.Tensor) -> torch.Tensor:
        return self.sounds(self.lstm(self.letters(letters))[0])  # (words, letters, labels)


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    words = [word for word in listed_words() if re.fullmatch("[a-z']{2,}", word) and not is_held_out(word)]
    examples = {word: sounds_of_letters(word) for word in tqdm(words, "Aligning", disable=None)}
    uses = Counter(label for sounds in examples.values() for label in sounds)
    labels = {
        label: at for at, label in enumerate(sorted(each for each in uses if uses[each] >= FEWEST_USES))
    }
    by_length = defaultdict(list)  # a batch has words of one length, so it needs no padding
    for word, sounds in examples.items():
        if all(label in labels for label in sounds):
            by_length[len(word)].append([list(map(LETTERS.index, word)), [labels[each] for each in sounds]])
    groups = [torch.tensor(rows) for rows in by_length.values()]  # each (words, 2, letters)
    batches = []
    for _ in range(EPOCHS):
        epoch = [batch for group in groups for batch in group[torch.randperm(len(group))].split(BATCH)]
        batches += random.sample(epoch, len(epoch))

    model = Guesser(len(labels))
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, len(batches), pct_start=0.1)
    for batch in tqdm(batches, "Training", mininterval=10):
        loss = torch.nn.functional.cross_entropy(model(batch[:, 0]).flatten(0, 1), batch[:, 1].flatten())
        optimizer.zero_grad()
        (loss * len(batch) / BATCH).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
    weights = {name: weight.half() for name, weight in model.state_dict().items()}
    save_file(weights, WEIGHTS, {"labels": json.dumps(list(labels))})


if __name__ == "__main__":
    main()
