"""train a model; rerun the command to resume after an interruption"""

import gc
from argparse import ArgumentParser
from typing import Any

from .common import DATA_HELP, add_slot_file_arguments


def add_arguments(parser: ArgumentParser) -> None:
    """Define the arguments of `msim train`.

    Args:
        parser: The parser of the subcommand.
    """
    add_argument = parser.add_argument
    add_argument("data", metavar="DATA", help=DATA_HELP)
    add_argument("--out", required=True, metavar="DIR", help="the output directory")
    add_argument("--overwrite", action="store_true", help="replace the checkpoint in DIR")
    add_argument("--validation", metavar="DATA", help="data to evaluate and calibrate on (default: held out from DATA)")
    add_argument(
        "--from", dest="base_model", metavar="MODEL", help="continue from this model; DATA is the whole current data"
    )
    add_argument("--preset", metavar="NAME|FILE", help="default, fast, accurate, paper-cais, tlstm, ...")
    add_argument("--seed", type=int, default=0, metavar="N", help="the random seed (default: 0)")
    add_argument("--epochs", type=int, metavar="N", help="(default: depends on the size of DATA)")
    add_argument("--vectors", metavar="ID|PATH|none", help="the pretrained model to build on (default: by language)")
    add_argument("--encoder", metavar="ID|PATH", help="fine-tune this pretrained encoder: more accurate, much slower")
    add_argument(
        "--teacher", metavar="MODEL", help="distil this model, ideally trained with --encoder, into a fast one"
    )
    add_argument("--unlabelled", metavar="FILE", help="further utterances for the teacher to label, one per line")
    add_slot_file_arguments(parser)
    add_argument("--language", metavar="CODE[,CODE]|all", help="the languages of DATA, or those to read from an export")
    add_argument("--user-dictionary", metavar="FILE", help="Chinese words for the segmenter, in jieba's format")
    add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto", help="(default: a GPU if one is usable)")


def run_command(**options: Any) -> None:
    """Train a model.

    Args:
        **options: The parsed arguments, named as the parameters of `train`.
    """
    gc.set_threshold(200_000)  # collections during the imports would cost a second, and free nothing
    from ..training.run import train

    train(**options)
