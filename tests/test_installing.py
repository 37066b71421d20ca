from importlib.metadata import distributions
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

CONSTRAINTS = (Path(__file__).parents[1] / "constraints.txt").read_text().split()


def test_locked_versions_install_on_every_python_3_11():
    needs = {
        pin: SpecifierSet(package.metadata.get("Requires-Python") or "")
        for package in distributions()
        if (pin := f"{canonicalize_name(package.name)}=={package.version}") in CONSTRAINTS
    }
    assert needs
    assert [pin for pin, pythons in needs.items() if "3.11.0" not in pythons] == []
