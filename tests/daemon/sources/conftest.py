import pytest

from tests.daemon.sources.rig import Rig


@pytest.fixture
def rig():
    rig = Rig()
    with rig.services:
        yield rig
