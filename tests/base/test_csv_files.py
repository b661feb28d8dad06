import pytest

from cfvqa_core.base.csv_files import csv_bytes, write_csv


def test_a_header_is_not_run_as_a_formula():
    assert csv_bytes([["=A1"], [-1]]) == b"'=A1\r\n-1\r\n"


@pytest.mark.parametrize(
    "before", ["\ufeff", "\u200b\u2060 ", "\t", "\x01", "\u3164", "\u202e\xad"]
)
def test_a_formula_after_invisible_characters_is_not_run(before):
    assert csv_bytes([[f"{before}=1+1"]]).decode("utf-8-sig") == f"'{before}=1+1\r\n"


def test_a_sign_inside_a_cell_is_left_alone():
    assert csv_bytes([["a=1", "", None, True]]) == b"a=1,,,true\r\n"


def test_an_accent_in_a_late_row_still_gives_excel_its_byte_order_mark(tmp_path):
    write_csv([["text"], *[["a"]] * 20_000, ["é"]], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbftext\r\n")
