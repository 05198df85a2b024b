"""predictions.pdf: a row of three pictures for each image."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib
from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

MAX_ROWS = 200
"""Nobody leafs through more, and the file is built in memory."""

# Lengths are in points, from the bottom left corner.
_WIDTH, _HEIGHT = A4
_MARGIN = 48
_GAP = 7
_PANEL = (_WIDTH - 2 * _MARGIN - 2 * _GAP) / 3
_ROW = _PANEL + 18
_FIRST_ROW = _HEIGHT - 76
_ROWS = 4
_INK, _SOFT = "#101828", "#5b6577"
_FONT = TTFont("DejaVu", Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


class Row(NamedTuple):
    name: str
    panels: Sequence[Sequence[bytes]]
    """Each is JPEGs and PNGs, laid one over the other."""


def write_pdf(
    path: Path, rows: Iterable[Row], title: str, headings: Sequence[str], credits: Sequence[str]
) -> None:
    pdfmetrics.registerFont(_FONT)
    rl_config.useA85 = False  # Writing pictures as text is slow and makes them a quarter larger.
    # `invariant` leaves out the date, so that equal runs give equal files.
    canvas = Canvas(str(path), A4, invariant=True, initialFontName=_FONT.fontName)
    canvas.setTitle(title)
    canvas.setAuthor("roadseg")
    _start_page(canvas, title, headings, credits)
    for index, row in enumerate(rows):
        if index and index % _ROWS == 0:
            canvas.showPage()
            _start_page(canvas, title, headings, credits)
        _draw_row(canvas, row, _FIRST_ROW - index % _ROWS * _ROW)
    canvas.save()


def _start_page(canvas: Canvas, title: str, headings: Sequence[str], credits: Sequence[str]) -> None:
    _write(canvas, _MARGIN, _HEIGHT - 42, title, 14, _INK)
    for column, heading in enumerate(headings):
        _write(canvas, _MARGIN + column * (_PANEL + _GAP), _HEIGHT - 62, heading, 7.5, _SOFT)
    canvas.setStrokeColor("#e4e7ec")
    canvas.line(_MARGIN, _HEIGHT - 67, _WIDTH - _MARGIN, _HEIGHT - 67)
    for index, line in enumerate(simpleSplit(" · ".join(credits), _FONT.fontName, 6, 3 * _PANEL)):
        _write(canvas, _MARGIN, 38 - 8 * index, line, 6, _SOFT)
    canvas.drawRightString(_WIDTH - _MARGIN, _HEIGHT - 42, str(canvas.getPageNumber()))


def _draw_row(canvas: Canvas, row: Row, top: float) -> None:
    _write(canvas, _MARGIN, top - 6, row.name, 8, _INK)
    readers = {layer: ImageReader(io.BytesIO(layer)) for panel in row.panels for layer in panel}
    for column, panel in enumerate(row.panels):
        corner = _MARGIN + column * (_PANEL + _GAP), top - 10 - _PANEL
        for layer in panel:
            canvas.drawImage(
                readers[layer], *corner, _PANEL, _PANEL, "auto", preserveAspectRatio=True, anchor="nw"
            )
    # A JPEG's reader refers to itself through this, which would keep its pixels until a full collection.
    for reader in readers.values():
        vars(reader).pop("jpeg_fh", None)


def _write(canvas: Canvas, x: float, y: float, text: str, size: float, colour: str) -> None:
    """One line, shrunk to fit the page. Letters that the font lacks are spelled as escapes, not boxes."""
    known = _FONT.face.charToGlyph
    text = "".join(char if ord(char) in known else char.encode("unicode_escape").decode() for char in text)
    canvas.setFontSize(min(size, (_WIDTH - _MARGIN - x) / _FONT.stringWidth(text, 1)))
    canvas.setFillColor(colour)
    canvas.drawString(x, y, text)
