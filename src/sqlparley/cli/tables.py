"""Rows as something that people can read."""

from collections.abc import Sequence

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from sqlparley.answer import cell_text
from sqlparley.text import clip, visible

LONGEST_CELL = 500
NARROWEST_COLUMN = 12
BORDER = 3


def render_rows(
    columns: Sequence[str], rows: Sequence[Sequence[object]], width: int
) -> RenderableType:
    """A table, or one block for each row if the columns would be too narrow to read."""
    names = [Text(visible(name), "bold") for name in columns]
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(text.cell_len for text in column) for column in zip(names, *cells, strict=True)]
    if rows and sum(min(each, NARROWEST_COLUMN) + BORDER for each in widths) > width:
        records = Table(box=box.SQUARE, show_header=False)
        records.add_column(overflow="fold")
        records.add_column(overflow="fold")
        for row in cells:
            for name, cell in zip(names, row, strict=True):
                records.add_row(name, cell)
            records.add_section()
        return records
    table = Table(box=box.SQUARE)
    for place, name in enumerate(names):
        is_number = all(isinstance(row[place], int | float | None) for row in rows)
        table.add_column(name, justify="right" if is_number and rows else "left", overflow="fold")
    for row in cells:
        table.add_row(*row)
    return table


def _cell(value: object) -> Text:
    if value is None:
        return Text("NULL", "dim italic")
    if isinstance(value, float):
        value = float(f"{value:.14g}")  # past that, the digits of a sum are noise
    return Text(visible(clip(cell_text(value), LONGEST_CELL)))
