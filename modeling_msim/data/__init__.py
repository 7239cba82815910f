"""Loading, validation and conversion of training data."""

from .export import convert, load_data
from .loading import Data, Source, read_data, read_utterances
from .segments import split_example
from .summary import collect_warnings, summarize

__all__ = [
    "Data",
    "Source",
    "collect_warnings",
    "convert",
    "load_data",
    "read_data",
    "read_utterances",
    "split_example",
    "summarize",
]
