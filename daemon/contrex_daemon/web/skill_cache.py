"""Scores are resampled, which takes long, and they change only when a cycle has run."""

import threading
from dataclasses import replace

from contrex_daemon.reports.outlook import NoForecastError
from contrex_daemon.reports.skill import (
    Skill,
    find_model,
    load_running_skill,
    settled_by,
)
from contrex_daemon.web.queries import SkillQuery
from contrex_model.times import DAY, NEVER
from contrex_storage.database import Database
from contrex_storage.forecasts import last_issue_time
from contrex_storage.selection import Selection

_KEPT = 128


class SkillCache:
    def __init__(self) -> None:
        self._reports: dict[tuple[int, int | None, Selection], Skill] = {}
        # One at a time: twenty readers of a new report compute it once, and memory stays bounded.
        self._computing = threading.Lock()

    def load(self, db: Database, query: SkillQuery) -> Skill:
        selection = _selection(db, query)
        key = (db.path.stat().st_ino, last_issue_time(db), selection)
        if skill := self._reports.get(key):
            return skill
        with self._computing:
            if key not in self._reports:
                if len(self._reports) == _KEPT:
                    del self._reports[next(iter(self._reports))]
                self._reports[key] = load_running_skill(db, selection)
            return self._reports[key]


def _selection(db: Database, query: SkillQuery) -> Selection:
    as_of = query.time(db)
    if (last := last_issue_time(db, NEVER if as_of is None else as_of)) is None:
        raise NoForecastError
    selection = Selection(
        query.flare_class,
        query.horizon,
        disk=query.subject == "disk",
        model_id=find_model(db, query.model) if query.model else None,
    )
    if query.days:
        selection = replace(selection, first_day=last // DAY - query.days + 1)
    return selection if as_of is None else settled_by(selection, as_of)
