"""Writes a backtest's tables, predictions, figures and its one-file report."""

import base64
import platform
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import jinja2
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from contrex_model.backtest import models
from contrex_model.backtest.experiments import PUBLISHED, PUBLISHED_SCORES, svm_recipe
from contrex_model.backtest.figures import draw_all
from contrex_model.backtest.run import Backtest
from contrex_model.backtest.scoring import SCORES, format_score, marked_name
from contrex_model.backtest.sweep import library_versions
from contrex_model.datasets.swan_sf import FLARE_CLASSES
from contrex_model.datasets.swan_sf_provenance import LIKE, RELEASE, SIMULATED, class_counts
from contrex_model.manifest import Basis
from contrex_model.times import format_date

TITLES = {
    "models": "Models",
    "classifiers": "Downstream classifiers",
    "cells": "Recurrent cell and hidden size",
    "learning-rates": "Learning rate",
    "tsne": "Embeddings",
    "top-five": "SVM on five parameters",
    "svm-grid": "SVM grid",
}
_FIGURES = (
    "class-counts", "models-scores", "models-curves", "top-five-scores", "top-five-curves",
    "cells", "learning-rates", "tsne", "svm-grid",
)  # fmt: skip


def write_outputs(backtest: Backtest, out: Path, command: str = "") -> None:
    # What an earlier run left must not pass for part of this one.
    figures = [f"figures/{name}.{kind}" for name in _FIGURES for kind in ("png", "pdf")]
    for name in ("svm-grid.csv", "skipped.csv", "predictions.parquet", *figures):
        (out / name).unlink(missing_ok=True)
    (out / "figures").mkdir(parents=True, exist_ok=True)

    backtest.scores.to_csv(out / "scores.csv", index=False)
    backtest.summary.to_csv(out / "summary.csv", index=False)
    if backtest.grid is not None:
        backtest.grid.to_csv(out / "svm-grid.csv", index=False)
    # With its source in front, no file's name can start a spreadsheet formula.
    skipped = [
        (f"{partition.source}/{name}".encode(errors="backslashreplace").decode(), reason)
        for partition in backtest.partitions
        for name, reason in partition.skipped
    ]
    if skipped:
        pd.DataFrame(skipped, columns=["file", "reason"]).to_csv(out / "skipped.csv", index=False)
    _write_predictions(backtest, out / "predictions.parquet")

    images = {}
    for name, figure in draw_all(backtest):
        path = out / "figures" / f"{name}.png"
        figure.savefig(path, dpi=150)
        figure.savefig(path.with_suffix(".pdf"))
        images[name] = base64.b64encode(path.read_bytes()).decode()
    (out / "report.html").write_text(
        _render(backtest, images, skipped, command), "utf-8", "replace"
    )


def caveats(backtest: Backtest) -> list[str]:
    """What a reader must know before quoting any score."""
    recipe, notes = backtest.plan.recipe, []
    if backtest.data == SIMULATED:
        notes.append("The data are simulated. These scores say nothing of skill on the Sun.")
    if backtest.data == LIKE:
        notes.append(
            "The data are SWAN-like: they have the release's layout, but not its class counts. "
            "These are not SWAN-SF scores, and they do not reproduce the published ones."
        )
    if backtest.noise:
        notes.append(f"† Given inputs that are noise in these data: {', '.join(backtest.noise)}.")
    if any(forecasts.in_sample_share for forecasts in backtest.forecasts):
        notes.append("‡ In-sample: tested on a partition inside the bundle's own training span.")
    for bundle in backtest.bundles:
        inputs = bundle.graphs["region", Basis.MAGNETIC_ONLY].spec.parameters
        if backtest.data == RELEASE and any(spec.name == "R_VALUE" for spec in inputs):
            notes.append(f"{bundle.name} reads R_VALUE, which in SWAN-SF is not JSOC's quantity.")
    if recipe.shuffle_labels:
        notes.append("Training labels were shuffled, so any skill is chance.")
    if recipe.every > 1:
        notes.append(f"A sample: one instance in {recipe.every} was used, to train and to test.")
    if count := sum(len(partition.skipped) for partition in backtest.partitions):
        notes.append(f"Broken instances skipped: {count:,}. skipped.csv names them.")
    return notes


def departures(backtest: Backtest) -> list[str]:
    """Where the run differs from the study that it follows."""
    plan = backtest.plan
    notes = list(plan.departures)
    if not plan.recipe.exhaustive:
        if plan.preset != "svm-study":
            notes.append(
                f"Networks see {models.WINDOWS_PER_EPOCH} class-balanced draws in each of 20 "
                "epochs, not every window, and their learning rate decays to zero. The extremes "
                f"are the farthest pair among {models.CANDIDATES:,} windows of each class. ROCKET "
                f"has {models.ROCKET_KERNELS} kernels, not 10,000."
            )
        notes.append(
            f"Downstream classifiers, vmvts, rocket and svm are fitted on at most "
            f"{models.PER_CLASS:,} windows of each class, and the SVM grid on half as many. "
            "--exhaustive lifts every such limit."
        )
    return notes


def _write_predictions(backtest: Backtest, path: Path) -> None:
    tables = (
        pa.Table.from_pandas(forecasts.per_instance().assign(data=backtest.data))
        for forecasts in backtest.forecasts
    )
    if (first := next(tables, None)) is not None:
        with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)


def _render(
    backtest: Backtest, images: dict[str, str], skipped: list[tuple[str, str]], command: str
) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        score=format_score, marked=marked_name, date=format_date, thousands="{:,}".format
    )
    template = files("contrex_model.backtest").joinpath("report.html").read_text("utf-8")
    published = {
        name: dict(zip(PUBLISHED_SCORES, zip(*figures, strict=True), strict=True))
        for name, figures in PUBLISHED.items()
    }
    return environment.from_string(template).render(
        backtest=backtest,
        recipe=asdict(backtest.plan.recipe),
        svm_sampling=svm_recipe(backtest.plan.recipe).sampling,
        summary=backtest.summary.to_dict("records"),
        scores=backtest.scores.to_dict("records"),
        grid=[] if backtest.grid is None else backtest.grid.to_dict("records"),
        counts=[class_counts(partition) for partition in backtest.partitions],
        published=published,
        images=images,
        skipped=skipped,
        caveats=caveats(backtest),
        departures=departures(backtest),
        command=command,
        versions={"Python": platform.python_version(), **library_versions()},
        written=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        SCORES=SCORES,
        TITLES=TITLES,
        FLARE_CLASSES=FLARE_CLASSES,
    )
