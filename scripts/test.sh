#!/usr/bin/env bash
# Installs the dev dependencies, then runs ruff, mypy and pytest. Arguments are passed to pytest.
set -euo pipefail
source "$(dirname "$0")/environment.sh"
python -m pip install --quiet uv
uv pip install --quiet --editable ".[dev]"
unset PYTHONDONTWRITEBYTECODE  # uv does not compile bytecode, and many tests start a new interpreter

ruff check .
ruff format --check .
mypy &
pytest --numprocesses auto --maxprocesses 4 --dist loadgroup "$@"
wait $!
