import pytest
from hypothesis import given
from hypothesis import strategies as st

from cfvqa_core.datasets.text.likeness import Likeness, compare

SAME = """2|2.0; 10 : 30|10:30; 2. 5|2.5; thirty five|35; a.m.|am; 1/2|0.5; 22:30|10:30 p.m.; first|1; two|2
; 2|2 dogs; 5 kg|5 kilograms; none|nothing; Yes, it is.|yes; plane and car|car and plane; couch|sofa
; gray|grey; skiing|ski; surfing|surfboard; hot dog|hotdog; racket|tennis racket; on the grass|grass
; playing tennis|tennis; dark gray|gray; red white|white and red; 10:30|10:30 am
; cocker spaniel|spaniel; skiing on a hill|skiing"""
DIFFERENT = """2|3; 1.5|2; twelve|3; -5|5; 10:30|11:30; 2 dogs|3 dogs; red car|blue car; tan|brown; yes|no
; cat|dog; on table|on floor; left|right; 2.5|25; 2|20; twenty one|twenty two; 9 am|9 pm; 5 kg|5 lb; $5|€5
; bathroom|living room; living room|dining room; playing wii|playing tennis; eating pizza|eating cake
; tennis ball|tennis racket; tennis ball|soccer ball; dog|hot dog; male|female; normal|abnormal
; happy|not happy; on table|under table; left lung|right lung; light blue|dark blue; No, it is not.|yes
; video game|tennis; blue and white|red and white; no parking|no smoking; 1|many; 猫|狗"""
CLOSE = """red|red and white; Sunny|yes; a couple|2; video game|call of duty; fruit|banana; dog|poodle
; bird|cardinal; 3|3 or 4; about 3|3; 1 hour|60 minutes; 1030|10:30; 10.30|10:30; gray|silver
; wooden table|dining table; cat on dog|dog on cat; frisbee|frisbie; organ|organic; not happy|sad
; left lung|lung; red car|car; teddy bear|bear; room|living room; cat and dog|dog; 5:35|5:35:26
; glass|glasses; B+|B; playing|playing baseball; side|left side; using|using a laptop"""


def pairs(text):
    return [pair.strip() for pair in text.split(";")]


@pytest.mark.parametrize("pair", pairs(SAME))
def test_one_answer_in_two_wordings_is_the_same(pair):
    assert compare(*pair.split("|")) is Likeness.SAME


@pytest.mark.parametrize("pair", pairs(DIFFERENT))
def test_clear_differences(pair):
    assert compare(*pair.split("|")) is Likeness.DIFFERENT


@pytest.mark.parametrize("pair", pairs(CLOSE))
def test_what_a_person_could_dispute_is_too_close_to_call(pair):
    assert compare(*pair.split("|")) is Likeness.CLOSE


WORDS = "|".join(pairs(";".join((SAME, DIFFERENT, CLOSE)))).replace("|", " ").split()
answers = st.lists(st.sampled_from([*WORDS, "", "1/0"]), max_size=3).map(" ".join)


@given(answers, answers)
def test_the_order_of_two_answers_does_not_matter(first, second):
    assert compare(first, second) is compare(second, first)
