-- Sums over settled forecasts, by day and by everything that scores are split on. Triggers keep them
-- equal to the outcomes, and integers keep that exact however often an outcome is revised.
CREATE TABLE tallies (
    day INTEGER NOT NULL,
    is_disk INTEGER NOT NULL,
    level INTEGER NOT NULL,
    horizon_hours INTEGER NOT NULL,
    model_id INTEGER NOT NULL,
    is_primary INTEGER NOT NULL,
    fresh INTEGER NOT NULL,
    at_midnight INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    in_sample INTEGER NOT NULL,
    basis TEXT NOT NULL,
    numbered INTEGER NOT NULL,
    zone INTEGER NOT NULL,  -- 0 unknown; 1 to 5 from east to west, split at 30 and 70 degrees
    persistence INTEGER NOT NULL,  -- what the last 24 hours said: 0, 1, or -1 for unknown
    bin INTEGER NOT NULL,  -- split at 0.5, 1, 2 and 5 percent, and at each tenth
    predicted INTEGER NOT NULL,
    first_issued_at INTEGER NOT NULL,
    last_issued_at INTEGER NOT NULL,
    forecasts INTEGER NOT NULL,
    events INTEGER NOT NULL,
    probability_sum INTEGER NOT NULL,  -- millionths
    squared_error_sum INTEGER NOT NULL,  -- millionths squared
    PRIMARY KEY (
        day, is_disk, level, horizon_hours, model_id, is_primary, fresh, at_midnight,
        subject, in_sample, basis, numbered, zone, persistence, bin, predicted
    )
) WITHOUT ROWID;

-- Older tallies, moved here many to a row: see tallies.py. The two tables add up to the whole.
CREATE TABLE packed_tallies (
    day INTEGER NOT NULL,
    is_disk INTEGER NOT NULL,
    level INTEGER NOT NULL,
    horizon_hours INTEGER NOT NULL,
    model_id INTEGER NOT NULL,
    is_primary INTEGER NOT NULL,
    fresh INTEGER NOT NULL,
    at_midnight INTEGER NOT NULL,
    packed BLOB NOT NULL
);

CREATE INDEX packed_tallies_by_target
ON packed_tallies (is_disk, level, horizon_hours, day, model_id, is_primary);

CREATE TABLE daily_counts (
    is_disk INTEGER NOT NULL,
    flare_class TEXT NOT NULL,
    horizon_hours INTEGER NOT NULL,
    model_id INTEGER NOT NULL,
    day INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    misses INTEGER NOT NULL,
    false_alarms INTEGER NOT NULL,
    correct_nulls INTEGER NOT NULL,
    in_sample INTEGER NOT NULL,
    PRIMARY KEY (is_disk, flare_class, horizon_hours, model_id, day)
) WITHOUT ROWID;

-- Each forecast's share of the sums. Inserting a row with sign 1 adds it, and -1 takes it back.
CREATE VIEW tally_terms AS
SELECT s.slot, s.issued_at, f.subject, t.horizon_hours, f.model_id, f.is_primary,
    f.basis IN ('full', 'magnetic_only') AS fresh,  -- made from a record at most 4 hours old
    f.slot % 86400 = 0 AS at_midnight,
    f.in_sample, f.basis, f.noaa_ars, f.longitude, f.past_level, t.is_disk, t.flare_class, t.level,
    t.threshold, json_extract(f.probabilities, t.json_path) AS probability, 0 AS event, 0 AS sign
FROM slots s
CROSS JOIN forecasts f ON f.slot = s.slot
CROSS JOIN targets t
    ON t.model_id = f.model_id AND t.is_disk = (f.subject = 0) AND t.basis = f.basis;

CREATE TRIGGER add_tally_term INSTEAD OF INSERT ON tally_terms BEGIN
    INSERT INTO tallies VALUES (
        NEW.slot / 86400, NEW.is_disk, NEW.level, NEW.horizon_hours, NEW.model_id, NEW.is_primary,
        NEW.fresh, NEW.at_midnight, NEW.subject, NEW.in_sample, NEW.basis, NEW.noaa_ars <> '',
        coalesce(1 + (NEW.longitude >= -70) + (NEW.longitude >= -30) + (NEW.longitude > 30)
            + (NEW.longitude > 70), 0),
        coalesce(NEW.past_level >= NEW.level, -1),
        (NEW.probability >= 5000) + (NEW.probability >= 10000) + (NEW.probability >= 20000)
            + (NEW.probability >= 50000) + NEW.probability / 100000,
        NEW.probability >= NEW.threshold, NEW.issued_at, NEW.issued_at,
        NEW.sign, NEW.sign * NEW.event, NEW.sign * NEW.probability,
        NEW.sign * (NEW.probability - 1000000 * NEW.event) * (NEW.probability - 1000000 * NEW.event)
    ) ON CONFLICT DO UPDATE SET
        first_issued_at = min(first_issued_at, excluded.first_issued_at),
        last_issued_at = max(last_issued_at, excluded.last_issued_at),
        forecasts = forecasts + excluded.forecasts,
        events = events + excluded.events,
        probability_sum = probability_sum + excluded.probability_sum,
        squared_error_sum = squared_error_sum + excluded.squared_error_sum;
    INSERT INTO daily_counts VALUES (
        NEW.is_disk, NEW.flare_class, NEW.horizon_hours, NEW.model_id, NEW.slot / 86400,
        NEW.sign * (NEW.probability >= NEW.threshold AND NEW.event),
        NEW.sign * (NEW.probability < NEW.threshold AND NEW.event),
        NEW.sign * (NEW.probability >= NEW.threshold AND NOT NEW.event),
        NEW.sign * (NEW.probability < NEW.threshold AND NOT NEW.event),
        NEW.sign * NEW.in_sample
    ) ON CONFLICT DO UPDATE SET
        hits = hits + excluded.hits,
        misses = misses + excluded.misses,
        false_alarms = false_alarms + excluded.false_alarms,
        correct_nulls = correct_nulls + excluded.correct_nulls,
        in_sample = in_sample + excluded.in_sample;
END;

CREATE TRIGGER tally_new_outcome AFTER INSERT ON outcomes BEGIN
    INSERT INTO tally_terms
    SELECT slot, issued_at, subject, horizon_hours, model_id, is_primary, fresh, at_midnight,
        in_sample, basis, noaa_ars, longitude, past_level, is_disk, flare_class, level, threshold,
        probability, NEW.level >= level, 1
    FROM tally_terms
    WHERE slot = NEW.slot AND subject = NEW.subject AND horizon_hours = NEW.horizon_hours;
END;

CREATE TRIGGER untally_old_outcome AFTER DELETE ON outcomes BEGIN
    INSERT INTO tally_terms
    SELECT slot, issued_at, subject, horizon_hours, model_id, is_primary, fresh, at_midnight,
        in_sample, basis, noaa_ars, longitude, past_level, is_disk, flare_class, level, threshold,
        probability, OLD.level >= level, -1
    FROM tally_terms
    WHERE slot = OLD.slot AND subject = OLD.subject AND horizon_hours = OLD.horizon_hours;
END;
