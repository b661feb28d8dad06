import pytest
from responding import HEADER, trials_results

from cfvqa_core import UserError


def test_a_trials_file_from_a_spreadsheet_reads_alike(workspace, tmp_path):
    clean = trials_results(
        workspace,
        tmp_path,
        f"{HEADER}\na,CF-HAT,1,true,true\na,CF-HAT,2,false,true\nb,CF-HAT,2,false,false\n",
    )
    messy = (
        "Pilot;;;;\n\nParticipant;GROUP;Episode ;Outcome;Guess\na;CF-HAT;1;TRUE;yes\n;;;;\n"
        "a;cf-hat;2;0;1\nb;CF-HAT;2;FALSCH;No\n"
    )
    assert trials_results(workspace, tmp_path, messy, "utf-8-sig") == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}\na,A,1,true,maybe", "line 2: guess is 'maybe'"),
        ("participant,group,episode,outcome\na,A,1,true", "no column for: guess"),
        (f"{HEADER},simulated\na,A,1,1,1,true\nb,A,1,1,1,false", "mixes simulated and real"),
    ],
)
def test_a_bad_trials_file_names_the_cause(workspace, tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        trials_results(workspace, tmp_path, text)


ROWS = ["a,A,1,true,true", "a,A,2,false,true", "b,A,1,true,false"]


def test_duplicated_rows_count_once_and_are_named_by_their_lines(workspace, tmp_path):
    doubled = trials_results(workspace, tmp_path, "\n".join([HEADER, *ROWS, *ROWS[1:]]))
    assert doubled.groups == trials_results(workspace, tmp_path, "\n".join([HEADER, *ROWS])).groups
    (warning,) = doubled.warnings
    assert warning.startswith("2 rows are duplicated")
    assert "line 5 repeats trials.csv, line 3" in warning


def test_one_episode_in_two_groups_is_no_duplicate(workspace, tmp_path):
    text = "\n".join([HEADER, *ROWS, "a,B,1,true,true"])
    assert trials_results(workspace, tmp_path, text).warnings == []


MISSING = ["NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "n/a"]


@pytest.mark.parametrize("marker", MISSING)
def test_a_missing_box_is_no_box(workspace, tmp_path, marker):
    rows = [f"{row},{box}" for row, box in zip(ROWS, ["", marker, ""], strict=True)]
    marked = trials_results(workspace, tmp_path, "\n".join([f"{HEADER},box", *rows]))
    assert marked == trials_results(workspace, tmp_path, "\n".join([HEADER, *ROWS]))


@pytest.mark.parametrize("marker", MISSING)
@pytest.mark.parametrize("column", HEADER.split(","))
def test_a_missing_value_is_never_taken_for_a_person_a_group_or_a_guess(
    workspace, tmp_path, marker, column
):
    row = dict(zip(HEADER.split(","), ROWS[0].split(","), strict=True)) | {column: marker}
    with pytest.raises(UserError, match=f"line 2 has no {column}"):
        trials_results(workspace, tmp_path, f"{HEADER}\n{','.join(row.values())}")


def test_one_box_or_id_typed_in_two_ways_is_one(workspace, tmp_path):
    def read(*rows):
        return trials_results(workspace, tmp_path, "\n".join([f"{HEADER},box", *rows]))

    typed = read("7,A,1,true,true,Max.", "7.0,A,2,false,true,\uff4d\uff41\uff58")
    assert typed == read("7,A,1,true,true,max", "7,A,2,false,true,max")


@pytest.mark.parametrize(("first", "other"), [("Ann", "ann"), ("özlem", "ÖZLEM")])
def test_an_id_in_another_letter_case_is_one_person_and_that_is_said(
    workspace, tmp_path, first, other
):
    rows = [HEADER, f"{first},A,1,true,true", f"{other},A,2,false,true"]
    found = trials_results(workspace, tmp_path, "\n".join(rows))
    assert (found.groups[0].participants, found.groups[0].responses) == (1, 2)
    assert f"{other!r} was read as {first!r}" in found.warnings[0]


def test_ids_that_may_be_two_people_are_refused(workspace, tmp_path):
    with pytest.raises(UserError, match=r"line 3 has 'ann'.*line 2 has 'Ann'"):
        trials_results(workspace, tmp_path, f"{HEADER}\nAnn,A,1,true,true\nann,A,1,true,false")
