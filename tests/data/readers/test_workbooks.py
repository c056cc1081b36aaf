import pytest
import xlsxwriter

from textkin import InputError
from textkin.data import limits
from textkin.data.readers import workbooks
from textkin.data.readers.tables import open_table


@pytest.mark.parametrize("watched", [False, True])
def test_a_stray_cell_far_from_the_table_meets_the_memory_limit(tmp_path, monkeypatch, watched):
    path = tmp_path / "stray.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "refund"])
        sheet.write(40_000, 300, "stray")
    monkeypatch.setattr(limits, "MAX_WORKBOOK_MEMORY", 150_000_000)
    if watched:  # As on Windows and macOS, where the worker cannot limit itself.
        script = tmp_path / "worker.py"
        script.write_text(
            "import runpy, sys\nsys.platform = sys.platform.replace('linux', 'darwin')\n"
            f"runpy.run_path({workbooks.workbook_worker.__file__!r}, run_name='__main__')"
        )
        monkeypatch.setattr(workbooks.workbook_worker, "__file__", str(script))
        monkeypatch.setattr(workbooks, "_WORKER_LIMITS_ITSELF", False)
    with pytest.raises(InputError, match="needs over 150,000,000 bytes"):
        open_table(path)
