"""The loaded model: its invocation with one request's options, and its reload on SIGHUP."""

import asyncio
import copy
import ctypes
import logging
import signal
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from fastapi import HTTPException

from ..inference.parser import Parser
from ..records import Lookups, Prediction
from ..system_entities.resolver import parse_now
from .metrics import RELOADS, count_predictions

logger = logging.getLogger("uvicorn.error")  # the only logger that has a handler in a worker process


@contextmanager
def _translate_option_errors() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise HTTPException(422, str(error)) from None


@dataclass(frozen=True)
class ParseCall:
    """A parser bound to one request's options, so that all chunks of the request use the same model and `now`.

    Calls that compare equal can share a batch.
    """

    parser: Parser
    threshold: float | None
    raw_now: str | None  # datetimes for the same instant compare equal even if their time zones differ
    now: datetime
    expect: list[str] | None
    intents: list[str] | None
    lookups: Lookups | None

    @classmethod
    def from_options(
        cls,
        parser: Parser,
        threshold: float | None = None,
        now: str | None = None,
        expect: list[str] | None = None,
        intents: list[str] | None = None,
        lookups: Lookups | None = None,
    ) -> ParseCall:
        """Validate the options before the request is queued, and raise a 422 error for an invalid one.

        Args:
            parser: The current model.
            threshold: See `Parser.parse`.
            now: See `Parser.parse`. It is truncated to whole seconds.
            expect: See `Parser.parse`.
            intents: See `Parser.parse`.
            lookups: Inline lookup tables. They are indexed and validated on the first call, which is queued.
        """
        with _translate_option_errors():
            reference_time = parse_now(now).replace(microsecond=0)
            if expect or intents is not None:
                parser.parse([], expect=expect, intents=intents)
        return cls(parser, threshold, now, reference_time, expect, intents, lookups)

    @cached_property
    def _parser_with_lookups(self) -> Parser:
        """A copy of `parser` that is private to this call, so that `lookups` is indexed once for all chunks."""
        if not self.lookups:
            return self.parser
        parser = copy.copy(self.parser)
        with _translate_option_errors():
            parser.predictor = parser.predictor.with_overrides(lookups=self.lookups)
        return parser

    def __call__(self, texts: list[str]) -> list[Prediction]:
        predictions = self._parser_with_lookups.parse(
            texts, threshold=self.threshold, now=self.now, expect=self.expect, intents=self.intents
        )
        count_predictions(predictions)
        return predictions


class LiveModel:
    """Holds the current `parser`. Each request reads that attribute once, so a reload never affects it."""

    def __init__(self, load_parser: Callable[[], Parser]) -> None:
        self._load_parser = load_parser
        self.parser = load_parser()

    def reload_parser(self) -> None:
        """Replace `parser` with a newly loaded one. If loading fails, log the error and keep the current one."""
        try:
            self.parser = self._load_parser()
        except Exception as error:  # a corrupt file can raise any exception
            RELOADS.labels("failure").inc()
            logger.error("The reload failed, so %s is still served: %s", self._describe_model(), error)
        else:
            _release_memory()
            RELOADS.labels("success").inc()
            logger.info("Reloaded: now serving %s", self._describe_model())

    @asynccontextmanager
    async def reload_on_sighup(self) -> AsyncIterator[None]:
        """Reload in a thread on each SIGHUP. Signals received during a reload are coalesced into one more reload."""
        signal_received = asyncio.Event()

        async def handle_signals() -> None:
            while await signal_received.wait():
                signal_received.clear()
                await asyncio.to_thread(self.reload_parser)

        if hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread():
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, signal_received.set)
        task = asyncio.create_task(handle_signals())
        try:
            yield
        finally:
            task.cancel()

    def _describe_model(self) -> str:
        return f"{self.parser.name} ({self.parser.checksum[:12]})"


def _release_memory() -> None:
    """Return freed pages to the OS. Otherwise glibc retains those of previous models in its per-thread arenas."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
