"""The Hugging Face classes: configurations, models, tokenizers and the processor."""
