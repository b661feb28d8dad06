"""The study form's logic, run by Streamlit's own test runner."""

import pytest
from blocks import with_blocks
from fakes import fake_study
from streamlit.testing.v1 import AppTest

from cfvqa_core.participation.arrival import minutes_for
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.groups import PAPERS_GROUPS
from cfvqa_core.web.organiser.form import verdict
from cfvqa_core.web.server import site


def script():
    from cfvqa_core.web.organiser.form import study_form
    from cfvqa_core.web.widgets import explained

    with explained():
        study_form()


@pytest.fixture
def form(workspace, monkeypatch):
    """Opens the form. `form.started` gathers the settings of the builds that it would start."""
    monkeypatch.setattr(site, "workspace", lambda: workspace)
    monkeypatch.setattr(
        "cfvqa_core.jobs.builds.start_build", lambda _, settings: started.append(settings)
    )
    monkeypatch.setattr(verdict, "check_feasible", lambda *_: None)
    monkeypatch.setattr(verdict, "describe_model", lambda *_: None)
    started = []

    def open_form(changing=None):
        page = AppTest.from_function(script, default_timeout=60)
        page.session_state.changing = changing
        return page.run()

    open_form.started = started
    return open_form


def labelled(widgets, label):
    (found,) = [each for each in widgets if each.label.strip("*") == label]
    return found


def press(page, label):
    labelled(page.button, label).click().run()
    assert not page.exception


def aiming(page, aim):
    return labelled(page.button_group, "What do you want to do?").set_value(aim).run()


def test_a_new_study_teaches_twelve_people_between_two_tests(form):
    page = form()
    assert not page.checkbox and not page.warning
    press(page, "Build the study")
    (settings,) = form.started
    assert (settings.groups, settings.participants) == (["EX-Training"], 12)
    assert settings.before == settings.episodes >= 12 and minutes_for(settings) <= 15


def test_teaching_can_have_a_control_group_and_a_before_test_of_any_length(form):
    page = form()
    labelled(page.toggle, "Leave half of the people untrained, as a control group").set_value(True)
    labelled(page.number_input, "Episodes in a before-test").set_value(6).run()
    press(page, "Build the study")
    assert (form.started[0].main_contrast, form.started[0].before) == (
        ("EX-Training", "CG-NoExp"),
        6,
    )


def test_a_small_pool_shortens_both_tests(form):
    page = form()
    labelled(page.number_input, "Episodes to build").set_value(12).run()
    press(page, "Build the study")
    assert (form.started[0].before, form.started[0].episodes) == (6, 6)


def test_comparing_starts_with_objects_within_the_same_people(form):
    press(aiming(form(), "compare"), "Build the study")
    (settings,) = form.started
    assert (settings.groups, settings.design, settings.before) == (
        ["CF-Object", "CG-NoExp"],
        "within",
        0,
    )


def test_the_papers_design_is_one_click_away(form):
    press(aiming(form(), "paper"), "Build the study")
    (settings,) = form.started
    assert (settings.groups, settings.design, settings.episodes) == (PAPERS_GROUPS, "between", 20)


def test_a_new_answer_change_study_removes_objects(form):
    page = aiming(form(), "compare")
    labelled(page.button_group, "People predict whether").set_value("answer-change").run()
    press(page, "Build the study")
    assert (form.started[0].task, form.started[0].regions) == ("answer-change", "objects")


def test_a_lesson_gets_a_between_design(form):
    page = aiming(form(), "compare")
    labelled(page.checkbox, "A short lesson").check().run()
    press(page, "Build the study")
    assert form.started[0].design == "between" and "EX-Lesson" in form.started[0].groups


def test_teaching_on_few_images_gets_a_small_pool_and_a_warning(form, workspace):
    with_blocks(workspace.root)
    page = form()
    labelled(page.selectbox, "Data set").set_value("blocks").run()
    assert "may get no cards" in page.warning[0].value
    press(page, "Build the study")
    assert form.started[0].pool <= 48 // 3


def test_an_untouched_form_changes_no_setting_of_a_teaching_study(form, workspace):
    study = fake_study(workspace, groups=["EX-Training"], before=4, pool=10, drills=6)
    press(form(study.settings), "Build the study")
    assert form.started == [study.settings]


def test_dropped_episodes_stay_out_after_a_rename(form, workspace):
    page = form(fake_study(workspace, pool=4, dropped=["e1"]).settings)
    labelled(page.text_input, "Study name").set_value("other").run()
    press(page, "Build the study")
    assert (form.started[0].name, form.started[0].dropped) == ("other", ["e1"])


def test_episodes_dropped_since_the_form_was_filled_stay_out(form, workspace):
    page = form()
    fake_study(workspace, pool=4, name="pilot", dropped=["e2"])
    press(page.run(), "Build the study")
    assert form.started[0].dropped == ["e2"]


def test_an_untouched_form_changes_no_setting(form, workspace):
    both = {"en": "Role?", "de": "Rolle?"}
    question = {
        "id": "role",
        "kind": "choice",
        "text": both,
        "options": [both, {"en": "B", "de": "C"}],
    }
    study = fake_study(
        workspace, pool=4, languages=["de", "en"], questions=[question], instructions=both, seed=4
    )
    press(form(study.settings), "Build the study")
    assert form.started == [study.settings]


def test_a_drafts_questions_change_with_no_build(form, workspace):
    study = fake_study(workspace, pool=4, model="fakes:block_model")
    page = form(study.settings)
    press(page, "Add a question")
    labelled(page.text_area, "Question").set_value("Your role?")
    labelled(page.text_area, "Options").set_value("Design\n\nEngineering\n").run()
    press(page, "Save the changes")
    changed = open_study(workspace, study.name)
    assert changed.settings.questions[0].options == ["Design", "Engineering"]
    assert changed.episodes == study.episodes and not form.started


def test_a_model_that_is_code_is_never_looked_up(form, workspace):
    page = form(fake_study(workspace, pool=4, model="fakes:block_model").settings)
    labelled(page.number_input, "Seed").set_value(9).run()
    assert "command line" in page.error[0].value


def test_a_study_whose_data_set_is_absent_keeps_it_and_its_episodes(form, workspace):
    study = fake_study(workspace, pool=4, dataset="theirs", regions="objects", screening=9)
    page = form(study.settings)
    assert labelled(page.selectbox, "Data set").value == "theirs"
    labelled(page.text_area, "Your own instructions").set_value("Look closely.").run()
    press(page, "Save the changes")
    changed = open_study(workspace, study.name)
    assert changed.settings.chosen() == study.settings.chosen() | {"instructions": "Look closely."}
    assert changed.episodes == study.episodes and not form.started

    labelled(page.number_input, "Seed").set_value(9).run()
    assert "theirs" in page.error[0].value
    assert "Build the study" not in [each.label for each in page.button]


def test_a_new_study_on_a_data_set_that_was_removed_is_not_moved_to_the_sample(form):
    page = form()
    page.session_state.dataset = "gone"
    assert "no data set called 'gone'" in page.run().error[0].value.replace("\\", "")
    labelled(page.selectbox, "Data set").set_value("sample").run()
    assert not page.error
