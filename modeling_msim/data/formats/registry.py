"""The list of supported formats.

A format is a module with a `NAME` for messages, the `SUFFIXES` that it handles (`/` is a directory),
`read(file, notes)` and, unless the suffix is sufficient, `recognises(file)`. No format imports this module.
"""

from functools import cache
from importlib import import_module
from types import ModuleType

_MODULES = (  # in detection order
    "general.archive",
    "general.seq",
    "general.objects",
    "general.workbook",
    "rasa.project",
    "bots.dialogflow_cx",
    "bots.dialogflow_es",
    "bots.lex",
    "bots.lex_v1",
    "bots.nlpjs",
    "bots.watson",
    "azure.luis",
    "azure.clu",
    "azure.lu",
    "rasa.nlu_json",
    "bots.wit",
    "bots.alexa",
    "bots.snips_json",
    "bots.snips_yaml",
    "bots.home_assistant",
    "general.label_studio",
    "general.directory",
    "general.conll",
    "general.records",
    "rasa.nlu_yaml",
    "rasa.nlu_markdown",
    "general.delimited",
)


@cache
def load_formats() -> tuple[ModuleType, ...]:
    """Import and return the format modules, in detection order."""
    return tuple(import_module(f".{name}", __package__) for name in _MODULES)
