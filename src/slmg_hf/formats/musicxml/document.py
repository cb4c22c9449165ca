"""Bytes to an XML tree and back, through the zip archive of an .mxl file where there is one."""

import html
import io
import math
import re
import zipfile
import zlib
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from slmg_hf.errors import SlmgError
from slmg_hf.files import decode_text
from slmg_hf.formats.notation.score import check_written
from slmg_hf.formats.reading import MAX_NOTES, MAX_UNPACKED_BYTES, LimitError, check_file_size, check_limit

NOT_IN_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_CONTAINER = "META-INF/container.xml"
_MEDIA_TYPE = "application/vnd.recordare.musicxml"
_MAX_MARKUP = 20 * MAX_NOTES
_MAX_DEPTH = 100


def parse(data: bytes) -> Element:
    check_file_size(data)
    if data.startswith(b"PK"):
        data = _unzip(data)
    markup = data.replace(b"\0", b"")  # so that UTF-16 can be searched too
    check_written(markup.count(b"</note>") + markup.count(b"<measure"))
    check_limit(markup.count(b"<") + markup.count(b"="), _MAX_MARKUP, "XML tags and attributes")
    try:
        return _tree(data)
    except SlmgError:
        raise
    except (expat.ExpatError, ValueError, LookupError):
        return _parse_untidy(data)


def _tree(document: bytes | str) -> Element:
    """Nothing is expanded, so a small file cannot make a large tree: no entity, default or namespace."""

    def refuse(*_: object) -> None:
        raise SlmgError("declares XML entities or attributes, which MusicXML does not use")

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_elements.append(builder.start(tag, attributes))
        if len(open_elements) > _MAX_DEPTH:
            raise LimitError(f"has XML nested deeper than the limit of {_MAX_DEPTH}")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    open_elements: list[Element] = []
    parser.buffer_text = True
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_elements.pop().tag)
    parser.CharacterDataHandler = builder.data
    parser.SkippedEntityHandler = lambda name, _: builder.data(html.unescape(f"&{name};"))
    parser.Parse(document, True)
    root = builder.close()
    if ":" in root.tag:
        for element in root.iter():
            element.tag = element.tag.rpartition(":")[2]
    return root


def _parse_untidy(data: bytes) -> Element:
    """Read a file that is not in the encoding it declares, or has blank lines first or control characters."""
    text = re.sub(NOT_IN_XML, "", decode_text(data)).lstrip("\ufeff \t\r\n")
    if not text.startswith("<"):
        raise SlmgError("is not MusicXML: it does not begin with an XML tag")
    try:
        return _tree(text)
    except expat.ExpatError as error:
        raise SlmgError(f"is cut short or is not well-formed XML: {error}") from error


def _unzip(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _unpack(archive, _score_name(archive))
    except SlmgError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise SlmgError("is a zip archive that is cut short, damaged or locked") from error


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > MAX_UNPACKED_BYTES:
        raise LimitError(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise SlmgError("is zipped by a method other than deflate, which MusicXML does not allow")
    with archive.open(entry) as file:
        return file.read(entry.file_size)  # the size bounds the work even if the entry lies about it


def _score_name(archive: zipfile.ZipFile) -> str:
    """The entry that the container names. Many containers are not well-formed, so it is not parsed."""
    names = archive.namelist()
    if _CONTAINER in names:
        path = re.search(rb"""full-path\s*=\s*(["'])(.{1,999}?)\1""", _unpack(archive, _CONTAINER)[:10_000])
        for name in names:
            if path and path[2] in (name.encode(), html.escape(name, quote=False).encode()):
                return name
    for name in names:
        if name.lower().endswith((".xml", ".musicxml")) and not name.startswith(("META-INF", "__MACOSX")):
            return name
    raise SlmgError("is a zip archive with no MusicXML score in it")


def compress(score: bytes) -> bytes:
    """The .mxl file that holds `score`. The same score always gives the same bytes."""
    container = (
        '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles>'
        f'<rootfile full-path="score.musicxml" media-type="{_MEDIA_TYPE}+xml"/></rootfiles></container>\n'
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), _MEDIA_TYPE)
        archive.writestr(zipfile.ZipInfo(_CONTAINER), container, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("score.musicxml"), score, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def number(text: str | None, default: float = 0.0) -> float:
    """The number in an element's text or attribute, or `default` if it has none."""
    if not text or text.isspace():
        return default
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e12:
        raise SlmgError(f"has {text.strip()[:20]!r} where a number belongs")
    return value
