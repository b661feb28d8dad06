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
