"""Importing this tells the Auto classes of our models."""

from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoProcessor,
    AutoTokenizer,
)

from slmg_hf.models.classifier import SlmgForSentimentClassification
from slmg_hf.models.configuration import SlmgClassifierConfig, SlmgConfig
from slmg_hf.models.modeling import SlmgForSongGeneration
from slmg_hf.models.processing import SlmgProcessor
from slmg_hf.models.tokenization import SlmgNoteTokenizer, SlmgSyllableTokenizer

for config, model in (
    (SlmgConfig, SlmgForSongGeneration),
    (SlmgClassifierConfig, SlmgForSentimentClassification),
):
    AutoConfig.register(config.model_type, config)
    AutoModel.register(config, model)
    AutoProcessor.register(config, SlmgProcessor)
    for tokenizer in (
        SlmgNoteTokenizer,
        SlmgSyllableTokenizer,
    ):  # both are known by name; the last is the default
        AutoTokenizer.register(config, tokenizer, exist_ok=True)
AutoModelForSequenceClassification.register(SlmgClassifierConfig, SlmgForSentimentClassification)
