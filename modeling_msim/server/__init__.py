"""`msim serve`: the HTTP API, the demo page and the Rasa-compatible route. Utterances are never logged."""

from importlib.util import find_spec

if _missing := [
    name for name in ("dateutil", "fastapi", "httptools", "prometheus_client", "uvicorn") if not find_spec(name)
]:
    raise ImportError(f'The server requires the "serve" extra (missing: {", ".join(_missing)}): pip install ".[serve]"')
