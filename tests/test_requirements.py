import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def versions(lines, operator):
    wanted = (Requirement(line) for line in lines if line.strip() and not line.startswith("#"))
    return {
        each.name: s.version for each in wanted for s in each.specifier if s.operator == operator
    }


def test_the_lowest_versions_that_are_allowed_are_those_that_are_tested():
    allowed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    pinned = (ROOT / "requirements.txt").read_text().splitlines()
    assert versions(allowed, ">=") == versions(pinned, "==")
