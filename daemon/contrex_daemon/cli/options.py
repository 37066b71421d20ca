"""Options and checks that several commands share."""

import sys
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from contrex_model.core.errors import ContrexError, UsageError

if TYPE_CHECKING:
    from contrex_storage.database import Database


def option(metavar: str, text: str, default: object = None, **checks: Any) -> Any:
    """`default` is what the help shows, for a value that the command works out itself."""
    suffix = "" if default is None else f"  [default: {default}]"
    return typer.Option(metavar=metavar, help=text + suffix, show_default=not suffix, **checks)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


Config = Annotated[Path | None, option("FILE", "A TOML file of settings.")]
DatabaseOption = Annotated[
    Path | None, typer.Option("--db", metavar="FILE", help="The database.  [default: contrex.db]")
]
Models = Annotated[
    list[Path] | None,
    typer.Option(
        "--model", metavar="DIR", help="A model bundle. The first is primary, others are shadows."
    ),
]
Since = Annotated[str | None, option("DATE", "The first day (UTC).")]
Until = Annotated[str | None, option("DATE", "The last day (UTC), included.")]
Serve = Annotated[bool, flag("--serve", "Also serve the dashboard and the API.")]
Noaa = Annotated[bool, flag("--noaa", "NOAA regions, not patches.")]
Json = Annotated[bool, flag("--json", "Print JSON instead of a table.")]
SeriesChoice = Literal["live", "definitive"]
SeriesName = Annotated[
    SeriesChoice | None,
    typer.Option("--series", help="Which series the records are of, if they do not show it."),
]

Regions = Annotated[
    list[Path] | None,
    typer.Option(
        "--regions",
        metavar="PATH",
        help="SWPC's region summaries: a table, SRS files, or solar_regions.json.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="MEANING=NAME",
        help="Which column of a table holds what, as in goes_class=abs_class. Repeat for more.",
    ),
]


def reading(config: Path | None, db: Path | None) -> AbstractContextManager[Database]:
    """The database of the settings, upgraded if it is of an earlier release."""
    from contrex_daemon.settings import load_settings
    from contrex_storage.opening import open_reader

    return open_reader(load_settings(config, db=db).db, upgrade=True)


def parse_columns(choices: list[str] | None) -> dict[str, str]:
    parts = [choice.partition("=") for choice in choices or []]
    names = {meaning.strip(): name.strip() for meaning, _, name in parts}
    if not all([*names, *names.values()]) or len(names) < len(parts):
        raise UsageError("Write --column like goes_class=abs_class, once for each meaning.")
    return names


_EXTRA_MODULES = {
    "train": ("torch", "sklearn", "pycatch22", "onnx", "onnxscript"),
    "rocket": ("aeon",),
    "cluster": ("distributed",),
}


def require_extra(extra: str) -> None:
    if not all(map(find_spec, _EXTRA_MODULES[extra])):
        raise ContrexError(
            f"This needs the {extra!r} extra. In the project's folder, run\n"
            f"  {sys.executable} -m pip install '.[{extra}]'\n"
            "or, if contrex was installed as a uv tool,\n"
            f"  uv tool install --python {sys.version_info.major}.{sys.version_info.minor} "
            f"'.[{extra}]'"
        )


def search_working_folder() -> None:
    """A user's model is usually a file there, where a console script does not look."""
    sys.path.append(str(Path.cwd()))
