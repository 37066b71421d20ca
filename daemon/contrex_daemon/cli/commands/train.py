"""`contrex train`: from records and flares to a model bundle."""

from pathlib import Path
from typing import Annotated

import typer

from contrex_daemon.cli.options import require_extra

app = typer.Typer()


@app.command(epilog="Example: contrex train data/sharp --flares data/flares --out my-model")
def train(
    sharp: Annotated[list[Path], typer.Argument(metavar="SHARP...")],
    flares: Annotated[Path, typer.Option(metavar="FILE")],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    until: str | None = None,
    name: str = "contrex",
    parameters: str | None = None,
    plain: bool = False,
) -> None:
    """Train a model bundle."""
    require_extra("train")
    from rich.console import Console
    from rich.progress import Progress

    from contrex_model.bundle import check_replaceable
    from contrex_model.datasets.flare_lists import read_flares
    from contrex_model.datasets.sharp_tables import read_sharp
    from contrex_model.parameters import CORE, parse_parameters
    from contrex_model.times import NEVER, parse_time
    from contrex_model.training.pipeline import train_bundle
    from contrex_model.training.recipe import Recipe

    check_replaceable(out)
    recipe = Recipe(
        name=name,
        parameters=parse_parameters(parameters) if parameters else CORE,
        until=parse_time(until) if until else NEVER,
        plain=plain,
    )
    with Progress(console=Console(stderr=True)) as progress:
        task = progress.add_task("Training", total=None)
        bundle = train_bundle(
            [read_sharp(path) for path in sharp],
            read_flares(flares),
            recipe,
            out,
            lambda done, total: progress.update(task, completed=done, total=total),
        )
    print(f"{out}: {bundle.name}")
