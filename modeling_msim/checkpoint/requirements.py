"""The minimum Python and Transformers versions of a checkpoint's remote code."""

import re
import sys
from importlib.metadata import version

REQUIRED_VERSIONS = {"python": "3.11", "transformers": "5.27"}


def check_requirements() -> None:
    """Raise `ImportError` if a version is below `REQUIRED_VERSIONS`. Remote code runs this before any other import."""
    installed_versions = {"python": sys.version.split()[0], "transformers": version("transformers")}
    for name, required in REQUIRED_VERSIONS.items():
        if _parse_version(installed_versions[name]) < _parse_version(required):
            raise ImportError(
                f"This model's code requires {name} {required} or later, but {installed_versions[name]} is installed."
            )


def _parse_version(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", text)[:2]]
