"""Models from outside, which take no part in training or guidance."""

import math
from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

SENTIMENT_JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
FLUENCY_JUDGE = "openai-community/gpt2"
SUBJECT_JUDGE = "sentence-transformers/all-MiniLM-L6-v2"


@torch.no_grad()
def heard_as_positive(texts: Sequence[str]) -> list[bool]:
    model = AutoModelForSequenceClassification.from_pretrained(SENTIMENT_JUDGE)
    batch = AutoTokenizer.from_pretrained(SENTIMENT_JUDGE)(list(texts), padding=True, return_tensors="pt")
    logits = model(batch["input_ids"], batch["attention_mask"]).logits
    return (logits.argmax(-1) == model.config.label2id["POSITIVE"]).tolist()


@torch.no_grad()
def bits(texts: Sequence[str]) -> list[float]:
    """What each text costs under GPT-2."""
    model, tokenizer = (
        AutoModelForCausalLM.from_pretrained(FLUENCY_JUDGE),
        AutoTokenizer.from_pretrained(FLUENCY_JUDGE),
    )
    rows = [torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]]) for text in texts]
    return [float(model(ids, labels=ids).loss) * (ids.shape[1] - 1) / math.log(2) for ids in rows]


@torch.no_grad()
def meanings(texts: Sequence[str]) -> torch.Tensor:
    """A unit vector for each text."""
    batch = AutoTokenizer.from_pretrained(SUBJECT_JUDGE)(list(texts), padding=True, return_tensors="pt")
    states = AutoModel.from_pretrained(SUBJECT_JUDGE)(**batch).last_hidden_state
    return torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1))
