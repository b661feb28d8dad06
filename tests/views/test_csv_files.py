import pyarrow

from cfvqa_core.views.csv_files import write_csv


def test_a_header_is_not_run_as_a_formula(tmp_path):
    write_csv(pyarrow.table({"=A1": [1]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes() == b"'=A1\r\n1\r\n"


def test_an_accent_in_a_late_row_still_gives_excel_its_byte_order_mark(tmp_path):
    write_csv(pyarrow.table({"text": ["a"] * 20_000 + ["é"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbftext\r\n")
