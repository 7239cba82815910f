"""Bounds the work in progress, and prevents large requests from delaying small ones.

A job is assigned to one of three concurrent queues by its size. Short jobs are batched and run on the event loop. The
others run in a thread, round-robin, one chunk of texts at a time.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from fastapi import HTTPException

from ..records import MAX_CHARACTERS, Prediction

_TEXT_OVERHEAD = 16  # the size of a text is its length plus this
_MAX_SHORT_JOB_SIZE = 200
_MAX_SHORT_BATCH_SIZE = 600
_MAX_CHUNK_SIZE = MAX_CHARACTERS + _TEXT_OVERHEAD


class ServerBusyError(HTTPException):
    """The request would exceed a limit on the work in progress."""

    def __init__(self) -> None:
        super().__init__(503, "The server's request queue is full. Retry after 1 second.", {"Retry-After": "1"})


class ClientDisconnectedError(HTTPException):
    """The client closed its connection. The status 499, as in nginx, appears only in the metrics."""

    def __init__(self) -> None:
        super().__init__(499, "The client closed the connection.")


@dataclass(eq=False)
class Job:
    """The work for one HTTP request.

    Attributes:
        parse: Predicts a list of texts. Jobs whose `parse` is equal can share a batch.
        encode: Serializes the predictions for one chunk of `texts`.
        is_disconnected: Returns whether the client has closed its connection.
        lookup_size: The size of the request's lookup tables.
        predictions: The result of a short job, once its batch has run.
    """

    texts: list[str]
    parse: Callable[[list[str]], list[Prediction]]
    encode: Callable[[list[Prediction]], bytes]
    is_disconnected: Callable[[], Awaitable[bool]]
    lookup_size: int = 0
    predictions: list[Prediction] | None = None

    @cached_property
    def size(self) -> int:
        return sum(map(_get_text_size, self.texts)) + self.lookup_size


@dataclass
class _Queue:
    free_slots: int
    free_size: int = 3_200_000  # sufficient for two requests of 1 MB
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)  # acquired in FIFO order

    @contextmanager
    def reserve_slot(self, size: int) -> Iterator[None]:
        """Reserve a slot and `size`. A job may use half of `free_size` at most, so smaller ones are still admitted."""
        if not self.free_slots or 2 * size > self.free_size:
            raise ServerBusyError
        self.free_slots -= 1
        self.free_size -= size
        try:
            yield
        finally:
            self.free_slots += 1
            self.free_size += size


class Scheduler:
    """The job queues of one worker."""

    def __init__(self) -> None:
        self._short_queue = _Queue(512)
        self._long_queue = _Queue(64)
        self._bulk_queue = _Queue(64)
        self._pending_short_jobs: list[Job] = []

    async def run_job(self, job: Job) -> list[bytes]:
        """Return the encoded predictions for each consecutive chunk of `job.texts`.

        Args:
            job: The work for one HTTP request.

        Raises:
            ServerBusyError: If the job's queue is full.
            ClientDisconnectedError: If the client disconnected before the job finished.
        """
        if job.size <= _MAX_SHORT_JOB_SIZE:
            with self._short_queue.reserve_slot(job.size):
                return [job.encode(await self._run_short_job(job))]
        queue = self._long_queue if job.size <= _MAX_CHUNK_SIZE else self._bulk_queue
        encoded_chunks = []
        with queue.reserve_slot(job.size):
            for chunk in _split_into_chunks(job.texts):
                async with queue.lock:
                    if await job.is_disconnected():
                        raise ClientDisconnectedError
                    encoded_chunks.append(await asyncio.to_thread(lambda texts: job.encode(job.parse(texts)), chunk))
        return encoded_chunks

    async def _run_short_job(self, job: Job) -> list[Prediction]:
        self._pending_short_jobs.append(job)
        async with self._short_queue.lock:
            while job in self._pending_short_jobs:
                await asyncio.sleep(0)  # lets other routes run between batches, and more jobs arrive
                if batch := [member for member in self._pop_batch() if not await member.is_disconnected()]:
                    with suppress(Exception):  # each job is then retried alone, so only the faulty one fails
                        predictions = iter(batch[0].parse([text for member in batch for text in member.texts]))
                        for member in batch:
                            member.predictions = list(islice(predictions, len(member.texts)))
        if job.predictions is not None:
            return job.predictions
        if await job.is_disconnected():
            raise ClientDisconnectedError
        return job.parse(job.texts)

    def _pop_batch(self) -> list[Job]:
        """Remove and return the first pending job, and the consecutive ones with an equal `parse`."""
        batch: list[Job] = []
        size = 0
        for job in self._pending_short_jobs:
            size += job.size
            if size > _MAX_SHORT_BATCH_SIZE or job.parse != self._pending_short_jobs[0].parse:
                break
            batch.append(job)
        del self._pending_short_jobs[: len(batch)]
        return batch


def _get_text_size(text: str) -> int:
    return min(len(text), MAX_CHARACTERS) + _TEXT_OVERHEAD  # a longer text is refused without being parsed


def _split_into_chunks(texts: list[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        if size + _get_text_size(text) > _MAX_CHUNK_SIZE:
            yield chunk
            chunk = []
            size = 0
        chunk.append(text)
        size += _get_text_size(text)
    yield chunk
