-- Times are seconds since 1970, UTC, except t_rec (JSOC's TAI clock). A subject is a HARP number of
-- the site's series, minus a NOAA number, or 0 for the disk. A level is 0 below C, then 1 to 3.
-- Key columns come first, in order: SQLite 3.40's integrity check reports false NULLs otherwise.
CREATE TABLE site (kind TEXT NOT NULL, series TEXT NOT NULL, replay TEXT);

CREATE TABLE records (
    t_rec INTEGER NOT NULL,
    harpnum INTEGER NOT NULL,
    known_at INTEGER NOT NULL,
    quality INTEGER NOT NULL,  -- -1 where it was not given
    noaa_ars TEXT NOT NULL,
    latitude REAL,
    longitude REAL,
    suspect INTEGER NOT NULL,
    usable INTEGER NOT NULL,
    totusjh REAL, totbsq REAL, totpot REAL, totusjz REAL, absnjzh REAL, savncpp REAL, usflux
    REAL, totfz REAL, meanpot REAL, epsz REAL, meanshr REAL, shrgt45 REAL, meangam REAL,
    meangbt REAL, meangbz REAL, meangbh REAL, meanjzh REAL, totfy REAL, meanjzd REAL, meanalp
    REAL, totfx REAL, epsy REAL, epsx REAL, r_value REAL,
    PRIMARY KEY (t_rec, harpnum)
) WITHOUT ROWID;

CREATE INDEX records_by_patch ON records (harpnum, t_rec);

CREATE INDEX records_by_text_time ON records (datetime(t_rec, 'unixepoch'));

CREATE TABLE labels (
    day INTEGER NOT NULL,
    harpnum INTEGER NOT NULL,
    noaa_ar INTEGER NOT NULL,
    first_t_rec INTEGER NOT NULL,
    last_t_rec INTEGER NOT NULL,
    known_at INTEGER NOT NULL,
    PRIMARY KEY (day, harpnum, noaa_ar)
) WITHOUT ROWID;

CREATE INDEX labels_by_region ON labels (noaa_ar);

-- Append-only: a revision supersedes a row and adds another.
CREATE TABLE flare_reports (
    id INTEGER PRIMARY KEY,
    start INTEGER NOT NULL,
    peak INTEGER NOT NULL,  -- 0 where not reported, as for end, noaa_ar and harpnum
    "end" INTEGER NOT NULL,
    known_at INTEGER NOT NULL,
    goes_class TEXT NOT NULL,
    flux REAL NOT NULL,
    noaa_ar INTEGER NOT NULL,
    latitude REAL,
    longitude REAL,
    harpnum INTEGER NOT NULL,
    source TEXT NOT NULL,
    superseded_at INTEGER
);

CREATE INDEX flare_reports_by_start ON flare_reports (start);

CREATE INDEX flare_reports_by_text_time ON flare_reports (datetime(start, 'unixepoch'));

-- What has been covered, merged. 'regions': by flare reports that name regions; 'disk': by any
-- flare reports; 'records': by JSOC's answers.
CREATE TABLE coverage (
    scope TEXT NOT NULL,
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    PRIMARY KEY (scope, start)
) WITHOUT ROWID;

-- Append-only: when, and by whom, each piece of time was first covered by flare reports.
CREATE TABLE coverage_log (
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    names_regions INTEGER NOT NULL,
    source TEXT NOT NULL,
    known_at INTEGER NOT NULL
);

CREATE TABLE listed_regions (
    position_at INTEGER NOT NULL,
    noaa_ar INTEGER NOT NULL,
    known_at INTEGER NOT NULL,
    latitude REAL,
    longitude REAL,
    PRIMARY KEY (position_at, noaa_ar)
) WITHOUT ROWID;

CREATE TABLE swpc_probabilities (
    valid_from INTEGER NOT NULL,
    noaa_ar INTEGER NOT NULL,  -- 0 for the disk
    flare_class TEXT NOT NULL,
    issued_at INTEGER NOT NULL,
    known_at INTEGER NOT NULL,
    probability REAL NOT NULL,
    PRIMARY KEY (valid_from, noaa_ar, flare_class, issued_at)
) WITHOUT ROWID;

-- Each state of a flare in the prompt GOES feed: rising, peaked, ended.
CREATE TABLE prompt_flares (
    start INTEGER NOT NULL,
    peak INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    goes_class TEXT NOT NULL,
    known_at INTEGER NOT NULL,
    PRIMARY KEY (start, peak, "end", goes_class)
) WITHOUT ROWID;

-- A run of polls with the same result. error is NULL while the source answers.
CREATE TABLE source_states (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    since INTEGER NOT NULL,
    checked_at INTEGER NOT NULL,
    error TEXT,
    paused_until INTEGER NOT NULL
);

CREATE INDEX source_states_by_name ON source_states (name);

CREATE TABLE models (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, manifest TEXT NOT NULL);

-- What each element of forecasts.probabilities means.
CREATE TABLE targets (
    model_id INTEGER NOT NULL,
    is_disk INTEGER NOT NULL,
    basis TEXT NOT NULL,
    horizon_hours INTEGER NOT NULL,
    flare_class TEXT NOT NULL,
    level INTEGER NOT NULL,
    json_path TEXT NOT NULL,
    threshold INTEGER NOT NULL,  -- millionths
    PRIMARY KEY (model_id, is_disk, basis, horizon_hours, flare_class)
) WITHOUT ROWID;

CREATE TABLE reason_texts (code INTEGER PRIMARY KEY, reason TEXT NOT NULL);

CREATE TABLE slots (slot INTEGER PRIMARY KEY, issued_at INTEGER NOT NULL);

CREATE UNIQUE INDEX slots_by_text_time ON slots (datetime(issued_at, 'unixepoch'));

CREATE TABLE forecasts (
    slot INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    model_id INTEGER NOT NULL,
    is_primary INTEGER NOT NULL,
    data_time INTEGER,
    noaa_ars TEXT NOT NULL,
    provisional_ar INTEGER NOT NULL,
    latitude INTEGER,
    longitude INTEGER,
    past_level INTEGER,  -- of the last 24 hours; NULL where reports do not cover them
    basis TEXT NOT NULL,
    probabilities TEXT NOT NULL,  -- a JSON array of millionths
    reasons TEXT NOT NULL,  -- a JSON array of codes, negative where they lower the forecast
    out_of_range INTEGER NOT NULL,
    in_sample INTEGER NOT NULL,
    PRIMARY KEY (slot, subject, model_id)
) WITHOUT ROWID;

-- The cast gives the expression an affinity, without which joins and subqueries ignore the index.
CREATE INDEX forecasts_by_patch ON forecasts (CAST(CASE WHEN subject > 0 THEN subject END AS INT));

-- Forecasts made while the machine's clock ran ahead. They are kept, and never scored.
CREATE TABLE misdated_forecasts AS SELECT 0 AS issued_at, * FROM forecasts;

CREATE TABLE periods (
    slot INTEGER NOT NULL,
    is_disk INTEGER NOT NULL,
    horizon_hours INTEGER NOT NULL,
    start INTEGER NOT NULL,
    "end" INTEGER NOT NULL,
    state TEXT NOT NULL,
    settled_at INTEGER,
    PRIMARY KEY (slot, is_disk, horizon_hours)
) WITHOUT ROWID;

CREATE INDEX unsettled_periods ON periods (is_disk, "end") WHERE settled_at IS NULL;

CREATE INDEX pending_periods ON periods ("end") WHERE state = 'pending';

CREATE INDEX provisional_periods ON periods (settled_at) WHERE state = 'provisional';

CREATE TABLE flare_owners (
    start INTEGER NOT NULL,
    flare_id INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    level INTEGER NOT NULL,
    PRIMARY KEY (start, flare_id, subject)
) WITHOUT ROWID;

CREATE INDEX flare_owners_by_subject ON flare_owners (subject, start, level);

-- The level of the largest flare in a settled period, for all models.
CREATE TABLE outcomes (
    slot INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    horizon_hours INTEGER NOT NULL,
    level INTEGER NOT NULL,
    PRIMARY KEY (slot, subject, horizon_hours)
) WITHOUT ROWID;

CREATE TABLE alert_states (
    rule TEXT PRIMARY KEY,
    active INTEGER NOT NULL,
    changing_since INTEGER,
    subject INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE alert_messages (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    rule TEXT NOT NULL,
    active INTEGER NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL
);

-- An endpoint is a position in the settings' alert_urls, from 1. URLs hold secrets.
CREATE TABLE outbox (
    endpoint INTEGER NOT NULL,
    alert_id INTEGER NOT NULL,
    sent_at INTEGER,
    PRIMARY KEY (endpoint, alert_id)
) WITHOUT ROWID;
