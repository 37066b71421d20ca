from typing import TYPE_CHECKING, Annotated

import typer

from contrex_daemon.cli import options
from contrex_daemon.cli.options import flag, option
from contrex_model.core.errors import ContrexError, UsageError

if TYPE_CHECKING:
    from pydantic import SecretStr

    from contrex_daemon.settings import Settings

alerts = typer.Typer(help="Try alert endpoints and rules.", no_args_is_help=True)


@alerts.command()
def test(config: options.Config = None) -> None:
    """Send one message to each of alert_urls.

    Example: contrex alerts test --config contrex.toml
    """
    from contrex_daemon.settings import load_settings

    _send(
        _checked_urls(load_settings(config)), [("CONTREX test", "This is a test, and no forecast.")]
    )


@alerts.command()
def simulate(
    catch: Annotated[
        str | None, option("CLASS", "Count flares from this size, such as M5.", "the rule's")
    ] = None,
    since: options.Since = None,
    until: options.Until = None,
    send: Annotated[
        bool, flag("--send", "Send each rule's last alert and all-clear, as a rehearsal.")
    ] = False,
    db: options.DatabaseOption = None,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Say what each rule of the settings would have done over stored forecasts.

    Example: contrex alerts simulate --db replay.db --config contrex.toml --catch M5
    """
    from contrex_daemon.alerts.messages import rehearsal
    from contrex_daemon.alerts.simulation import last_episode, simulate
    from contrex_daemon.cli.alert_tables import print_simulation
    from contrex_daemon.cli.terminal import print_json
    from contrex_daemon.settings import load_settings
    from contrex_model.core.times import parse_days
    from contrex_model.datasets.value_parsers import read_class
    from contrex_storage.opening import open_reader

    settings = load_settings(config, db=db)
    urls = _checked_urls(settings) if send else []
    span = parse_days(since, until)
    sizes = [(catch or rule.flare_class).upper() for rule in settings.alerts]
    try:
        fluxes = [read_class(size if size[1:] else f"{size}1")[1] for size in sizes]
    except ValueError:
        raise UsageError(f"{catch!r} is not a flare class. Write it like M5 or X.") from None
    with open_reader(settings.db, upgrade=True) as database:
        results = [
            simulate(database, rule, *span, flux)
            for rule, flux in zip(settings.alerts, fluxes, strict=True)
        ]
    if json:
        print_json(results)
    else:
        for result, size in zip(results, sizes, strict=True):
            print_simulation(result, size)
    if send:
        events = [event for result in results for event in last_episode(result.events)]
        if not events:
            raise UsageError("No rule went on in that time, so there is nothing to send.")
        _send(urls, [rehearsal((e.title, e.body), results[0].database) for e in events], json)


def _checked_urls(settings: Settings) -> list[SecretStr]:
    from contrex_daemon.alerts.delivery import check_urls

    if not settings.alert_urls:
        raise UsageError("No alert_urls are set. See docs/alerts.md.")
    check_urls(settings.alert_urls)
    return settings.alert_urls


def _send(urls: list[SecretStr], messages: list[tuple[str, str]], to_stderr: bool = False) -> None:
    from contrex_daemon.alerts.delivery import send

    failed = False
    for message in messages:
        for endpoint, url in enumerate(urls, 1):
            problem = send(url, *message)
            typer.echo(f"URL {endpoint} {problem or 'took the message'}.", err=to_stderr)
            failed |= bool(problem)
    if failed:
        raise ContrexError("Not every message was delivered.")
