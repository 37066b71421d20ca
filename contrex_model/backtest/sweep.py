"""Runs tasks through joblib, here or on a Dask cluster, and keeps each result as it arrives."""

import hashlib
import inspect
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from zipfile import BadZipFile

import joblib
import numpy as np

from contrex_model.backtest import estimators, models, preparation, sampling, trials
from contrex_model.backtest.plan import MODELS
from contrex_model.backtest.trials import Arrays, GridSearch, Projection, Trial
from contrex_model.core.errors import ContrexError, UsageError
from contrex_model.core.files import whole_file
from contrex_model.core.progress import OnProgress
from contrex_model.training import contrex, encoder, extremes, scaling
from contrex_model.training.own_models import defining_module

Task = Trial | Projection | GridSearch

_LIBRARIES = ("contrex", "numpy", "scipy", "scikit-learn", "torch", "pycatch22", "aeon")
_CONNECT_SECONDS = 10


def run_tasks(
    tasks: Iterable[Task], folder: Path, *, jobs: int, scheduler: str | None, progress: OnProgress
) -> dict[Task, Arrays]:
    """Every task's result. Those that `folder` already holds are not run again."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {task: folder / f"{_key(task)}.npz" for task in tasks}
    results = {task: arrays for task, path in paths.items() if (arrays := _load(path))}
    pending = [task for task in paths if task not in results]
    progress(len(results), len(paths))
    if pending:
        with _backend(scheduler, min(jobs, len(pending), joblib.cpu_count())):
            parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
            for task, arrays in parallel(map(joblib.delayed(_run), pending)):
                with whole_file(paths[task]) as partial, partial.open("wb") as file:
                    np.savez(file, allow_pickle=False, **arrays)
                results[task] = arrays
                progress(len(results), len(paths))
    return results


@cache
def library_versions() -> dict[str, str]:
    versions = {}
    for name in _LIBRARIES:
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            continue
    return versions


def _run(task: Task) -> tuple[Task, Arrays]:
    return task, task.run()


def _key(task: Task) -> str:
    """Changes with the task's settings and data, and with the code that would run it."""
    digest = hashlib.sha256(repr((task, library_versions())).encode())
    modules = [
        models,
        estimators,
        preparation,
        sampling,
        trials,
        contrex,
        encoder,
        extremes,
        scaling,
    ]
    if isinstance(task, Trial) and task.model not in MODELS:
        modules.append(defining_module(task.model))
    for module in modules:
        digest.update(Path(inspect.getfile(module)).read_bytes())
    return digest.hexdigest()[:24]


def _load(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as file:
            return dict(np.load(file))
    except OSError, ValueError, EOFError, BadZipFile:
        return None


@contextmanager
def _backend(scheduler: str | None, jobs: int) -> Iterator[None]:
    if scheduler is None:
        with joblib.parallel_config(n_jobs=jobs):
            yield
        return
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise UsageError(f"{scheduler!r} is not a scheduler's address: {error}.") from None
    except OSError as error:
        raise ContrexError(f"No Dask scheduler answers at {scheduler}: {error}.") from None
    with client, joblib.parallel_config("dask", n_jobs=-1):
        yield
