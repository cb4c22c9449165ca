"""The web demo. It needs the `demo` extra."""

from slmg_hf.app.server import serve

__all__ = ["serve"]
