"""`contrex backtest`: train and score models on SWAN-SF."""

import json
import shlex
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from contrex_daemon.cli.options import Json, require_extra

if TYPE_CHECKING:
    from contrex_model.backtest.run import Backtest

app = typer.Typer()

# So that the table fits 80 columns.
_SHORT = {"Accuracy": "Acc.", "ROC AUC": "AUC"}


def _option(metavar: str, text: str, default: object = None, **checks: Any) -> Any:
    suffix = "" if default is None else f"  [default: {default}]"
    return typer.Option(metavar=metavar, help=text + suffix, show_default=False, **checks)


@app.command()
def backtest(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds the partitions, packed or unpacked.")
    ],
    out: Annotated[Path, _option("DIR", "Where to write scores.csv, report.html and the rest.")],
    models: Annotated[
        str | None,
        _option(
            "LIST",
            "From contrex, vmvts, ltv, lstm, rocket, svm, r-value, trees, and module:name for "
            "your own.",
            "contrex,vmvts,ltv,r-value,trees",
        ),
    ] = None,
    bundle: Annotated[list[Path] | None, _option("DIR", "Also score this model bundle.")] = None,
    preset: Annotated[str | None, _option("NAME", "paper, notebook or svm-study.")] = None,
    experiments: Annotated[
        str | None,
        _option(
            "LIST",
            "From models, classifiers, cells, learning-rates, tsne, top-five, svm-grid; or all.",
            "models",
        ),
    ] = None,
    pairs: Annotated[str | None, _option("LIST", "TRAIN:TEST partitions.", "1:2,2:3,3:4")] = None,
    window: Annotated[str | None, _option("TIME", "Use this much of each instance.", "12h")] = None,
    parameters: Annotated[str | None, _option("LIST", "Like TOTUSJH,USFLUX.", "all")] = None,
    imputation: Annotated[
        str | None, _option("NAME", "interpolation, knn or multivariate.", "interpolation")
    ] = None,
    scaling: Annotated[
        str | None,
        _option(
            "NAME",
            "whole-set, z-score, min-max, per-instance or per-instance-min-max.",
            "whole-set",
        ),
    ] = None,
    sampling: Annotated[
        str | None,
        _option(
            "NAME",
            "none, balanced, without-c, notebook, svm-undersample or svm-oversample.",
            "none",
        ),
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Train on every window, as the paper does. Slow.")
    ] = False,
    learning_rate: Annotated[
        float | None, _option("RATE", "Of the networks.", "0.001, or 0.01 if exhaustive")
    ] = None,
    threshold: Annotated[
        float | None, _option("P", "Say yes from this output of a model.", "each model's own")
    ] = None,
    shuffle_labels: Annotated[
        bool, typer.Option("--shuffle-labels", help="Shuffle training labels, as a control.")
    ] = False,
    seed: Annotated[int, _option("N", "Of every random choice.", 0, min=0, max=2**31)] = 0,
    every: Annotated[int, _option("N", "Use one instance in N, for a quick look.", 1, min=1)] = 1,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="First write a small simulated data set into DIR.")
    ] = False,
    jobs: Annotated[int, _option("N", "Trials at once, each about 1 GB.", 2, min=1)] = 2,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
    cache: Annotated[
        Path | None, _option("DIR", "For parsed partitions.", "~/.cache/contrex/swan-sf")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train and score CONTREX and baselines on SWAN-SF. Run it again to resume.

    \b
    Examples:
      contrex backtest trial-data --simulate --out trial
      contrex backtest swan-sf --preset paper --out results
    """
    require_extra("train")
    from contrex_model.backtest.plan import make_plan

    plan = make_plan(
        preset,
        models=models,
        experiments=experiments,
        pairs=pairs,
        window=window,
        parameters=parameters,
        imputation=imputation,
        scaling=scaling,
        sampling=sampling,
        exhaustive=exhaustive,
        learning_rate=learning_rate,
        threshold=threshold,
        shuffle_labels=shuffle_labels,
        seed=seed,
        every=every,
    )
    if "rocket" in plan.models and models is None and not find_spec("aeon"):
        note = "ROCKET is left out, because the 'rocket' extra is not installed."
        kept = tuple(model for model in plan.models if model != "rocket")
        plan = replace(plan, models=kept, departures=(*plan.departures, note))
    if "rocket" in plan.models:
        require_extra("rocket")
    if scheduler:
        require_extra("cluster")

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    from contrex_model.backtest.report import write_outputs
    from contrex_model.backtest.run import run_backtest
    from contrex_model.backtest.simulated import write_simulated

    # A user's model is usually a file in the working folder, where a console script does not look.
    sys.path.append(str(Path.cwd()))
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading", total=None)

        def show_progress(done: int, total: int) -> None:
            bar.update(task, description="Trials", completed=done, total=total)
            if bar.disable:
                console.print(f"{done} of {total} trials done")

        if simulate:
            write_simulated(folder)
        out.mkdir(parents=True, exist_ok=True)
        result = run_backtest(
            folder,
            plan,
            out,
            bundles=bundle or (),
            cache=cache,
            jobs=jobs,
            scheduler=scheduler,
            progress=show_progress,
            warn=console.print,
        )
        bar.update(task, description="Writing the report")
        write_outputs(result, out, shlex.join(["contrex", *sys.argv[1:]]))
    (_print_json if as_json else _print_tables)(result)
    console.print(f"Report: {out / 'report.html'}")


def _print_json(result: "Backtest") -> None:
    from contrex_model.backtest.report import caveats, departures

    tables = {"summary": result.summary, "scores": result.scores, "svm_grid": result.grid}
    records = {
        k: json.loads(t.to_json(orient="records")) for k, t in tables.items() if t is not None
    }
    notes = {"data": result.data, "caveats": caveats(result), "departures": departures(result)}
    print(json.dumps(notes | records, indent=2))


def _print_tables(result: "Backtest") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from contrex_model.backtest.report import TITLES, caveats, departures
    from contrex_model.backtest.scoring import SCORES, format_score, marked_name

    console = Console(markup=False, highlight=False, emoji=False)
    pairs = ", ".join(f"{train}:{test}" for train, test in result.plan.pairs)
    for experiment, rows in result.summary.groupby("experiment", sort=False):
        table = Table(
            Column("Model", overflow="fold"),
            *(
                Column(_SHORT.get(title, title), justify="right", no_wrap=True)
                for title in SCORES.values()
            ),
            title=f"{TITLES[str(experiment)]} on {result.data} data: mean over pairs {pairs}",
            title_justify="left",
            box=box.SIMPLE_HEAD,
            padding=0,
        )
        for _, row in rows.iterrows():
            deviation = row["tss_std"] if row["pairs"] > 1 else None
            cells = (format_score(row[s], deviation if s == "tss" else None) for s in SCORES)
            name = marked_name(row)
            name = name if experiment == "models" else name.removeprefix("contrex-")
            table.add_row(name, *(cell.replace("undefined", "n/a") for cell in cells))
        console.print(table)
    if result.grid is not None:
        best = result.grid.sort_values("tss", ascending=False, kind="stable").iloc[0]
        console.print(
            f"SVM grid, balanced {result.data} sample{' †' * bool(best['uses_noise'])}: "
            f"best TSS {best['tss']:.3f} ({best['kernel']}, C {best['C']:g}, γ {best['gamma']:g})."
        )
    for note in caveats(result):
        console.print(note)
    if result.plan.preset:
        console.print(f"The {result.plan.preset} preset departs from its source:")
        for note in departures(result):
            console.print(f"- {note}")
