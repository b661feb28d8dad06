import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfvqa_core.datasets.text.answers import agreed, commonest, normalise

SPELLINGS = """Yes. → yes | The Two dogs! → 2 dogs | none → 0 | 1,000 → 1000 | 3.5 → 3.5 | 10:30 → 10:30
| don't → dont | t-shirt → t shirt | A → a | -5 → -5 | 3-4 → 3 4 | vitamin A → vitamin a
| 2.0 → 2 | 2.50 → 2.5 | .5 → 0.5 | 04 → 4 | 2,5 → 2.5 | 100 → 100 | 1,234,567.0 → 1234567 | 1, 2 → 1 2
| 10 : 30 → 10:30 | 2. 5 → 2.5 | 1, 000 → 1000 | don ' t → dont | - 5 → -5 | 1 / 2 → 1/2
| twenty-one → 21 | one hundred and five → 105 | 2 million → 2000000 | a dozen → 12 | minus five → -5
| hundreds → hundreds | one second → 1 second | second floor → 2nd floor | two point five → 2.5
| a.m. → am | 9 a. m. → 9:00 am | 09:30:00 → 9:30 | 22:30 → 10:30 pm | 10.30PM → 10:30 pm
| three o'clock → 3:00 | half past ten → 10:30 | quarter to one → 12:45 | U.S.A. → usa
| $5.00 → 5 dollars | 50% → 50 percent | 5kg → 5 kg | black & white → black and white | B+ → b plus
| ?! → ?!"""


@pytest.mark.parametrize("case", [case.strip() for case in SPELLINGS.split("|")])
def test_an_answer_is_written_by_its_value(case):
    written, plain = case.split(" → ")
    assert normalise(written) == plain


@given(st.text("0123456789 .,:/-$+apm'e²"))
def test_any_text_that_is_not_blank_has_a_spelling(text):
    assert bool(normalise(text)) == bool(text.strip())


@pytest.mark.parametrize(("one", "other"), [("หมู", "หมี"), ("काल", "कील"), ("كَتَبَ", "كُتُب")])
def test_vowel_marks_tell_words_apart(one, other):
    assert (normalise(one), normalise(other)) == (one, other)


def test_votes_are_counted_by_value():
    assert commonest(["3", "3", "Two", "2", "2.0"]) == "Two"


def test_a_question_counts_if_eight_in_ten_agree():
    assert [agreed(["cat"] * n + ["dog"] * (10 - n)) for n in (7, 8)] == [False, True]
