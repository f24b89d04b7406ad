"""Reading a sheet of an Excel workbook as a table."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from autocomplete.errors import InvalidInputError
from autocomplete.features.files import headers
from autocomplete.features.files.columns import SAMPLE, NumberedRow, Table
from autocomplete.features.files.input_file import InputFile, check_expansion
from autocomplete.features.files.options import ReadOptions
from autocomplete.features.files.values import shown
from autocomplete.features.files.workbook_limits import CheckedArchive

_MAX_ROWS = 2**20  # Excel's own limit.
_MAX_COLUMNS = 200


@contextmanager
def _reading() -> Iterator[None]:
    """Silence openpyxl's warnings in the block, and turn its failures into InvalidInputError."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which we do not read.
            yield
    except InvalidInputError:
        raise
    except Exception as error:  # A damaged workbook fails in any way at all.
        if isinstance(error.__cause__, InvalidInputError):  # openpyxl has wrapped a refusal.
            raise error.__cause__ from None
        raise InvalidInputError(
            "this is not a readable xlsx workbook. Unpack it, or save it as xlsx or CSV"
        ) from None


def _rows(sheet: Any) -> Iterator[NumberedRow]:
    """Yield a sheet's numbered rows. They are read in chunks, so no `_reading` spans a yield."""
    sheet.reset_dimensions()  # Some writers declare a wrong size, which would cut the table.
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    while True:
        with _reading():
            chunk = [(number, cells[:_MAX_COLUMNS]) for number, cells in islice(rows, SAMPLE)]
        if not chunk:
            return
        if chunk[-1][0] > _MAX_ROWS:
            raise InvalidInputError(f"the sheet has over {_MAX_ROWS:,} rows. Save it as CSV")
        yield from chunk


def sheets(
    file: InputFile, only: str | None = None
) -> dict[str, Callable[[], Iterator[NumberedRow]]]:
    """Return a function that reads each sheet, by its name. `only` leaves out all other names."""
    from openpyxl.reader.excel import ExcelReader  # It is slow to import, and seldom needed.

    with _reading():
        reader = ExcelReader(file.stream, read_only=True, data_only=True, keep_links=False)
        reader.archive = CheckedArchive(file.stream)
        check_expansion("it", file.size, sum(part.file_size for part in reader.archive.infolist()))
        reader.read()
    book = reader.wb
    wanted = (s for s in book.worksheets if only is None or s.title.casefold() == only.casefold())
    return {sheet.title: partial(_rows, sheet) for sheet in wanted}


def read_workbook(file: InputFile, options: ReadOptions) -> Table:
    """Read the sheet that was asked for, or else the only one that holds searches."""
    readers = sheets(file)
    samples = {name: list(islice(read(), SAMPLE)) for name, read in readers.items()}
    used = [name for name, rows in samples.items() if headers.usual_cell_count(rows)]
    with_searches = [name for name in used if _has_text_header(samples[name], options)]
    names = with_searches or used or list(samples)[:1]
    if options.sheet is not None:
        names = [name for name in samples if name.casefold() == options.sheet.casefold()]
    if len(names) != 1:
        raise InvalidInputError(
            "it is unclear which sheet holds the searches. "
            f"Give --sheet one of: {', '.join(map(shown, used))}"
        )
    layout = headers.find_layout(samples[names[0]], options)
    return Table(f"the sheet {shown(names[0])}", layout, readers[names[0]](), is_by_line=False)


def _has_text_header(sample: list[NumberedRow], options: ReadOptions) -> bool:
    position = headers.find_header(sample, options)
    return position is not None and headers.names_text(sample[position][1], options)
