"""The weights that `four_bit` wrote, as one onnxruntime graph. `four_bit_network` runs it."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from onnx import ModelProto, TensorProto, helper
from transformers import PreTrainedConfig

from slmg_hf.runtime.four_bit import HEAD, exact_head, piece_count

_RESCORED = 32  # the likeliest tokens of each row
_MICROSOFT = "com.microsoft"
_INT8_PRODUCTS = 4  # MatMulNBits's accuracy level
_TYPES = {"F32": TensorProto.FLOAT, "BF16": TensorProto.BFLOAT16, "U8": TensorProto.UINT8}
_INPUTS = {
    "x": TensorProto.FLOAT,  # [1, tokens, width]
    "bias": TensorProto.FLOAT,  # [1, 1, tokens * sharing, places]
    "last_place": TensorProto.INT32,  # [1]
    "places": TensorProto.INT32,  # []
    "wanted": TensorProto.INT64,  # [rows]
    "cos": TensorProto.FLOAT,  # [1, tokens, head size / 2]
    "sin": TensorProto.FLOAT,
}


def pair_names(config: PreTrainedConfig) -> list[str]:
    return [f"{kind}.{layer}" for layer in range(config.num_hidden_layers) for kind in ("keys", "values")]


def sharing_heads(config: PreTrainedConfig) -> int:
    """How many heads of queries share one of keys and values."""
    return config.num_attention_heads // config.num_key_value_heads


def head_size(config: PreTrainedConfig) -> int:
    return getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads


class _Graph:
    """Its weights are places in the safetensors file, which onnxruntime maps and packs one by one."""

    def __init__(self, config: PreTrainedConfig, file: Path) -> None:
        self.config, self.file = config, file
        self.nodes: list[Any] = []
        self.initializers: list[TensorProto] = []
        with file.open("rb") as opened:
            self.header = json.loads(opened.read(int.from_bytes(opened.read(8), "little")))
            self.data_start = opened.tell()

    def weight(self, name: str) -> str:
        entry = self.header[name]
        start, end = entry["data_offsets"]
        place = {"location": self.file.name, "offset": self.data_start + start, "length": end - start}
        self.initializers.append(
            TensorProto(
                name=name,
                dims=entry["shape"],
                data_type=_TYPES[entry["dtype"]],
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
            )
        )
        return name

    def node(self, kind: str, *inputs: str, outputs: Sequence[str] = (), **attributes: Any) -> str:
        outputs = outputs or [f"node {len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def norm(self, x: str, name: str) -> str:
        weight = self.weight(f"{name}.weight")
        return self.node("RMSNormalization", x, weight, axis=-1, epsilon=self.config.rms_norm_eps)

    def product(self, x: str, piece: str, bias: str) -> str:
        rows, blocks, block_bytes = self.header[f"{piece}.levels"]["shape"]
        return self.node(
            "MatMulNBits",
            x,
            *(self.weight(f"{piece}.{part}") for part in ("levels", "scales", "zeros")),
            *("", bias),
            domain=_MICROSOFT,
            N=rows,
            K=blocks * block_bytes * 2,
            bits=4,
            block_size=block_bytes * 2,
            accuracy_level=_INT8_PRODUCTS,
        )

    def linear(self, x: str, name: str) -> str:
        """A wide matrix is in pieces, each of which takes some of the inputs."""
        x, bias = self.node("Mul", x, self.weight(f"{name}.input_scales")), self.weight(f"{name}.bias")
        pieces = [f"{name}.{at}" for at in range(piece_count(*self.header[f"{name}.input_scales"]["shape"]))]
        if len(pieces) == 1:
            return self.product(x, pieces[0], bias)
        widths = [2 * math.prod(self.header[f"{piece}.levels"]["shape"][1:]) for piece in pieces]
        shares = [f"{piece}.input" for piece in pieces]
        self.node("Split", x, self.constant(*widths), outputs=shares, axis=-1)
        return self.node("Sum", *map(self.product, shares, pieces, [bias, *[""] * (len(pieces) - 1)]))

    def constant(self, *numbers: int) -> str:
        name = f"constant {len(self.initializers)}"
        self.initializers.append(helper.make_tensor(name, TensorProto.INT64, [len(numbers)], numbers))
        return name

    def moved(self, x: str, shape: Sequence[int], order: Sequence[int], width: int) -> str:
        """[1, rows, width], from `x` cut into this `shape`, with its axes in this `order`."""
        transposed = self.node("Transpose", self.node("Reshape", x, self.constant(*shape)), perm=order)
        return self.node("Reshape", transposed, self.constant(1, -1, width))

    def attention(self, x: str, layer: int) -> str:
        """Several query heads share each head of keys, which onnxruntime would read anew for each of them.

        So those are given to it as further rows of one head. It wants a key and a value for every row, and
        gets copies, which take places that no row sees.
        """
        name, config, sharing = f"model.layers.{layer}.self_attn", self.config, sharing_heads(self.config)
        heads, size = config.num_key_value_heads, head_size(config)
        queries, keys, values = (self.linear(x, f"{name}.{part}_proj") for part in "qkv")
        if not hasattr(config, "no_rope_layers") or config.no_rope_layers[layer]:  # 0 is for no rotation
            queries = self.node("RotaryEmbedding", queries, "cos", "sin", num_heads=heads * sharing)
            keys = self.node("RotaryEmbedding", keys, "cos", "sin", num_heads=heads)
        mixed = self.node(
            "GroupQueryAttention",
            self.moved(queries, (-1, heads, sharing, size), (2, 0, 1, 3), heads * size),
            *(self.node("Tile", each, self.constant(1, sharing, 1)) for each in (keys, values)),
            *(f"keys.{layer}", f"values.{layer}", "last_place", "places"),
            *("", "", "", "bias"),
            outputs=[f"mixed.{layer}", f"new keys.{layer}", f"new values.{layer}"],
            domain=_MICROSOFT,
            num_heads=heads,
            kv_num_heads=heads,
        )
        by_token = self.moved(mixed, (sharing, -1, heads, size), (1, 2, 0, 3), heads * sharing * size)
        return self.linear(by_token, f"{name}.o_proj")

    def feed_forward(self, x: str, layer: int) -> str:
        name = f"model.layers.{layer}.mlp"
        # With an alpha of 1, QuickGelu is SiLU.
        gate = self.node("QuickGelu", self.linear(x, f"{name}.gate_proj"), domain=_MICROSOFT, alpha=1.0)
        return self.linear(self.node("Mul", gate, self.linear(x, f"{name}.up_proj")), f"{name}.down_proj")

    def logits(self, x: str) -> str:
        """[rows, vocabulary]. The highest are worked out again, with weights that are not rounded."""
        x = self.node("Squeeze", self.norm(x, "model.norm"), self.constant(0))
        rough, outputs = self.linear(x, HEAD), ["highest logits", "likeliest"]
        self.node("TopK", rough, self.constant(_RESCORED), outputs=outputs, sorted=0)
        rows = self.node("Gather", self.weight(exact_head(self.config)), "likeliest")
        exact = self.node("Einsum", self.node("Cast", rows, to=TensorProto.FLOAT), x, equation="rtw,rw->rt")
        return self.node("ScatterElements", rough, "likeliest", exact, axis=1)

    def model(self) -> ModelProto:
        x = "x"
        for layer in range(self.config.num_hidden_layers):
            name = f"model.layers.{layer}"
            x = self.node("Add", x, self.attention(self.norm(x, f"{name}.input_layernorm"), layer))
            x = self.node(
                "Add", x, self.feed_forward(self.norm(x, f"{name}.post_attention_layernorm"), layer)
            )
        logits = self.logits(self.node("Gather", x, "wanted", axis=1))
        self.node("LogSoftmax", logits, outputs=["log_probs"], axis=-1)
        pairs = pair_names(self.config)
        inputs = _INPUTS | dict.fromkeys(pairs, TensorProto.FLOAT)
        outputs = ["log_probs", *(f"new {name}" for name in pairs)]
        graph = helper.make_graph(
            self.nodes,
            "language model",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.initializers,
        )
        operators = [helper.make_opsetid("", 23), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=11)


def open_session(config: PreTrainedConfig, file: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 3
    options.enable_mem_pattern = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(file.parent))
    options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to the classifier
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    onnxruntime.disable_telemetry_events()
    model = _Graph(config, file).model().SerializeToString()
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
