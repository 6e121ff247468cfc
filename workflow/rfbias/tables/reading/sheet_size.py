"""The size of an xlsx sheet, before calamine holds it as one rectangle."""

import re
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile

from rfbias.errors import InputError
from rfbias.tables.dataset import MAX_FILE_BYTES
from rfbias.tables.reading.limits import check_bytes, check_size_so_far

_DECLARED_END = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</c>)')
_TEXT_CELL = re.compile(rb'<c r="([A-Z]+)\d+"[^>]* t="s"[^>]*><v>(\d+)<')
_SHARED_TEXTS, _SHORTEST_CELL = "xl/sharedStrings.xml", len('<c t="s"><v>0</v></c>')
_BLOCK_BYTES = 1_000_000


def check_xlsx_sheets(path: Path, names: list[str]) -> None:
    with ZipFile(path) as archive:
        for name, part in _parts(archive).items():
            if name in names:
                with archive.open(part) as sheet:
                    _check_sheet(sheet, name)
                _check_shared_text(archive, part)


def _parts(archive: ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    return {
        sheet.attrib["name"]: str(PurePosixPath("/xl", targets[value])).lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in targets
    }


def _check_sheet(sheet: IO[bytes], name: str) -> None:
    block = sheet.read(_BLOCK_BYTES)
    declared = _DECLARED_END.search(block)
    if declared and not _excess(int(declared[2]), _width(declared[1])):
        return
    # The declared range includes cells that are only formatted, which calamine passes over.
    rows = columns = 0
    while block:
        if cells := _FILLED_CELL.findall(block):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_width, {letters for letters, _ in cells}))
        if excess := _excess(rows, columns):
            raise InputError(f"Sheet {name!r}: {excess} To read another sheet, give --sheet.")
        # The overlap keeps a cell whole where a block ends inside it.
        more = sheet.read(_BLOCK_BYTES)
        block = more and block[-200:] + more


def _check_shared_text(archive: ZipFile, part: str) -> None:
    """A workbook stores each text once, and calamine copies it to every cell that has it."""
    if _SHARED_TEXTS not in archive.namelist():
        return
    lengths = list(map(len, archive.read(_SHARED_TEXTS).partition(b"<si")[2].split(b"</si>")))
    if max(lengths) * archive.getinfo(part).file_size / _SHORTEST_CELL <= MAX_FILE_BYTES:
        return
    sizes = Counter[str]()
    with archive.open(part) as sheet:
        # A cell that a block cuts in two is missed, which is nothing beside the limit.
        while block := sheet.read(_BLOCK_BYTES):
            for letters, index in _TEXT_CELL.findall(block):
                sizes[letters.decode()] += lengths[int(index)]
            check_bytes(sizes.total(), sizes)


def _excess(rows: int, columns: int) -> str:
    try:
        check_size_so_far(rows, columns)
    except InputError as error:
        return str(error)
    return ""


def _width(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
