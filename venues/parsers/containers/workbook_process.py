"""A program that turns a workbook into rows of text. `workbooks` runs it, and it imports nothing of Peerlens.

A workbook of a few hundred bytes can make calamine ask for gigabytes and then abort the whole
process. So it gets a process of its own, with a limit on its memory.

Each line of output is JSON: a sheet's name and whether it is visible, or a row's number and cells.
"""

import json
import sys
from contextlib import suppress

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

DAMAGED, TOO_LARGE = 3, 4


def main(path: str, memory: int, characters: int, cells: int) -> int:
    with suppress(ImportError, ValueError):  # the system has no such limits, or a lower one is set already
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            for about in workbook.sheets_metadata:
                visible = about.visible == SheetVisibleEnum.Visible
                print(json.dumps({"name": about.name, "visible": visible}))
                if not visible or (sheet := workbook.get_sheet_by_name(about.name)).end is None:
                    continue
                if (sheet.end[0] + 1) * (sheet.end[1] + 1) > cells:
                    return TOO_LARGE
                for number, row in enumerate(sheet.iter_rows(), 1):
                    if row.count("") < len(row):
                        texts = [_text(cell) for cell in row]
                        if (characters := characters - sum(map(len, texts))) < 0:
                            return TOO_LARGE
                        print(json.dumps([number, texts]))
                del sheet
    except CalamineError as error:
        print(error, file=sys.stderr)
        return DAMAGED
    except MemoryError:
        return TOO_LARGE
    return 0


def _text(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
