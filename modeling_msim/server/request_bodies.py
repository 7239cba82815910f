"""The schemas of request bodies, and a reader that enforces their size limits."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import HTTPException, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema

from ..records import MAX_CHARACTERS, Lookups
from .scheduler import ClientDisconnectedError, ServerBusyError

MAX_BODY_BYTES = 1_000_000
MAX_TEXT_COUNT = 1000
MAX_BUFFERED_BYTES = 64 * MAX_BODY_BYTES  # summed over all requests in progress
_SMALL_BODY_BYTES = 16_000  # smaller bodies are exempt from MAX_BUFFERED_BYTES


def _convert_lookup_table(table: object) -> object:
    """Convert a list `table` to a mapping without synonyms. Reject a string, which `Parser` reads as a file name."""
    if isinstance(table, list) and all(isinstance(value, str) for value in table):
        return {value: [] for value in table}
    if not isinstance(table, dict):
        raise ValueError(
            f"expected a list of strings or a mapping to lists of synonyms, never a file; got {table!r:.60}"
        )
    return table


_STRING_LIST_SCHEMA = {"type": "array", "items": {"type": "string"}}

StringList = Annotated[list[str], Field(fail_fast=True)]
NameList = Annotated[StringList, BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]
LookupTable = Annotated[
    dict[str, StringList],
    Field(fail_fast=True),
    BeforeValidator(_convert_lookup_table),
    WithJsonSchema({"anyOf": [_STRING_LIST_SCHEMA, {"type": "object", "additionalProperties": _STRING_LIST_SCHEMA}]}),
]


class ParseRequest(BaseModel):
    """Either `text`, which gives one prediction, or `texts`, which gives a list of predictions."""

    model_config = ConfigDict(strict=True, extra="forbid", json_schema_extra={"examples": [{"text": "play some jazz"}]})

    text: str | None = Field(None, description=f"At most {MAX_CHARACTERS:,} characters")
    texts: StringList | None = Field(
        None, description=f"At most {MAX_TEXT_COUNT:,}; an invalid one gets an `error` key"
    )
    threshold: float | None = Field(None, ge=0, le=1, description="Overrides the server's; 0 disables rejection")
    now: str | None = Field(None, description="The reference time for dates, as in `2027-01-04T09:00[Europe/Oslo]`")
    expect: NameList | None = Field(None, description="The slots that the bot has just asked for")
    intents: NameList | None = Field(None, description="Restricts the ranking to these intents")
    lookups: Annotated[dict[str, LookupTable], Field(fail_fast=True)] | None = Field(
        None, description="For each slot, a list of values or a mapping from values to synonyms; for this request only"
    )

    @property
    def lookup_size(self) -> int:
        """The size that `lookups` adds to the request: the characters of its entries, plus 3 for each entry."""
        tables: Lookups = self.lookups or {}
        entries = (
            entry for table in tables.values() for value, synonyms in table.items() for entry in (value, *synonyms)
        )
        return sum(len(entry) + 3 for entry in entries)

    def get_texts(self) -> list[str]:
        """Return `texts`, or `[text]`. Raise a 422 error unless exactly one is set, and 413 if there are too many."""
        if self.text is not None and self.texts is None:
            return [self.text]
        if self.texts is None or self.text is not None:
            raise HTTPException(
                422, f'Expected either "text" or "texts", got {"neither" if self.text is None else "both"}.'
            )
        if len(self.texts) > MAX_TEXT_COUNT:
            raise HTTPException(413, f'"texts" has {len(self.texts):,} elements; the limit is {MAX_TEXT_COUNT:,}.')
        return self.texts


class RasaRequest(BaseModel):
    """The request of a Rasa client. Other keys are ignored."""

    model_config = ConfigDict(strict=True)

    text: str
    token: object = Field(None, description="The API key, which may also be the `token` query parameter")


class BodyReader:
    """Reads request bodies within the limits on their individual and total size, which FastAPI does not enforce."""

    def __init__(self) -> None:
        self._buffered_bytes = 0

    @asynccontextmanager
    async def read_body[Body: BaseModel](self, request: Request, body_type: type[Body]) -> AsyncIterator[Body]:
        """Yield the validated body, which counts towards `MAX_BUFFERED_BYTES` until the context exits.

        Args:
            request: The HTTP request.
            body_type: The body's schema.
        """
        content = bytearray()
        has_more = True
        try:
            while has_more:
                message = await request.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnectedError
                content += message["body"]
                self._buffered_bytes += len(message["body"])
                has_more = message["more_body"]
                if len(content) > MAX_BODY_BYTES:
                    raise HTTPException(413, f"The request body exceeds the limit of 1 MB ({MAX_BODY_BYTES:,} bytes).")
                if len(content) > _SMALL_BODY_BYTES and self._buffered_bytes > MAX_BUFFERED_BYTES:
                    raise ServerBusyError
            yield _parse_body(content, body_type)
        finally:
            self._buffered_bytes -= len(content)


def _parse_body[Body: BaseModel](content: bytearray, body_type: type[Body]) -> Body:
    try:
        return body_type.model_validate(json.loads(content))
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        path = ".".join(map(str, first["loc"]))
        raise HTTPException(422, f"{path}: {first['msg']}" if path else "The body must be a JSON object.") from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}") from None
