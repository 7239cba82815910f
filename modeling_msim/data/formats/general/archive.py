"""Zip archives, read in memory as directories."""

import zipfile
import zlib
from functools import partial
from io import BytesIO

from ....file_io.parsing import MAX_DEPTH, FileError, decode_text
from ...notes import Drafts, Notes
from ..dispatch import read_file
from ..file import Archive, File

NAME = "zip archives"
SUFFIXES = (".zip",)
MAX_MEGABYTES = 256
MAX_FILES = 50_000
MAX_NESTING = 3

_CORRUPTION_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1


def recognises(file: File) -> bool:
    """Return whether `file` has the zip suffix or magic number.

    Args:
        file: The candidate file or directory.
    """
    return file.suffix in SUFFIXES or file.read_bytes().startswith(b"PK\3\4")


def read(file: File, notes: Notes) -> Drafts:
    """Return the drafts of the archive's root directory, or of its only subdirectory.

    Args:
        file: The file to read.
        notes: The state of the current read.
    """
    archive = file.archive or Archive()
    if sum(parent in archive.files for parent in file.path.parents) >= MAX_NESTING:
        raise ValueError(f"{file}: zip files are nested more than {MAX_NESTING} levels deep. Extract the archive.")
    zip_file = open_zip(file, archive)
    members = [member for member in zip_file.infolist() if not member.is_dir()]
    # Names without the UTF-8 flag are in the code page of the system that created the archive.
    legacy_names = [member.filename for member in members if not member.flag_bits & _UTF8_NAME_FLAG]
    decoded_names = decode_text("\n".join(legacy_names).encode("cp437"), file.path).split("\n")
    names = dict(zip(legacy_names, decoded_names, strict=False))
    archive.directories[file.path] = set()
    for member in members:
        parts = names.get(member.filename, member.filename).replace("\\", "/").split("/")
        path = file.path
        for part in [part for part in parts[: MAX_DEPTH + 1] if part not in ("", ".", "..")]:
            archive.directories.setdefault(path, set()).add(part)
            path /= part
        if len(parts) > MAX_DEPTH or path in archive.files:
            raise ValueError(f"{file}: member {member.filename!r:.80} is a duplicate, or over {MAX_DEPTH} levels deep")
        archive.files[path] = partial(_read_member, zip_file, member, str(path))
    archive.files[file.path] = bytes  # registers the zip file itself, for the nesting count
    root = File(file.path, archive)
    if len(children := root.list_children()) == 1 and children[0].is_directory:
        root = children[0]
    return read_file(root, notes)


def open_zip(file: File, archive: Archive) -> zipfile.ZipFile:
    """Open `file` as a zip file, and add its size and member count to the totals of `archive`.

    Args:
        file: The file to read.
        archive: The enclosing archive, or an empty one.

    Raises:
        ValueError: If the file is corrupt or encrypted, uses an unsupported compression, or exceeds a limit.
    """
    max_size = MAX_MEGABYTES << 20
    limit_message = f"{file}: a zip file may contain up to {MAX_MEGABYTES} MB and {MAX_FILES:,} files. Extract it."
    if not file.archive and file.path.stat().st_size > max_size:
        raise ValueError(limit_message)
    content = file.read_bytes()
    try:
        zip_file = zipfile.ZipFile(BytesIO(content))
    except _CORRUPTION_ERRORS as error:
        raise ValueError(f"{file}: not a readable {file.suffix[1:] or 'zip'} file ({error}). Save it again.") from None
    archive.uncompressed_size += sum(member.file_size for member in zip_file.infolist())
    archive.member_count += len(zip_file.infolist())
    if archive.uncompressed_size > max_size or archive.member_count > MAX_FILES:
        raise ValueError(limit_message)
    for member in zip_file.infolist():
        # The other decompressors ignore the size that a member declares.
        if member.flag_bits & _ENCRYPTED_FLAG or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(
                f"{file}: the zip file is encrypted or uses an unsupported compression method. Extract it."
            )
    return zip_file


def _read_member(zip_file: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    try:
        with zip_file.open(member) as stream:
            return stream.read(member.file_size + 1)
    except _CORRUPTION_ERRORS as error:
        raise FileError(f"{name}: corrupt zip member ({error})") from None
