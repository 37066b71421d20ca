"""Writing forecasts: once per slot, and never again."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import bindparam, select

from contrex_model.core.times import HOUR, NEVER, SLOT
from contrex_model.features.registry import Reason
from contrex_model.features.subjects import NO_PATCH, NO_RECORD, SubjectKind, Subjects
from contrex_model.features.unlisted_regions import provisional_numbers
from contrex_storage.database import Database
from contrex_storage.tables import (
    MILLION,
    forecasts,
    model_targets,
    models,
    periods,
    reason_texts,
    slots,
)

if TYPE_CHECKING:
    from contrex_model.serving.bundle import Bundle
    from contrex_model.serving.forecast import Forecasts

_SAVE = forecasts.insert()
_MODEL_ID = select(models.c.id).where(models.c.name == bindparam("name"))
_LAST_ISSUE = (
    select(slots.c.issued_at)
    .where(slots.c.slot <= bindparam("as_of"), slots.c.issued_at <= bindparam("as_of"))
    .order_by(slots.c.slot.desc())
    .limit(1)
)


def register_model(db: Database, bundle: Bundle) -> int:
    """Return the model's id, storing its targets and thresholds when it is new."""
    if model_id := db.value(_MODEL_ID, {"name": bundle.name}):
        return int(model_id)
    new = models.insert().values(name=bundle.name, manifest=bundle.manifest.model_dump_json())
    model_id = db.execute(new).lastrowid
    texts = [{"code": reason.value, "reason": reason.text} for reason in Reason]
    db.execute_many(reason_texts.insert().prefix_with("OR IGNORE"), texts)
    targets = [
        target.model_dump()
        | {"kind": kind, "basis": basis, "least_flux": target.least_flux, "position": position}
        | {"threshold": round(thresholds[position] * MILLION)}
        for (kind, basis), thresholds in bundle.thresholds.items()
        for position, target in enumerate(bundle.manifest.targets)
    ]
    db.execute_many(model_targets.insert().values(model_id=model_id), targets)
    return model_id


def open_slot(db: Database, issued_at: int, horizons_hours: Iterable[int]) -> bool:
    """Claim the slot and start its periods. False if it has its forecasts already."""
    slot = issued_at // SLOT * SLOT
    claim = slots.insert().prefix_with("OR IGNORE")
    if not db.execute(claim, {"slot": slot, "issued_at": issued_at}).rowcount:
        return False
    started = [
        {"slot": slot, "is_disk": is_disk, "horizon_hours": hours, "state": "pending"}
        | {"start": issued_at, "end": issued_at + hours * HOUR, "least_flux": 0, "summed": 0}
        for is_disk in (0, 1)
        for hours in sorted(set(horizons_hours))
    ]
    db.execute_many(periods.insert(), started)
    return True


def save_forecasts(
    db: Database, bundle: Bundle, subjects: Subjects, answers: Forecasts, *, is_primary: bool
) -> None:
    """Those of one cycle. NaN is stored as NULL."""
    millionths = np.clip(np.rint(answers.probabilities * MILLION), 1, MILLION - 1).astype(int)
    data_time = subjects.data_time()
    stored: dict[str, Any] = {
        "slot": subjects.time // SLOT * SLOT,
        "model_id": register_model(db, bundle),
        "is_primary": is_primary,
        "harpnum": np.where(subjects.harpnum == NO_PATCH, np.nan, subjects.harpnum),
        "data_time": np.where(data_time == NO_RECORD, np.nan, data_time),
        "provisional_ar": provisional_numbers(subjects),
        "latitude": subjects.latitude.round(),
        "longitude": subjects.longitude.round(),
        "probabilities": list(map(_json, millionths.tolist())),
        "reasons": [_json(filter(None, codes)) for codes in answers.reasons.tolist()],
        # Only the disk's change with the Sun. The others are stored once, with the model.
        "thresholds": [
            _json(np.rint(row * MILLION).astype(int)) if kind == SubjectKind.DISK else None
            for kind, row in zip(subjects.kind, answers.thresholds, strict=True)
        ],
    }
    db.insert_columns(_SAVE, vars(subjects) | vars(answers) | stored)


def first_issue_time(db: Database) -> int | None:
    time: int | None = db.value(select(slots.c.issued_at).order_by(slots.c.slot).limit(1))
    return time


def last_issue_time(db: Database, as_of: int = NEVER) -> int | None:
    time: int | None = db.value(_LAST_ISSUE, {"as_of": as_of})
    return time


def _json(numbers: Iterable[int]) -> str:
    return f"[{','.join(map(str, numbers))}]"
