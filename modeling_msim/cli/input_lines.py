"""Reads one utterance per line from a file or a pipe, in constant memory."""

import codecs
import io
from collections.abc import Iterator

from ..file_io.parsing import detect_encoding

_CHUNK_SIZE = 1 << 16


def read_line_batches(stream: io.BufferedReader, name: str) -> Iterator[list[str]]:
    """Yield the complete lines of each read, so that files give large batches and interactive input is not delayed.

    Args:
        stream: The input. A file's encoding is detected; a pipe or a terminal is UTF-8.
            Undecodable bytes become lone surrogates, which make the parser refuse their line.
        name: The stream's name in error messages.
    """
    encoding = detect_encoding(_read_encoding_sample(stream), name) if stream.seekable() else "utf_8"
    chunk = stream.read1(_CHUNK_SIZE)
    decoder = codecs.getincrementaldecoder("utf_8_sig" if encoding == "utf_8" else encoding)("surrogateescape")
    newline_decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
    partial_line: list[str] = []
    while True:
        *lines, remainder = newline_decoder.decode(chunk, final=not chunk).split("\n")
        if lines:
            yield ["".join([*partial_line, lines[0]]), *lines[1:]]
            partial_line.clear()
        partial_line.append(remainder)
        if not chunk:
            break
        chunk = stream.read1(_CHUNK_SIZE)
    if last_line := "".join(partial_line):
        yield [last_line]


def _read_encoding_sample(stream: io.BufferedReader) -> bytes:
    """Return the bytes from the first chunk that is not plain ASCII, and restore the position of `stream`."""
    position = stream.tell()
    while (sample := stream.read(_CHUNK_SIZE)) and sample.isascii() and b"\0" not in sample:
        pass
    next_chunk = stream.read(_CHUNK_SIZE)
    stream.seek(position)
    # The sample must end at a character boundary. A line ending is one in all encodings except UTF-16.
    if len(next_chunk) == _CHUNK_SIZE and b"\0" not in sample:
        next_chunk = next_chunk[: max(next_chunk.rfind(b"\n"), next_chunk.rfind(b"\r")) + 1]
    return sample + next_chunk
