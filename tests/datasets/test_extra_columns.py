import pytest

from cfvqa_core.datasets.extra_columns import describing, number_notes, numbers_in

VALUES = [-1500.25, -0.5, 0.125, 3, *(12.5 * 3**power for power in range(12))]


def german(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    "write",
    [
        str,
        "{:,}".format,
        "${:,.3f}".format,
        "{:.9e}".format,
        "{}%".format,
        lambda value: german(f"{value}"),
        lambda value: german(f"{value:,} €"),
        lambda value: german(f"{value} %").replace("-", "\u2212"),
        lambda value: german(f"{value:_}").replace("_", "\u202f"),
        lambda value: f"{value:_} kg".replace("_", "'"),
        lambda value: german(f"{value}") if value > 100 else f"{value}",
    ],
)
def test_numbers_are_read_as_spreadsheets_write_them(write):
    found = numbers_in([*map(write, VALUES), "unknown"])
    assert found == (dict(zip(map(write, VALUES), VALUES, strict=True)), "")


@pytest.mark.parametrize("mark", ",.")
def test_whole_numbers_with_thousands_are_read_and_the_reading_is_named(mark):
    cells = {f"{value:,}".replace(",", mark): value for value in range(100, 3000, 150)}
    assert numbers_in(cells).by_cell == cells
    assert f"1{mark}000 is read as 1000" in number_notes({"price": cell} for cell in cells)[0]


def test_a_column_whose_order_is_in_doubt_is_named_and_not_cut_into_ranges(add, photos):
    photos("a.png")
    cells = [f"{n},234" if n % 2 else f"{n}" for n in range(1, 20)]
    rows = "".join(f"a.png;Lamp {n}?;on;{cell}\n" for n, cell in enumerate(cells))
    [note] = add({"t.csv": f"image;question;answer;size\n{rows}"}).notes
    assert "size, 1,234 may have decimals or thousands" in note and not numbers_in(cells).by_cell


@pytest.mark.parametrize("form", ["{}.03.2024", "room {}", "{0},{0},{0}", "2024-01-{}"])
def test_dates_names_and_lists_are_no_numbers(form):
    assert not numbers_in(map(form.format, range(10, 30))).by_cell


def test_numbers_in_different_units_are_not_compared():
    assert not numbers_in(f"{n} {'kg' if n % 2 else 'g'}" for n in range(30)).by_cell


@pytest.mark.parametrize("reply", ["Prediction", "model_reply"])
def test_a_models_reply_and_its_confidence_describe_no_question(reply):
    assert describing(["site", reply, "confidence", "correct"]) == ["site"]


def test_a_confidence_with_no_reply_beside_it_is_the_users_own():
    assert describing(["site", "confidence"]) == ["site", "confidence"]
