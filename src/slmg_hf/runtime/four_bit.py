"""Round a language model's weights to four bits, a matrix at a time, so that it is never whole in memory.

The model reads a short text as it is converted, which shows how large each input of each matrix usually is.
Inputs that vary much get their weights rounded more finely, at the cost of the others (Lin et al. 2023, "AWQ:
Activation-aware Weight Quantization"). A bias makes up for the rounding's error on the average input.

Two things are also kept unrounded, since they would make half of the error. One is the head, with which the
likeliest tokens are scored again. The other is the keys and values of the token that opens every chat, on
which all later tokens rest much of their attention.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from tqdm import tqdm
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoTokenizer,
    DynamicCache,
    PreTrainedConfig,
    PreTrainedTokenizerBase,
)

from slmg_hf.checkpoints.checksums import save_with_checksum
from slmg_hf.checkpoints.songwriter import FOUR_BIT_WEIGHTS

EMBEDDING, HEAD = "model.embed_tokens", "lm_head"
FIRST_TOKEN, FIRST_PAIRS = "first_token", "first_pairs"
_ARCHITECTURES = ("llama", "mistral", "qwen2", "smollm3")  # those that `four_bit_graph` can run
_LEVELS = 15
_BLOCK, _SMALLEST_BLOCK = 256, 32  # weights that share a scale. The fewer scales, the faster a product is
_CLIPPED_RANGE = 0.93  # of a block, which its levels span. Its extremes lose, and the rest gain
_INPUT_POWER, _WEIGHT_POWER = 0.35, 0.8  # see `_boosts`. They were tuned on SmolLM3-3B
_WIDEST_PIECE = 6000  # inputs. Several rows of a wider matrix at once overflow the processor's cache
_ROWS_AT_ONCE = 256  # of a matrix, which then stay in the processor's cache
_ROWS_MEASURED = 2048  # of a matrix, at most, to find the sizes of its columns
_FAINTEST = 1e-2  # a column counts as at least this share of the average one
_SAMPLE = """Write a short song for my neighbour Ana, who is 62 and mends old clocks in Porto.
Mention: Ana, neighbour, clocks, Porto, 62
Mood: tender
Style: folk
Hook:
Right on time

[Verse 1, a moment to picture: she opens the shop, and every clock is wrong]
You lift the shutters, make the tea,
And every clock says ten past three.
I lost my way, I missed my train,
But you could make it tick again!

[Chorus]
Right on time, you always are,
With your glasses on your head.
When Dad was sick, you brought us soup,
And sat beside his bed.

[Bridge, a sad thought: one day the shop will close]
Who's going to wind them when you're gone?
I hate to think of that.
The rent went up, the bank said no,
Now there's only dust and the cat.

It rained all night. Nobody knew why he had left, and the children didn't ask."""


def can_convert(config: PreTrainedConfig) -> bool:
    return (
        config.model_type in _ARCHITECTURES
        and config.hidden_act == "silu"
        and config.hidden_size % _SMALLEST_BLOCK == config.intermediate_size % _SMALLEST_BLOCK == 0
        and not hasattr(config, "quantization_config")
    )


def _packed(levels: Tensor) -> Tensor:
    """Two to a byte along the last axis, the first in the low half."""
    levels = nn.functional.pad(levels.to(torch.uint8), (0, levels.shape[-1] % 2))
    return levels[..., 0::2] | levels[..., 1::2] << 4


def _column_sizes(matrix: Tensor) -> Tensor:
    """Each one's root mean square, against the average column's."""
    sizes = matrix.float().square().mean(0).sqrt()
    return (sizes / sizes.mean()).clamp(min=_FAINTEST)


def _boosts(inputs: Tensor, weights: Tensor) -> Tensor:
    """What each column of weights is multiplied by before rounding, and its input divided by.

    A column is boosted if its input varies much, and shrunk if it would stretch its blocks' ranges.
    """
    some_rows = weights[:: math.ceil(len(weights) / _ROWS_MEASURED)]
    variation = _column_sizes(inputs - inputs.mean(0))
    return variation**_INPUT_POWER / _column_sizes(some_rows) ** _WEIGHT_POWER


def _rounded(blocks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Levels, and each block's scale and zero point. A weight is about (level - zero) * scale."""
    lowest, highest = blocks.amin(-1, True).clamp(max=0), blocks.amax(-1, True).clamp(min=0)
    scales = (_CLIPPED_RANGE * (highest - lowest) / _LEVELS).clamp(min=torch.finfo(blocks.dtype).tiny)
    zeros = (-_CLIPPED_RANGE * lowest / scales).round()
    return (blocks / scales).add_(zeros).round_().clamp_(0, _LEVELS), scales, zeros


class _Converting(nn.Module):
    """Stands in for a linear layer. When it is called, it loads that layer's weights and converts them."""

    def __init__(
        self, load: Callable[[], Tensor], bias: Tensor | None, keep: Callable[[dict[str, Tensor]], None]
    ) -> None:
        super().__init__()
        self.load, self.bias, self.keep = load, bias, keep

    def forward(self, x: Tensor) -> Tensor:
        weights, inputs = self.load(), x[0, 1:]  # a text's first token is unlike all others
        boosts, block = _boosts(inputs, weights), math.gcd(_BLOCK, weights.shape[1])
        average_input = inputs.mean(0) / boosts
        outputs, parts = [], []
        for rows in map(Tensor.float, weights.split(_ROWS_AT_ONCE)):
            outputs.append(x @ rows.T)
            blocks = (rows * boosts).unflatten(1, (-1, block))  # [rows, blocks, block]
            levels, scales, zeros = _rounded(blocks)
            errors = blocks.addcmul_(zeros - levels, scales).flatten(1)
            parts.append((_packed(levels), scales[..., 0], zeros[..., 0], errors @ average_input))
        levels, scales, zeros, average_errors = map(torch.cat, zip(*parts, strict=True))
        bias = 0 if self.bias is None else self.bias
        converted = {"input_scales": 1 / boosts, "bias": bias + average_errors}
        self.keep(converted | _in_pieces(levels, scales, zeros, piece_count(len(boosts))))
        return torch.cat(outputs, -1) + bias


def piece_count(inputs: int) -> int:
    return math.ceil(inputs / _WIDEST_PIECE)


def _in_pieces(levels: Tensor, scales: Tensor, zeros: Tensor, count: int) -> dict[str, Tensor]:
    """A matrix cut between its blocks into so many, each as onnxruntime's MatMulNBits takes one."""
    pieces = {}
    for at, blocks in enumerate(torch.arange(levels.shape[1]).tensor_split(count)):
        pieces[f"{at}.levels"], pieces[f"{at}.scales"] = levels[:, blocks], scales[:, blocks]
        pieces[f"{at}.zeros"] = _packed(zeros[:, blocks])
    return pieces


class _Checkpoint:
    """A file is open only while one tensor of it is in use, or all of it would count as memory."""

    def __init__(self, folder: Path) -> None:
        index = folder / "model.safetensors.index.json"
        shards = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else []
        self.files: dict[str, Path] = {}
        for shard in set(shards) or ["model.safetensors"]:
            with safe_open(folder / shard, "pt") as opened:
                self.files |= dict.fromkeys(opened.keys(), folder / shard)

    def load(self, name: str) -> Tensor:
        if name not in self.files:
            raise ValueError(f"it lacks some of its weights, such as {name}")
        with safe_open(self.files[name], "pt") as opened:
            return opened.get_tensor(name)


def exact_head(config: PreTrainedConfig) -> str:
    """The name of the head's unrounded weights."""
    return f"{EMBEDDING if config.tie_word_embeddings else HEAD}.weight"


def _sample_tokens(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    if not tokenizer.chat_template:
        return tokenizer.encode(_SAMPLE)
    chat = tokenizer.apply_chat_template([{"role": "user", "content": _SAMPLE}], return_dict=False)
    return [chat[0], *tokenizer.encode(_SAMPLE, add_special_tokens=False)]


@torch.no_grad()
def convert(source: Path, target: Path) -> None:
    """Fill the folder `target` with the model in `source`: its configuration, tokenizer and weights."""
    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    checkpoint, weights = _Checkpoint(source), dict[str, Tensor]()
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
    model.model.rotary_emb = type(model.model.rotary_emb)(config)
    for name, parameter in model.named_parameters():
        if parameter.ndim == 1:  # norms and biases stay as they are
            weights[name] = checkpoint.load(name).to(torch.float32, copy=True)
    model.load_state_dict(weights, strict=False, assign=True)

    linears = {name: module for name, module in model.named_modules() if isinstance(module, nn.Linear)}
    progress = tqdm(desc="Converting to 4 bits, once", total=len(linears), delay=2, leave=False, disable=None)

    def converting(name: str) -> _Converting:
        def keep(parts: dict[str, Tensor]) -> None:
            weights.update({f"{name}.{part}": tensor for part, tensor in parts.items()})
            progress.update()

        stored = exact_head(config) if name == HEAD else f"{name}.weight"
        return _Converting(lambda: checkpoint.load(stored), linears[name].bias, keep)

    for name in linears:
        model.set_submodule(name, converting(name))
    tokens, cache = _sample_tokens(tokenizer), DynamicCache()
    sample = checkpoint.load(f"{EMBEDDING}.weight")[tokens].float()
    with progress:
        model(inputs_embeds=sample[None], cache=cache, use_cache=True)
    pairs = [each[..., :1, :] for layer in cache.layers for each in (layer.keys, layer.values)]
    weights |= {FIRST_TOKEN: torch.tensor(tokens[0]), FIRST_PAIRS: torch.stack(pairs)}
    weights |= {
        name: checkpoint.load(name).bfloat16() for name in {f"{EMBEDDING}.weight", exact_head(config)}
    }
    save_with_checksum(weights, target / FOUR_BIT_WEIGHTS)
    config.save_pretrained(target)
    tokenizer.save_pretrained(target)
