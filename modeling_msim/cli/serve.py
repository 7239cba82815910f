"""serve predictions over HTTP, with a demo page"""

from argparse import ArgumentParser
from typing import Any

from .common import add_model_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "If MSIM_API_KEY is set, clients must send that key. SIGHUP reloads the model."
    add_model_arguments(parser)
    add = parser.add_argument
    add("--host", default="127.0.0.1", metavar="H", help="(default: %(default)s)")
    add("--port", type=int, default=8000, metavar="N", help="(default: %(default)s)")
    add("--workers", type=int, default=1, metavar="N", help="processes; use one per core (default: %(default)s)")


def run_command(**options: Any) -> None:
    from ..server.run import serve

    serve(**options)
