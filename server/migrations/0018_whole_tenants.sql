-- How far one query for all flows of an environment has got, for each viewer. Desktop flows have a query of their own.
CREATE TABLE history_sweeps (
    viewer TEXT NOT NULL,
    source TEXT NOT NULL,
    environment_key TEXT NOT NULL,
    is_desktop BIGINT NOT NULL,
    state_json TEXT NOT NULL,
    PRIMARY KEY (viewer, source, environment_key, is_desktop)
);

-- From this time on, a failure is likely enough for the visit to go before others.
ALTER TABLE history_visits ADD COLUMN urgent_at BIGINT;
CREATE INDEX history_visits_by_urgency ON history_visits (viewer, kind, urgent_at) WHERE urgent_at IS NOT NULL;

-- The readers that cannot keep their pace, as they last said.
CREATE TABLE history_lags (
    viewer TEXT NOT NULL,
    source TEXT NOT NULL,
    lag_ms BIGINT NOT NULL,
    rate BIGINT NOT NULL,
    needed_rate BIGINT NOT NULL,
    since BIGINT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (viewer, source)
);

-- The number of the same flow in the other source: the classic API, or Dataverse.
ALTER TABLE history_flows ADD COLUMN twin BIGINT;
