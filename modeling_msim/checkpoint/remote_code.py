"""Bundles a checkpoint's remote code. Transformers loads only sibling files, so module paths are flattened."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

ENTRY_POINTS = ("models.modeling_msim_sog", "models.modeling_slot_gated", "models.pipelines")

_MODULE_PATH = Path(__file__)
_RELATIVE_IMPORT = re.compile(r"^(\s*from )(\.[\w.]*)(?= import)", re.MULTILINE)
_FIRST_IMPORT = re.compile(r"^(?=import |from \S+ import )", re.MULTILINE)


class RemoteCodeMixin:
    """Mixin for a Transformers class whose code is written by `write_remote_code`."""

    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        """Skip registration, which would make Transformers copy the class's code and overwrite `auto_map`.

        Args:
            auto_class: Ignored.
        """


def flatten_module_name(module: str) -> str:
    """Return a module's name inside a checkpoint, such as `models_pipelines` for `models.pipelines`.

    Args:
        module: The dotted module name, relative to the package.
    """
    return module.replace(".", "_")


def write_remote_code(directory: Path) -> None:
    """Write `ENTRY_POINTS` and every module that they import.

    Args:
        directory: The checkpoint directory.
    """
    for name, source in bundle_remote_code().items():
        (directory / f"{name}.py").write_text(source, encoding="utf-8", newline="\n")


@cache
def bundle_remote_code() -> dict[str, str]:
    """Return the source of each remote code module, keyed by its flattened name."""
    bundler_name = flatten_module_name("checkpoint.remote_code")
    if _MODULE_PATH.stem == bundler_name:  # this module was itself loaded from a checkpoint
        return dict(_flatten_modules(_MODULE_PATH.parent, [bundler_name]))
    guard_name = flatten_module_name("checkpoint.requirements")
    sources = dict(_flatten_modules(_MODULE_PATH.parents[1], list(ENTRY_POINTS)))
    guard_import = f"from .{guard_name} import REQUIRED_VERSIONS\n"
    bundle = {name: _FIRST_IMPORT.sub(guard_import, source, 1) for name, source in sources.items()}
    bundle[guard_name] = f"{sources[guard_name]}\n\ncheck_requirements()\n"
    # Transformers downloads only imported files. These imports pull in all of them, so any class can save the bundle.
    imports = "".join(f"    from .{flatten_module_name(module)} import __doc__\n" for module in ENTRY_POINTS)
    bundle[bundler_name] += f"\n\nif False:\n{imports}"
    return bundle


def _flatten_modules(root: Path, modules: list[str]) -> Iterator[tuple[str, str]]:
    """Yield the flattened name and source of `modules` under `root`, and of their transitive relative imports."""
    for module in modules:
        package = f"root.{module}".rpartition(".")[0]
        source = root.joinpath(*module.split(".")).with_suffix(".py").read_text(encoding="utf-8")
        parts = _RELATIVE_IMPORT.split(source)
        imported = [resolve_name(name, package).removeprefix("root.") for name in parts[2::3]]
        modules += [name for name in dict.fromkeys(imported) if name not in modules]
        parts[2::3] = [f".{flatten_module_name(name)}" for name in imported]
        yield flatten_module_name(module), "".join(parts)
