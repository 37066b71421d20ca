import shlex
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from contrex_daemon.cli.options import Json, flag, option, require_extra, search_working_folder


def backtest(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds the partitions, packed or unpacked.")
    ],
    out: Annotated[Path, option("DIR", "Where to write scores.csv, report.html and the rest.")],
    models: Annotated[
        str | None,
        option(
            "LIST",
            "From contrex, contrex-shipped, vmvts, ltv, lstm, rocket, svm, r-value, trees, and "
            "module:name for your own.",
            "contrex,contrex-shipped,vmvts,ltv,r-value,trees",
        ),
    ] = None,
    bundle: Annotated[list[Path] | None, option("DIR", "Also score this model bundle.")] = None,
    preset: Annotated[str | None, option("NAME", "paper, notebook or svm-study.")] = None,
    experiments: Annotated[
        str | None,
        option(
            "LIST",
            "From models, classifiers, cells, learning-rates, tsne, top-five, svm-grid; or all.",
            "models",
        ),
    ] = None,
    pairs: Annotated[str | None, option("LIST", "TRAIN:TEST partitions.", "1:2,2:3,3:4")] = None,
    window: Annotated[str | None, option("TIME", "Use this much of each instance.", "12h")] = None,
    parameters: Annotated[str | None, option("LIST", "Like TOTUSJH,USFLUX.", "all")] = None,
    imputation: Annotated[
        str | None,
        option("NAME", "window-mean, interpolation, knn or multivariate.", "window-mean"),
    ] = None,
    scaling: Annotated[
        str | None,
        option(
            "NAME",
            "whole-set, z-score, min-max, per-instance or per-instance-min-max.",
            "whole-set",
        ),
    ] = None,
    sampling: Annotated[
        str | None,
        option(
            "NAME",
            "none, balanced, without-c, notebook, svm-undersample or svm-oversample.",
            "none",
        ),
    ] = None,
    exhaustive: Annotated[
        bool, flag("--exhaustive", "Train on every window, as the paper does. Slow.")
    ] = False,
    learning_rate: Annotated[
        float | None, option("RATE", "Of the networks.", "0.001, or 0.01 if exhaustive")
    ] = None,
    threshold: Annotated[
        float | None, option("P", "Say yes from this output of a model.", "each model's own")
    ] = None,
    shuffle_labels: Annotated[
        bool, flag("--shuffle-labels", "Shuffle training labels, as a control.")
    ] = False,
    seed: Annotated[int, option("N", "Of every random choice.", 0, min=0, max=2**31)] = 0,
    every: Annotated[int, option("N", "Use one instance in N, for a quick look.", 1, min=1)] = 1,
    simulate: Annotated[
        bool, flag("--simulate", "First write a small simulated data set into DIR.")
    ] = False,
    jobs: Annotated[int, option("N", "Trials at once, each about 1 GB.", 2, min=1)] = 2,
    scheduler: Annotated[str | None, option("ADDRESS", "Run on this Dask cluster.")] = None,
    cache: Annotated[
        Path | None, option("DIR", "For parsed partitions.", "~/.cache/contrex/swan-sf")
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
    runs_rocket = "models" in plan.experiments and "rocket" in plan.models
    if runs_rocket and models is None and not find_spec("aeon"):
        note = "ROCKET is left out, because the 'rocket' extra is not installed."
        kept = tuple(model for model in plan.models if model != "rocket")
        plan = replace(plan, models=kept, departures=(*plan.departures, note))
    elif runs_rocket:
        require_extra("rocket")
    if scheduler:
        require_extra("cluster")

    from contrex_daemon.cli.backtest_tables import print_backtest, print_backtest_json
    from contrex_daemon.cli.terminal import errors, progress_bar
    from contrex_model.backtest.outputs import write_outputs
    from contrex_model.backtest.run import run_backtest
    from contrex_model.backtest.simulated import write_simulated

    search_working_folder()
    with progress_bar("Trials") as update_bar:

        def show_progress(done: int, total: int) -> None:
            update_bar(done, total)
            if not errors.is_terminal:
                errors.print(f"{done} of {total} trials done")

        if simulate:
            write_simulated(folder)
        result = run_backtest(
            folder,
            plan,
            out,
            bundles=bundle or (),
            cache=cache,
            jobs=jobs,
            scheduler=scheduler,
            progress=show_progress,
            warn=errors.print,
        )
        write_outputs(result, out, shlex.join(["contrex", *sys.argv[1:]]))
    (print_backtest_json if as_json else print_backtest)(result)
    errors.print(f"Report: {out / 'report.html'}")
