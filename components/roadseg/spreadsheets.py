"""Names as CSV cells that a spreadsheet will not run as formulas."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_cell(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
