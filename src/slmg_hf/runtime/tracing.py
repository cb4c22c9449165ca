"""Turn a function of tensors into an onnxruntime session, by watching it run once.

`torch.onnx.export` takes seconds, and this takes hundredths, so no graph has to be stored or can go stale.
`_Recorder` sees each torch call, and `_Graph` has a method of the same name that adds its ONNX nodes.
Only operations that need no batch size or length are known, so one graph serves inputs of every size.
"""

import runpy
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from importlib.metadata import distribution
from typing import Any

import onnxruntime
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

Function = Callable[..., Sequence[Tensor]]

_TYPES = {torch.float32: 1, torch.int64: 7}  # onnx.TensorProto.DataType
_FIELDS = {float: ("f", 1), int: ("i", 2), list: ("ints", 7)}  # and onnx.AttributeProto.AttributeType
_DOMAINS = {"FusedMatMul": "com.microsoft"}
_OPSETS = [{"version": 23}, {"domain": "com.microsoft", "version": 1}]
_SMALL = 16  # numbers in a constant that is written into the graph, where shapes can be inferred from it
_TO_THE_END = 2**62  # as the end of a slice
_EXTERNAL = 1  # onnx.TensorProto.DataLocation
_ERRORS_ONLY = 3  # onnxruntime's level of logging
_PLAIN = {"add": "Add", "sub": "Sub", "mul": "Mul", "neg": "Neg", "remainder": "Mod", "sign": "Sign"}
_PLAIN |= {"matmul": "MatMul", "gelu": "Gelu", "sigmoid": "Sigmoid", "tanh": "Tanh"}


class UntraceableError(Exception):
    """The function does something that has no translation here."""


@cache
def _model_proto() -> Any:
    """`onnx.ModelProto`, without the half second and more that importing all of `onnx` takes."""
    return runpy.run_path(str(distribution("onnx").locate_file("onnx/onnx_ml_pb2.py")))["ModelProto"]


class _Graph:
    """An ONNX graph in the making. A value in it is known by a name.

    From `linear` on, each method translates the torch function of its name, and returns its result's name.
    """

    def __init__(self) -> None:
        self.nodes: list[dict[str, Any]] = []
        self.names: dict[Tensor, str] = {}  # of the inputs, and of all that depends on them
        self.constants: dict[Tensor, str] = {}

    def _name(self, value: Tensor | str | list[int]) -> str:
        if isinstance(value, str):
            return value
        value = torch.as_tensor(value)
        return self.names.get(value) or self.constants.setdefault(value, f"constant {len(self.constants)}")

    def node(self, kind: str, *inputs: Any, **attributes: Any) -> Any:
        outputs = [f"{len(self.nodes)}.{at}" for at in range(attributes.get("num_outputs", 1))]
        fields = [(name, value, *_FIELDS[type(value)]) for name, value in attributes.items()]
        self.nodes.append(
            {
                "op_type": kind,
                "domain": _DOMAINS.get(kind, ""),
                "input": [self._name(each) for each in inputs],
                "output": outputs,
                "attribute": [{"name": name, key: value, "type": code} for name, value, key, code in fields],
            }
        )
        return outputs if "num_outputs" in attributes else outputs[0]

    def plain(self, name: str, *operands: Tensor | float) -> str:
        kind, *others = {each.dtype for each in _tensors(operands)}
        if others:
            raise UntraceableError(f"{name} of two types")
        return self.node(_PLAIN[name], *(torch.as_tensor(each, dtype=kind) for each in operands))

    def linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> str:
        product = self.node("FusedMatMul", x, weight, transB=1)
        return product if bias is None else self.node("Add", product, bias)

    def embedding(self, ids: Tensor, weight: Tensor, **unused: Any) -> str:
        return self.node("Gather", weight, ids)

    def index_select(self, x: Tensor, dim: int, index: Tensor) -> str:
        return self.node("Gather", x, index, axis=dim)

    def gather(self, x: Tensor, dim: int, index: Tensor) -> str:
        return self.node("GatherElements", x, index, axis=dim)

    def layer_norm(self, x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float) -> str:
        return self.node("LayerNormalization", x, weight, bias, axis=-len(shape), epsilon=eps)

    def rms_norm(self, x: Tensor, shape: Sequence[int], weight: Tensor, eps: float) -> str:
        return self.node("RMSNormalization", x, weight, axis=-len(shape), epsilon=eps)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, heads: int) -> str:
        if bias not in self.names:
            raise UntraceableError("attention over a fixed length")
        return self.node("Attention", queries, keys, values, bias, q_num_heads=heads, kv_num_heads=heads)

    def silu(self, x: Tensor, **unused: Any) -> str:
        return self.node("Mul", x, self.node("Sigmoid", x))

    def softmax(self, x: Tensor, dim: int) -> str:
        return self.node("Softmax", x, axis=dim)

    def log_softmax(self, x: Tensor, dim: int) -> str:
        return self.node("LogSoftmax", x, axis=dim)

    def sum(self, x: Tensor, dim: int, keepdim: bool = False) -> str:
        return self.node("ReduceSum", x, [dim], keepdims=int(keepdim))

    def cat(self, parts: Sequence[Tensor], dim: int = 0) -> str:
        return self.node("Concat", *parts, axis=dim)

    def chunk(self, x: Tensor, count: int, dim: int) -> list[str]:
        return self.node("Split", x, axis=dim, num_outputs=count)

    def getitem(self, x: Tensor, index: Any) -> str:
        match index:
            case (first, slice(start=start, stop=stop, step=None)) if first is ...:
                return self.node("Slice", x, [start or 0], [stop or _TO_THE_END], [-1])
        raise UntraceableError(f"the index {index}")

    def transpose(self, x: Tensor, one: int, other: int) -> str:
        order = list(range(x.ndim))
        order[one], order[other] = order[other], order[one]
        return self.node("Transpose", x, perm=order)

    def flatten(self, x: Tensor, start: int) -> str:
        return self.node("Reshape", x, [0] * (start % x.ndim) + [-1])  # 0 keeps a size

    def unflatten(self, x: Tensor, dim: int, sizes: Sequence[int]) -> str:
        return self.node("Reshape", x, [*[0] * (dim % x.ndim), *sizes, *x.shape[dim:][1:]])

    def squeeze(self, x: Tensor, dim: int) -> str:
        return self.node("Squeeze", x, [dim])

    def unsqueeze(self, x: Tensor, dim: int) -> str:
        return self.node("Unsqueeze", x, [dim])


def _tensors(values: Any) -> list[Tensor]:
    if isinstance(values, list | tuple):
        return [tensor for value in values for tensor in _tensors(value)]
    return [values] if isinstance(values, Tensor) else []


class _Recorder(TorchFunctionMode):
    """A mode belongs to its thread. What does not depend on the inputs is worked out now, as a constant."""

    def __init__(self, graph: _Graph) -> None:
        self.graph = graph

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        graph, kwargs = self.graph, kwargs or {}
        result = function(*args, **kwargs)
        name = function.__name__.strip("_")  # "__getitem__" is "getitem"
        depends_on_inputs = any(each in graph.names for each in _tensors([args, *kwargs.values()]))
        if not depends_on_inputs:
            return result
        if name in ("get", "dim") and not _tensors(result):  # such as its shape or its device
            return result
        if name in ("to", "float", "dropout") and result is args[0]:  # it changed nothing
            return result
        if result is args[0] or any(each.dtype not in _TYPES for each in _tensors([args, result])):
            raise UntraceableError(f"{name}, in place or in another type")
        try:
            translate = partial(graph.plain, name) if name in _PLAIN else getattr(graph, name)
            names = translate(*args, **kwargs)
        except (AttributeError, TypeError) as error:
            raise UntraceableError(name) from error
        graph.names |= zip(_tensors(result), [names] if isinstance(names, str) else names, strict=True)
        return result


def _initializer(name: str, value: Tensor) -> dict[str, Any]:
    described = {"name": name, "dims": value.shape, "data_type": _TYPES[value.dtype]}
    if value.numel() <= _SMALL:
        return described | {"raw_data": value.numpy().tobytes()}
    return described | {"data_location": _EXTERNAL, "external_data": [{"key": "location", "value": name}]}


def _serialized(
    graph: _Graph, inputs: Sequence[Tensor], outputs: Sequence[Tensor], constants: Mapping[str, Tensor]
) -> bytes:
    """The ONNX model, without its large constants. Every size of an input is left open."""
    kinds = [{"elem_type": _TYPES[each.dtype], "shape": {"dim": [{}] * each.ndim}} for each in inputs]
    body = {
        "name": "traced",
        "node": graph.nodes,
        "initializer": [_initializer(name, value) for name, value in constants.items()],
        "input": [{"name": str(at), "type": {"tensor_type": kind}} for at, kind in enumerate(kinds)],
        "output": [{"name": graph.names[each]} for each in outputs],
    }
    return _model_proto()(ir_version=11, opset_import=_OPSETS, graph=body).SerializeToString()


def _session_options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # it pays only if sizes stay the same from call to call
    options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to the next graph
    return options


def trace(function: Function, inputs: Sequence[Tensor], threads: int) -> onnxruntime.InferenceSession:
    """A session whose inputs are named "0", "1" and so on. It has its own, packed, copy of the weights."""
    graph = _Graph()
    graph.names = {value: str(at) for at, value in enumerate(inputs)}
    with torch.no_grad(), torch.autocast("cpu", enabled=False), _Recorder(graph):
        outputs = function(*inputs)
    constants = {name: value.detach().contiguous() for value, name in graph.constants.items()}
    large = {  # handed over from memory, which is much quicker than writing them into the model
        name: onnxruntime.OrtValue.ortvalue_from_numpy(value.numpy())
        for name, value in constants.items()
        if value.numel() > _SMALL
    }
    options = _session_options(threads)
    options.add_external_initializers(list(large), list(large.values()))
    onnxruntime.disable_telemetry_events()
    model = _serialized(graph, inputs, outputs, constants)
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
