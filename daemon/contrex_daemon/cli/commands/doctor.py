import typer

from contrex_daemon.cli import options


def doctor(
    db: options.DatabaseOption = None,
    model: options.Models = None,
    json: options.Json = False,
    config: options.Config = None,
) -> None:
    """Check the settings, models, database, clock and services.

    Example: contrex doctor --config /etc/contrex/contrex.toml
    """
    from contrex_daemon.cli.terminal import print_json
    from contrex_daemon.doctor import examine
    from contrex_daemon.settings import load_settings

    findings = []
    for finding in examine(load_settings(config, db=db, models=model)):
        findings.append(finding)
        if not json:
            print(f"{finding.status:8}{finding.check}: {finding.detail}", flush=True)
    if json:
        print_json(findings)
    if any(finding.status == "failed" for finding in findings):
        raise typer.Exit(1)
