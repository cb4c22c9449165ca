"""slmg demo"""

import argparse
from importlib.util import find_spec

from slmg_hf.cli.models import check_models, import_models, quiet_loading
from slmg_hf.cli.ports import listen
from slmg_hf.errors import SlmgError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a shipped name, a folder or a Hub id (default: as for compose)")
    parser.add_argument("--port", type=int, metavar="N", help="on 127.0.0.1 (default: a free one from 7860)")
    parser.add_argument("--device", help="such as cuda (default: cpu)")


def run(args: argparse.Namespace) -> None:
    if args.port is not None:
        listen(args.port).close()
    check_models(args.model)
    if find_spec("gradio") is None:
        raise SlmgError("the demo needs Gradio: install slmg-hf with its demo extra")
    import_models()
    from slmg_hf.app import serve

    quiet_loading()
    serve(args.model, port=args.port, device=args.device)
