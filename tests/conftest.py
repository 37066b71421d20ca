import os
from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SERVICES = ("JSOC", "SWPC", "SWPC_ARCHIVE", "HEK", "DATAVERSE")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real records and recorded replies. Tests that need it skip without it."""
    if not REAL_DATA.is_dir():
        pytest.skip("the real data are not beside this checkout")
    return REAL_DATA


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test may reach a real service or the user's cache, whatever it forgets to set."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("CONTREX_")]:
            patch.delenv(name)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for service in SERVICES:
            patch.setenv(f"CONTREX_{service}_URL", "http://127.0.0.1:1/")
        yield


@pytest.fixture(scope="session")
def simulated_db(tmp_path_factory):
    """Three simulated days, with settled outcomes. Copy it before writing to it."""
    from contrex_daemon.demo import run_demo

    path = tmp_path_factory.mktemp("simulated") / "simulated.db"
    run_demo(path, days=3, seed=0)
    return path
