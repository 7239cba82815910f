"""Checks the package's import graph and directory structure."""

import ast
import sys
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name

import pytest
from helpers import ROOT

from modeling_msim.checkpoint.remote_code import bundle_remote_code

PACKAGE = ROOT / "modeling_msim"
MODULE_PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
# Each subpackage may import only itself and earlier ones.
LAYERS = """records file_io system_entities preprocessing decoding checkpoint hub models inference data evaluation
training diagnostics server cli __main__"""
TORCH_FREE_DEPENDENCIES = {"numpy", "regex", "tokenizers", "yaml", "safetensors", "huggingface_hub"}
MAX_MODULES_PER_DIRECTORY = 13


def list_import_statements(source):
    """Yield (module, imported names) for each import in `source`, including those in functions and type-only ones."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield "." * node.level + (node.module or ""), [alias.name for alias in node.names]


def find_internal_imports(source, package):
    """Return the package's modules that `source` imports, by a statement or by a literal passed to `import_module`."""
    imports = list(list_import_statements(source))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            imports += [(argument.value, []) for argument in node.args[:1] if isinstance(argument, ast.Constant)]
    targets = set()
    for name, members in imports:
        module = resolve_name(name, package)
        targets |= {f"{module}.{member}" if f"{module}.{member}" in MODULE_PATHS else module for member in members}
        targets |= set() if members else {module}
    return targets & MODULE_PATHS.keys()


@pytest.fixture(scope="module")
def import_graph():
    return {
        module: find_internal_imports(path.read_bytes(), ".".join(path.parent.relative_to(ROOT).parts))
        for module, path in MODULE_PATHS.items()
    }


def test_find_internal_imports_includes_deferred_and_string_imports():
    source = "def load():\n    from . import registry\n    import_module('modeling_msim.inference.parser')"
    expected = {"modeling_msim.models.registry", "modeling_msim.inference.parser"}
    assert find_internal_imports(source, "modeling_msim.models") == expected


def test_import_graph_has_no_cycle(import_graph):
    try:
        TopologicalSorter(import_graph).prepare()
    except CycleError as error:
        pytest.fail(f"Import cycle: {' -> '.join(reversed(error.args[1]))}")


def test_subpackages_import_only_earlier_layers(import_graph):
    layers = [*LAYERS.split(), ""]  # the root's lazy exports come last

    def get_layer_index(module):
        return layers.index(f"{module}.".split(".")[1])

    for module, targets in import_graph.items():
        for target in targets:
            assert get_layer_index(target) <= get_layer_index(module), f"{module} imports {target}"


def test_remote_code_imports_only_dependencies_of_transformers():
    for name, source in bundle_remote_code().items():
        modules = [module for module, _ in list_import_statements(source)]
        dependencies = {module.partition(".")[0] for module in modules} - {"", *sys.stdlib_module_names}
        may_import_torch = name.startswith("models") or name == "hub_download"
        assert dependencies <= TORCH_FREE_DEPENDENCIES | ({"torch", "transformers"} if may_import_torch else set()), (
            name
        )
        assert {module[1:] for module in modules if module[0] == "."} <= bundle_remote_code().keys()


def test_each_directory_is_within_module_limit_and_documented():
    page = (ROOT / "docs" / "models.md").read_text(encoding="utf-8")
    paths = [path for path in MODULE_PATHS.values() if not path.stem.startswith("__")]
    for directory, module_count in Counter(path.parent for path in paths).items():
        assert module_count <= MAX_MODULES_PER_DIRECTORY, directory
        assert directory == PACKAGE or f"`{directory.relative_to(PACKAGE).as_posix()}/`" in page
