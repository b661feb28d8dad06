import os
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas as pd
import pytest
from fakes import QUESTIONS, block_image, block_model

from cfvqa_core import UserError, build_study
from cfvqa_core.api.servers import server_address

EXAMPLE = Path(__file__).parents[2] / "examples" / "study.ipynb"
VISIT = """
import urllib3
arrival = urllib3.request("POST", link.split("/participant")[0] + "/api/studies/balls/arrive", json={})
assert arrival.json()["stage"] == "consent"
assert len(results.trials) == 20 * 12
"""
CHANGE = {"task": "answer-change", "inpainter": "telea", "attention": "random", "pool": 2}


def test_the_example_goes_from_a_data_frame_to_a_working_link_and_a_chart(workspace, monkeypatch):
    notebook = nbformat.read(EXAMPLE, as_version=4)
    notebook.cells.insert(-1, nbformat.v4.new_code_cell(VISIT))
    workspace.root.mkdir()
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    nbclient.execute(notebook, cwd=str(workspace.root), timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    pages = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "<h1>" in pages and "cf-card" in pages and "vega" in pages and "Simulated" in pages
    assert "key=" not in str(outputs)
    assert server_address(workspace) is None


def test_a_file_and_keywords_mix_and_left_out_rows_are_told(workspace, tmp_path):
    (tmp_path / "study.toml").write_text('name = "s"\ndataset = "other"\nparticipants = 7\n')
    rows = [(block_image(n)[0], QUESTIONS[0], block_image(n)[1]) for n in range(12)]
    frame = pd.DataFrame(
        [*rows, ("lost.png", "Why?", "so")], columns=["image", "question", "answer"]
    )
    study = build_study(
        tmp_path / "study.toml",
        workspace=workspace.root,
        dataset=frame,
        model=block_model,
        **CHANGE,
    )
    assert (study.settings.participants, study.settings.dataset, len(study.episodes)) == (
        7,
        "s-frame",
        2,
    )
    assert "lost.png" in study.warnings[0]


def test_a_wrong_setting_is_refused_before_anything_is_stored(workspace):
    with pytest.raises(UserError, match="no setting 'sead'"):
        build_study(name="s", dataset=pd.DataFrame(), sead=1, workspace=workspace.root)
    assert not workspace.root.exists()
