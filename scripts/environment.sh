# Sourced by the other scripts: changes to the repository root and activates .venv, creating it if necessary.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
[ -f .venv/bin/activate ] || "${PYTHON:-python3}" -m venv .venv
source .venv/bin/activate
