"""Every client under every fault: one clear line, and nothing made up."""

import pytest

from contrex_daemon.simulator import Answer, Fault
from contrex_model.core.times import HOUR
from tests.daemon.sources.rig import START, open_rig

SOURCES = (
    "JSOC", "JSOC segments", "SWPC events", "SWPC archive", "SWPC regions", "SWPC forecasts",
    "SWPC X-ray flux", "SWPC X-rays", "HEK",
)  # fmt: skip
MESSAGES = {
    Fault.RESET: "connection failed",
    Fault.CUT_CONNECTION: "connection failed",
    Fault.OVERSIZED: "larger than the limit",
    Fault.HTTP_404: "HTTP 404",
    Fault.HTTP_502: "HTTP 502",
    Fault.HTML: "it is HTML|not one SWPC event file",
    Fault.CHANGED_SHAPE: "changed shape|not one SWPC event file",
}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with open_rig(tmp_path_factory.mktemp("running")) as rig:
        rig.take("JSOC")
        yield rig


def poll_under(rig, name, fault, request_seconds=4):
    rig.now = START - 6 * HOUR
    rig.faults.clear()
    rig.restart(request_seconds)
    rig.take("HEK")
    rig.now = START
    rig.faults.update(dict.fromkeys(("jsoc", "swpc", "hek"), fault))
    delivered, error = rig.poll(name)
    assert delivered == []
    assert str(error).isprintable()
    return error


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("fault", MESSAGES)
def test_a_broken_service_delivers_nothing_and_says_why(running, name, fault):
    with pytest.raises(Exception, match=MESSAGES[fault]):
        raise poll_under(running, name, fault)


@pytest.mark.parametrize("name", SOURCES)
def test_a_service_that_drips_is_cut_off(running, name):
    assert "no whole reply" in str(poll_under(running, name, Fault.DRIP, request_seconds=0.1))


@pytest.mark.parametrize("name", sorted(set(SOURCES) - {"SWPC archive"}))
@pytest.mark.parametrize(
    "body", [b"", b"null", b"[1]", b'{"status": 0}', b'[{"a": ', b"[" * 100_000], ids=len
)
def test_nonsense_is_an_error(running, name, body):
    assert "JSON" in (error := str(poll_under(running, name, Answer(body)))) or "shape" in error


def test_every_recorded_jsoc_error_is_reported_and_only_stop_pauses(running, real_data):
    paths = sorted(real_data.glob("replies/jsoc/status*.json"))
    assert len(paths) == 10
    for path in paths:
        error = poll_under(running, "JSOC", Answer(path.read_bytes()))
        assert f"has status {path.name[6]}" in str(error)
        assert error.pause_seconds == (6 * HOUR if b"STOP" in path.read_bytes() else 0)
        assert running.requests["jsoc"] == 1
