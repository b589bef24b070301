"""The container of a certificate: one JSON object in gzip. docs/certificates.md describes its fields."""

import gzip
import json
import os
import zlib
from typing import Any

from bitblast.formats import Mode
from bitblast.operators import Operator
from verify.errors import InputError
from verify.files.numerals import format_real
from verify.model.correspondence import Correspondence, Link
from verify.model.limits import MOST_FILE_BYTES
from verify.model.wording import printable

FORMAT = "bnl-verify certificate"
VERSION = 1

MOST_STRUCTURES = 1 << 24
"""Brackets, braces and quotes. Parsed, each takes some twenty times its share of the text."""


def read_certificate(path: str | os.PathLike[str]) -> bytes:
    """The file, or enough of it to show that it is too long."""
    try:
        with open(path, "rb") as file:
            return file.read(MOST_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", printable(os.fspath(path))) from None


def pack(document: dict[str, Any]) -> bytes:
    text = json.dumps({"format": FORMAT, "version": VERSION, **document}, separators=(",", ":")).encode()
    if len(text) > MOST_FILE_BYTES or _structures(text) > MOST_STRUCTURES:
        raise InputError("the proof was found, but is too large for verify check to read; run without --certificate")
    return gzip.compress(text, compresslevel=4, mtime=0)


def unpack(data: bytes) -> dict[str, Any]:
    """Raises `InputError` unless the data is a certificate of a version that we read. Its fields are not checked."""
    stream = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    try:
        text = stream.decompress(data, MOST_FILE_BYTES + 1)
    except zlib.error:
        raise InputError("the file is damaged, or is no certificate: it is not valid gzip") from None
    if len(text) > MOST_FILE_BYTES:
        raise InputError(f"the file unpacks to more than the limit of {MOST_FILE_BYTES >> 20} MiB")
    if not stream.eof or stream.unused_data:
        raise InputError("the file is cut short, or goes on after its end")
    if _structures(text) > MOST_STRUCTURES:
        raise InputError(f"the file has more than the limit of {MOST_STRUCTURES:,} brackets, braces and quotes")
    try:
        document = json.loads(text.decode())
    except ValueError, RecursionError:
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("the file is no certificate")
    if type(version := document.get("version")) is not int or version != VERSION:
        raise InputError(f"this release reads only certificates of version {VERSION}")
    return document


def _structures(text: bytes) -> int:
    return sum(map(text.count, (b"[", b"{", b'"')))


def operator_name(operator: Operator) -> str:
    """The kind, the operands' formats, the result's, and any rounding but the plain one."""
    formats = (str(number or "bit") for number in (*operator.operands, operator.result))
    mode, flush = operator.rounding
    return " ".join((operator.kind, *formats, *[mode] * (mode is not Mode.NEAREST), *["flush"] * flush))


def pairing_record(correspondence: Correspondence) -> dict[str, object]:
    """How the ports correspond, without their names. It explains rejections, and no check relies on it."""

    def record(link: Link) -> list[object]:
        sides = [[list(side.ports), str(side.number or "bit"), *(side.logits or ())] for side in link.sides]
        return [*sides, *map(format_real, link.range or ())]

    options = [*(note for machine in correspondence.machines for note in machine.notes), *correspondence.notes]
    options += [correspondence.assumption.text] if correspondence.assumption else []
    return {
        "kind": correspondence.row.value,
        "inputs": list(map(record, correspondence.inputs)),
        "outputs": list(map(record, correspondence.outputs)),
        **({"options": options} if options else {}),
    }
