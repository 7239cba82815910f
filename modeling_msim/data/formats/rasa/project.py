"""A Rasa project: its `data` directory, domain and config. Other files are skipped; test reports resemble data."""

from ...accessors import get_nested_value, require_list
from ...notes import Drafts, Notes
from ..common.languages import set_language
from ..dispatch import read_file
from ..file import DIRECTORY, YAML, File
from .sections import DUCKLING_DIMENSIONS, get_duckling_kind

NAME = "Rasa"
SUFFIXES = (DIRECTORY,)


def recognises(file: File) -> bool:
    """Return whether `file` is a directory with a `data` subdirectory and a domain.

    Args:
        file: The candidate file or directory.
    """
    return (file / "data").is_directory and bool(_list_domains(file))


def _list_domains(directory: File) -> list[File]:
    candidates = [file for file in directory.list_children() if file.name.startswith("domain")]
    has_config = (directory / "config.yml").is_file
    return [
        file
        for file in candidates
        if file.suffix in YAML or (file.is_directory and (has_config or file.name == "domain"))
    ]


def read(directory: File, notes: Notes) -> Drafts:
    """Yield the drafts in `data`. Add the responses of the domain, and the Duckling dimensions of the config.

    Args:
        directory: The directory to read.
        notes: The state of the current read.
    """
    notes.skip("the Rasa project outside its data directory and its domain")
    config = directory / "config.yml"
    config_documents = config.yaml if config.is_file else []
    language = next((document.get("language") for document in config_documents), None)
    yield from set_language(read_file(directory / "data", notes), language)
    for domain in _list_domains(directory):
        if domain.is_directory or domain.yaml:
            yield from read_file(domain, notes)
    for document in config_documents:
        with notes.at(config, document.line):
            for component in require_list(document.get("pipeline"), "`pipeline`"):
                if "Duckling" in str(get_nested_value(component, "name")):
                    dimensions = require_list(get_nested_value(component, "dimensions"), "`dimensions`")
                    for name in dimensions or DUCKLING_DIMENSIONS:
                        if name in DUCKLING_DIMENSIONS:
                            notes.entity(name).kind = get_duckling_kind(str(name))
