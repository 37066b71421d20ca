import json
import socket
from contextlib import contextmanager
from email import message_from_bytes
from email.header import decode_header, make_header

import pytest
from aiosmtpd.controller import Controller
from pydantic import SecretStr

from contrex_daemon.alerts import delivery
from contrex_daemon.alerts.queueing import readings
from contrex_daemon.alerts.rules import Rule
from contrex_daemon.alerts.simulation import _judge
from contrex_daemon.alerts.switching import follow_rule, follow_staleness
from contrex_daemon.cycle.summary import summarise_cycle
from contrex_daemon.simulator import Fault
from contrex_model.errors import UsageError
from contrex_model.spans import Spans
from contrex_model.times import DAY, HOUR, MINUTE
from contrex_storage.alerts import AlertState, Reading
from tests.loopback import serving
from tests.support import T0, flares_of, invoke

RULE = Rule(subject="region", threshold=0.5, clear_below=0.3, clear_after_hours=2)
ALWAYS = Rule(flare_class="C", threshold=0.001, clear_below=0.001)
CALM = Reading(0, 0.1, 7, "", "full", False, False, [], [])
SECRET = "s3cr3t-t0ken"


def states(follow, *changes):
    """Whether the alert is on after each hourly reading."""
    state, shown = AlertState(), ""
    for hour, change in enumerate(changes):
        change = change if isinstance(change, dict) else {"probability": change}
        state = follow(state, CALM._replace(time=T0 + hour * HOUR)._replace(**change))
        shown += "#" if state.active else "."
    return shown


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([0.49, 0.5, 0.4, 0.3, 0.4, 0.4], ".#####"),
        ([0.6, 0.2, 0.2, 0.2, 0.4], "###.."),
        ([0.6, 0.2, 0.2, 0.35, 0.2, 0.2, 0.2], "######."),
        ([0.6, 0.2, 0.2, {"flaring": True}, 0.2], "####."),
        ([0.6, *[{"stale_inputs": ["flare reports"]}] * 4, 0.2, 0.2, 0.2], "#######."),
        ([0.6, *[{"stale_patches": [7]}] * 4], "#####"),
        ([0.6, *[{"stale_patches": [8]}] * 3], "###."),
        ([0.6, 0.2, {"time": T0 + DAY}], "###"),
        ([{"probability": 0.9, "basis": "climatology"}], "."),
    ],
)
def test_rule_goes_on_at_once_and_off_only_after_a_calm_that_was_seen(changes, expected):
    assert states(lambda *a: follow_rule(RULE, *a), *changes) == expected


def test_stale_alarm_ignores_a_short_gap_and_recovers_at_once():
    stale = {"stale_inputs": ["magnetic records"]}
    assert states(follow_staleness, stale, {}, stale, stale, stale, stale, {}) == "....##."


def test_simulation_counts_catches_false_alarms_and_lead():
    episodes = Spans.union([(0, 10 * HOUR), (DAY, DAY + HOUR), (9 * DAY, 10 * DAY)])
    flares = flares_of(*((time, "M5.0", 0) for time in (4 * HOUR, 5 * HOUR, 2 * DAY))).start
    result = _judge("rule", episodes, flares, 0, 10 * DAY)
    assert (result.flares_caught, result.false_alarms, result.median_lead_hours) == (2, 2, 4)
    assert result.share_of_time == pytest.approx(35 / 240)
    assert result.messages_a_month == pytest.approx(5 * 3.044)


def test_simulate_gives_the_simple_rule_the_same_time_in_alert(simulated_db, tmp_path, capsys):
    config = tmp_path / "contrex.toml"
    config.write_text('[[alerts]]\nflare_class = "C"\nthreshold = 0.01\nclear_below = 0.01\n')
    assert invoke("alerts", "simulate", "--db", simulated_db, "--config", config, "--json") == 0
    (result,) = json.loads(capsys.readouterr().out)
    assert result["rule"]["flares_caught"] == result["flares"] > 0
    assert result["after_any_m_flare"]["share_of_time"] == result["rule"]["share_of_time"] == 1


def test_flare_in_the_prompt_feed_and_a_silent_feed_both_show_in_the_reading(station):
    flare = max(station.sun.flares_between(T0 + HOUR, T0 + DAY), key=lambda f: f.end - f.start)
    now = station.cycle(after=flare.end - MINUTE - station.clock.now).time
    (reading,) = readings(station.forecaster.db, RULE, now, now + 1)
    assert (reading.flaring, reading.stale_inputs) == (True, [])
    station.faults["x_rays"] = Fault.HTML
    now = station.cycle().time
    assert readings(station.forecaster.db, RULE, now, now + 1)[0].stale_inputs == ["the X-ray feed"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def webhook(port):
    titles = []

    def take(request):
        body = request.rfile.read(int(request.headers["Content-Length"]))
        titles.append(json.loads(body)["title"])
        return 200, {}, b""

    with serving(take, port):
        yield titles


@contextmanager
def mail_server(port):
    subjects = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            subjects.append(
                str(make_header(decode_header(message_from_bytes(envelope.content)["Subject"])))
            )
            return "250 OK"

    controller = Controller(
        Handler(), "127.0.0.1", port, server_hostname="localhost", ready_timeout=60
    )
    controller.start()
    yield subjects
    controller.stop()


def test_alerts_wait_out_dead_endpoints_and_a_restart_and_leak_no_secret(station, caplog):
    hook_port, mail_port = free_port(), free_port()
    urls = [
        f"json://user:{SECRET}@127.0.0.1:{hook_port}/{SECRET}",
        f"mailto://127.0.0.1:{mail_port}?from=contrex@example.org&to=desk@example.org",
    ]
    station.start(alert_urls=list(map(SecretStr, urls)), alerts=[ALWAYS])
    line = summarise_cycle(station.cycle(), station.forecaster.models[0], station.forecaster.db)
    assert "Alerts: URL 1 could not be reached" in line
    station.start()
    with webhook(hook_port) as titles, mail_server(mail_port) as subjects:
        for _ in range(2):
            assert not station.cycle().intake.errors
    assert len(titles) == 1
    assert titles == subjects
    assert titles[0].startswith("CONTREX alert: C+ flare within 24 h")
    assert station.query("SELECT endpoint FROM alerts WHERE sent_at IS NOT NULL") == [(1,), (2,)]
    stored = b"".join(file.read_bytes() for file in station.path.parent.iterdir())
    assert SECRET not in line + caplog.text + stored.decode("latin-1") + repr(station.settings)


def test_endpoint_that_hangs_is_given_up_at_the_deadline(monkeypatch):
    monkeypatch.setattr(delivery, "SEND_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = SecretStr(f"json://127.0.0.1:{silent.getsockname()[1]}/?rto=600")
        assert delivery.send(url, "title", "body") == "gave no answer in 1 s"


def test_misspelt_url_is_refused_at_start_without_repeating_it(station):
    with pytest.raises(UsageError, match="URL 1 of alert_urls") as refusal:
        station.start(alert_urls=[SecretStr(f"slak://{SECRET}")])
    assert SECRET not in str(refusal.value)


def test_alerts_test_sends_one_message(monkeypatch):
    monkeypatch.setenv("CONTREX_ALERT_URLS", f'["json://127.0.0.1:{(port := free_port())}"]')
    with webhook(port) as titles:
        assert invoke("alerts", "test") == 0
    assert titles == ["CONTREX test"]
