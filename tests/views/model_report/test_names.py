import pytest

from cfvqa_core.views.model_report.names import short_name


@pytest.mark.parametrize(
    ("kind", "name", "short"),
    [
        ("endpoint", "http://localhost:11434/v1#llava:13b", "llava:13b"),
        ("endpoint", "https://host/v1#meta-llama/Llama-3:free", "Llama-3:free"),
        ("blip", "Salesforce/blip-vqa-base", "blip-vqa-base"),
        ("chat", "C:\\models\\ours\\", "ours"),
        ("predictions", "runs/rows.csv#Ours: long prompt", "Ours: long prompt"),
        ("function", "__main__:main.<locals>.ask", "ask"),
    ],
)
def test_a_short_name_leaves_out_only_where_the_model_is(kind, name, short):
    assert short_name({"kind": kind, "name": name}) == short
