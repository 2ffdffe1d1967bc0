"""An HTML table's cells, as lines of Markdown."""

from dataclasses import dataclass

from aioverlay.sources.formats.markdown import pipe_table

MAX_COLUMNS = 100  # that a span may fill
MAX_REPEATED = 100  # characters of a spanning cell that are worth repeating
MAX_CELL = 600  # a longer cell of several paragraphs is a column of a layout
MAX_CELL_BLOCKS = 200  # and so is a cell of this many, even under a header


@dataclass
class Cell:
    header: bool
    columns: int
    rows: int
    start: int  # where its blocks are among the page's
    blocks: list[str]


def table_blocks(rows: list[list[Cell]]) -> list[str] | None:
    """A table of data as one block, after its title if it has one. None for a table that lays out a page."""
    rows = [row for row in rows if any(cell.blocks for cell in row)]
    cells = [cell for row in rows for cell in row]
    headed = bool(rows) and all(cell.header or not cell.blocks for cell in rows[0])
    if all(len(row) < 2 for row in rows) or (not headed and any(map(_is_layout, cells))):
        return None
    if any(len(cell.blocks) >= MAX_CELL_BLOCKS for cell in cells):
        return None
    if len(rows[0]) == 1 and rows[0][0].columns > 1:  # a title across the top
        return rows[0][0].blocks + _data(rows[1:])
    return _data(rows)


def _is_layout(cell: Cell) -> bool:
    long = len(cell.blocks) > 1 and sum(map(len, cell.blocks)) > MAX_CELL
    return long or any(block.startswith(("# ", "##", "| ", "```")) for block in cell.blocks)


def _data(rows: list[list[Cell]]) -> list[str]:
    grid = _without_idle_columns(_grid(rows))
    heads = next((n for n, row in enumerate(rows) if not all(cell.header or not cell.blocks for cell in row)), 1)
    if len(grid) == 1 or (not heads and max(map(len, grid)) == 2):
        pairs = ([text.rstrip(":") for text in row if text] for row in grid)
        return ["\n".join("- " + (": " if len(row) == 2 else ", ").join(row) for row in pairs)]
    top, body = grid[: heads or 1], grid[heads or 1 :]
    header = [" ".join(dict.fromkeys(row[n] for row in top if n < len(row))) for n in range(max(map(len, grid)))]
    return [pipe_table([header, *body])]


def _without_idle_columns(grid: list[list[str]]) -> list[list[str]]:
    """Drops the columns that are empty all the way down, which pages use as margins."""
    used = {n for row in grid for n, text in enumerate(row) if text}
    return [[text for n, text in enumerate(row) if n in used] for row in grid]


def _grid(rows: list[list[Cell]]) -> list[list[str]]:
    """Each row whole: a cell is repeated wherever it spans."""
    grid: list[list[str]] = []
    spans: dict[int, tuple[int, str]] = {}  # by column: the row where it ends, and its text
    for number, row in enumerate(rows):
        line: list[str] = []
        for cell in [*row, None]:
            while (span := spans.get(len(line))) and span[0] > number:
                line.append(span[1])
            if cell:
                lines = (part.strip() for block in cell.blocks for part in block.splitlines())
                text = " ".join(part.removeprefix("- ") for part in lines if part != "```").replace("|", "¦")
                again = text if len(text) <= MAX_REPEATED else ""
                for column in range(max(1, min(cell.columns, MAX_COLUMNS - len(line)))):
                    if cell.rows > 1 and len(line) < MAX_COLUMNS:
                        spans[len(line)] = (number + cell.rows, again)
                    line.append(again if column else text)
        grid.append(line)
    return grid
