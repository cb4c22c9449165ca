import peft
import pytest
import tokenizers
import torch
import transformers
from hub_stand_in import serving
from huggingface_hub import HfApi
from made_songs import KINDS, THINGS
from tiny_models import BASE, tiny


@pytest.fixture
def seeded():
    """Some models here have random weights."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


@pytest.fixture
def stand_in(tmp_path):
    with serving(tmp_path / "home") as hub:
        yield hub


@pytest.fixture
def saved(tmp_path):
    tiny().save_pretrained(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.fixture
def lyricist(stand_in, tmp_path):
    """A tiny language model in `base` and on the Hub, and the folder of an adapter for it."""
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator([f" {word}" for word in KINDS + THINGS], min_frequency=1, show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    base = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=len(tokenizer), **sizes))
    for part in (base, tokenizer):
        part.save_pretrained(tmp_path / "base")
    HfApi().create_repo(BASE)
    HfApi().upload_folder(repo_id=BASE, folder_path=tmp_path / "base")
    base.name_or_path = BASE
    adapter = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False))
    adapter.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    return tmp_path / "adapter"
