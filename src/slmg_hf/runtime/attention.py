"""Attention with several heads, as one operation that the tracer can see whole."""

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.overrides import wrap_torch_function


@wrap_torch_function(lambda queries, keys, values, bias, heads: (queries, keys, values, bias))
def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, heads: int) -> Tensor:
    """The first three and the result are [rows, places, width]. `bias` is [rows, heads, queries, keys]."""
    queries, keys, values = (
        each.unflatten(-1, (heads, -1)).transpose(1, 2) for each in (queries, keys, values)
    )
    return scaled_dot_product_attention(queries, keys, values, bias).transpose(1, 2).flatten(-2)
