-- The public names, described in docs/database.md.
CREATE VIEW all_forecasts AS
SELECT f.slot, f.subject,
    datetime(s.issued_at, 'unixepoch') AS issued_at,
    m.name AS model,
    f.is_primary,
    CAST(CASE WHEN f.subject > 0 THEN f.subject END AS INT) AS harpnum,
    nullif(f.noaa_ars, '') AS noaa_ars,
    nullif(f.provisional_ar, 0) AS provisional_ar,
    f.latitude,
    f.longitude,
    datetime(f.data_time, 'unixepoch') AS data_time,
    f.basis,
    t.flare_class,
    t.horizon_hours,
    json_extract(f.probabilities, t.json_path) / 1e6 AS probability,
    t.threshold / 1e6 AS threshold,
    json_extract(f.probabilities, t.json_path) >= t.threshold AS predicted,
    (
        SELECT o.level >= t.level FROM outcomes o
        WHERE o.slot = f.slot AND o.subject = f.subject AND o.horizon_hours = t.horizon_hours
    ) AS outcome,
    (
        SELECT p.state FROM periods p
        WHERE p.slot = f.slot AND p.is_disk = t.is_disk AND p.horizon_hours = t.horizon_hours
    ) AS outcome_state,
    (
        SELECT group_concat(iif(j.value > 0, 'raised by ', 'lowered by ') || r.reason, '; ')
        FROM json_each(f.reasons) j CROSS JOIN reason_texts r ON r.code = abs(j.value)
    ) AS reasons,
    f.out_of_range,
    f.in_sample
FROM slots s
JOIN forecasts f ON f.slot = s.slot
CROSS JOIN targets t
    ON t.model_id = f.model_id AND t.is_disk = (f.subject = 0) AND t.basis = f.basis
CROSS JOIN models m ON m.id = f.model_id;

CREATE VIEW region_forecasts AS
SELECT issued_at, model, is_primary, harpnum, noaa_ars, provisional_ar, latitude, longitude,
    data_time, basis, flare_class, horizon_hours, probability, threshold, predicted, outcome,
    outcome_state, reasons, out_of_range, in_sample
FROM all_forecasts WHERE subject <> 0;

CREATE VIEW disk_forecasts AS
SELECT issued_at, model, is_primary, data_time, basis, flare_class, horizon_hours, probability,
    threshold, predicted, outcome, outcome_state, reasons, out_of_range, in_sample
FROM all_forecasts WHERE subject = 0;

CREATE VIEW cycles AS SELECT datetime(issued_at, 'unixepoch') AS issued_at FROM slots;

CREATE VIEW observations AS
SELECT (SELECT series FROM site) AS series, harpnum,
    datetime(t_rec, 'unixepoch') AS t_rec,
    datetime(known_at, 'unixepoch') AS first_seen,
    nullif(noaa_ars, '') AS noaa_ars,
    nullif(quality, -1) AS quality,
    latitude, longitude, usable, suspect,
    totusjh, totbsq, totpot, totusjz, absnjzh, savncpp, usflux, totfz, meanpot, epsz, meanshr,
    shrgt45, meangam, meangbt, meangbz, meangbh, meanjzh, totfy, meanjzd, meanalp, totfx, epsy,
    epsx, r_value
FROM records;

CREATE VIEW windows AS
WITH series_end (time) AS MATERIALIZED (
    -- A replay reads on past its last forecast, to settle outcomes.
    SELECT t_rec FROM records
    WHERE (SELECT kind FROM site) <> 'replayed'
        OR known_at <= (SELECT issued_at FROM slots ORDER BY slot DESC LIMIT 1)
    ORDER BY t_rec DESC LIMIT 1
), patches AS MATERIALIZED (
    SELECT harpnum, (
        SELECT t_rec FROM records WHERE harpnum = recent.harpnum AND usable AND t_rec <= time
        ORDER BY t_rec DESC LIMIT 1
    ) AS newest
    FROM series_end CROSS JOIN records recent ON t_rec > time - 10800 AND t_rec <= time
    GROUP BY +harpnum
), positions (slot) AS (VALUES (0), (1), (2), (3), (4))
SELECT (SELECT series FROM site) AS series, p.harpnum, slot,
    datetime(p.newest - (4 - slot) * 720, 'unixepoch') AS t_rec,
    totusjh, totbsq, totpot, totusjz, absnjzh, savncpp, usflux, totfz, meanpot, epsz, meanshr,
    shrgt45, meangam, meangbt, meangbz, meangbh, meanjzh, totfy, meanjzd, meanalp, totfx, epsy,
    epsx, r_value
FROM patches p
CROSS JOIN positions
LEFT JOIN records r ON r.harpnum = p.harpnum AND r.t_rec = p.newest - (4 - slot) * 720 AND r.usable;

CREATE VIEW region_patches AS
SELECT noaa_ar, harpnum,
    datetime(min(first_t_rec), 'unixepoch') AS first_t_rec,
    datetime(max(last_t_rec), 'unixepoch') AS last_t_rec
FROM labels GROUP BY noaa_ar, harpnum;

CREATE VIEW flare_revisions AS
SELECT id AS flare_id,
    datetime(start, 'unixepoch') AS start_time,
    datetime(nullif(peak, 0), 'unixepoch') AS peak_time,
    datetime(nullif("end", 0), 'unixepoch') AS end_time,
    goes_class, flux,
    nullif(noaa_ar, 0) AS noaa_ar,
    latitude, longitude, source,
    datetime(known_at, 'unixepoch') AS first_seen,
    datetime(superseded_at, 'unixepoch') AS superseded_at
FROM flare_reports;

CREATE VIEW flares AS
SELECT flare_id, start_time, peak_time, end_time, goes_class, flux, noaa_ar, latitude, longitude,
    source, first_seen
FROM flare_revisions WHERE superseded_at IS NULL;

CREATE VIEW flare_coverage AS
SELECT datetime(start, 'unixepoch') AS start_time, datetime("end", 'unixepoch') AS end_time,
    names_regions, source, datetime(known_at, 'unixepoch') AS first_seen
FROM coverage_log;

CREATE VIEW forecast_flares AS
SELECT f.issued_at, f.model, f.is_primary, f.subject = 0 AS is_disk, f.harpnum, f.noaa_ars,
    f.flare_class, f.horizon_hours, f.probability,
    r.flare_id, r.start_time, r.peak_time, r.goes_class, r.noaa_ar
FROM all_forecasts f
CROSS JOIN slots s ON s.slot = f.slot
CROSS JOIN flare_owners w ON w.subject = f.subject AND w.level >= instr('CMX', f.flare_class)
    AND w.start >= s.issued_at AND w.start < s.issued_at + 3600 * f.horizon_hours
CROSS JOIN flare_revisions r ON r.flare_id = w.flare_id
WHERE f.outcome = 1;

CREATE VIEW swpc_forecasts AS
SELECT datetime(issued_at, 'unixepoch') AS issued_at,
    datetime(valid_from, 'unixepoch') AS valid_from,
    datetime(valid_from + 86400, 'unixepoch') AS valid_until,
    nullif(noaa_ar, 0) AS noaa_ar, flare_class, probability,
    datetime(known_at, 'unixepoch') AS first_seen
FROM swpc_probabilities;

CREATE VIEW all_running_skill AS
SELECT date(day * 86400, 'unixepoch') AS day, (SELECT name FROM models WHERE id = model_id) AS model,
    is_disk, flare_class, horizon_hours, in_sample,
    hits, misses, false_alarms, correct_nulls,
    1.0 * hits / (hits + misses) - 1.0 * false_alarms / (false_alarms + correct_nulls) AS tss,
    hits_30d, misses_30d, false_alarms_30d, correct_nulls_30d,
    1.0 * hits_30d / (hits_30d + misses_30d)
        - 1.0 * false_alarms_30d / (false_alarms_30d + correct_nulls_30d) AS tss_30d
FROM (
    SELECT day, model_id, is_disk, flare_class, horizon_hours,
        sum(in_sample) OVER to_date AS in_sample,
        sum(hits) OVER to_date AS hits,
        sum(misses) OVER to_date AS misses,
        sum(false_alarms) OVER to_date AS false_alarms,
        sum(correct_nulls) OVER to_date AS correct_nulls,
        sum(hits) OVER month AS hits_30d,
        sum(misses) OVER month AS misses_30d,
        sum(false_alarms) OVER month AS false_alarms_30d,
        sum(correct_nulls) OVER month AS correct_nulls_30d
    FROM daily_counts
    WINDOW to_date AS (PARTITION BY is_disk, flare_class, horizon_hours, model_id ORDER BY day),
        month AS (to_date RANGE 29 PRECEDING)
);

CREATE VIEW running_skill AS
SELECT day, model, flare_class, horizon_hours, hits, misses, false_alarms, correct_nulls, tss,
    hits_30d, misses_30d, false_alarms_30d, correct_nulls_30d, tss_30d, in_sample
FROM all_running_skill WHERE is_disk = 0;

CREATE VIEW running_disk_skill AS
SELECT day, model, flare_class, horizon_hours, hits, misses, false_alarms, correct_nulls, tss,
    hits_30d, misses_30d, false_alarms_30d, correct_nulls_30d, tss_30d, in_sample
FROM all_running_skill WHERE is_disk = 1;

CREATE VIEW alerts AS
SELECT datetime(time, 'unixepoch') AS issued_at, rule, active, title, body, endpoint,
    datetime(sent_at, 'unixepoch') AS sent_at
FROM alert_messages JOIN outbox ON alert_id = id;
