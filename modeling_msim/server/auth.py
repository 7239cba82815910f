"""Authentication by API key."""

import hashlib
import os
from secrets import compare_digest

from fastapi import HTTPException, Request

API_KEY_VARIABLE = "MSIM_API_KEY"


def read_api_key() -> str | None:
    """Return the value of `MSIM_API_KEY`, or None if it is unset or blank.

    Raises:
        ValueError: If the key cannot be sent in an HTTP header.
    """
    api_key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if not (api_key.isascii() and api_key.isprintable()):
        raise ValueError(f"{API_KEY_VARIABLE} must consist of printable ASCII, because it is sent in an HTTP header.")
    return api_key or None


def authorize_request(api_key: str | None, request: Request, *tokens: object) -> None:
    """Raise a 401 error unless the bearer token of `request`, or one of `tokens`, equals `api_key`.

    Args:
        api_key: The server's key. None authorizes every request.
        request: The HTTP request.
        *tokens: Other credentials that the request contains.
    """
    if api_key is None:
        return
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    candidates = [*tokens, credentials.strip() if scheme.lower() == "bearer" else None]
    if not any(
        compare_digest(_hash_token(token), _hash_token(api_key)) for token in candidates if isinstance(token, str)
    ):
        detail = 'Missing or invalid API key: expected the header "Authorization: Bearer KEY".'
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _hash_token(token: str) -> bytes:
    """Return a fixed-length digest of `token`, so that the comparison time does not reveal the key's length."""
    return hashlib.sha256(token.encode(errors="surrogatepass")).digest()
