-- Times are milliseconds since 1970 unless a name ends in _ns.

INSERT INTO counters VALUES ('history_flow', 0), ('history_run', 0);

CREATE TABLE history_flows (
    number BIGINT PRIMARY KEY,
    source TEXT NOT NULL,
    -- Both in lower case, as in the ledger.
    environment_key TEXT NOT NULL,
    flow_key TEXT NOT NULL,
    -- The flow as it was last listed: id, name, state and suspension.
    flow_json TEXT NOT NULL,
    -- The periods whose runs have been read.
    marks_json TEXT NOT NULL DEFAULT '{}',
    -- How many rows of history_runs it has, and how many of those have had their fields read.
    runs BIGINT NOT NULL DEFAULT 0,
    searched BIGINT NOT NULL DEFAULT 0,
    subject_field TEXT,
    is_id_only BIGINT NOT NULL DEFAULT 0,
    -- The trigger's latest check.
    trigger_json TEXT,
    -- How much trigger content was fetched on one day.
    content_day BIGINT NOT NULL DEFAULT 0,
    content_bytes BIGINT NOT NULL DEFAULT 0,
    UNIQUE (source, environment_key, flow_key)
);

-- What the service has shown to one viewer, which is an account or a hash that stands for it.
CREATE TABLE history_rights (
    viewer TEXT NOT NULL,
    flow BIGINT NOT NULL,
    -- 'listed', 'missing' from the latest list, or 'deleted'.
    standing TEXT NOT NULL,
    listed_at BIGINT NOT NULL,
    -- When this viewer last read the flow's runs. NULL if they never have, or have been denied since.
    read_at BIGINT,
    -- Why the latest read failed, and when.
    problem_json TEXT,
    PRIMARY KEY (viewer, flow)
);
CREATE INDEX history_rights_by_flow ON history_rights (flow);

-- When a viewer's flows in an environment were last listed in full.
CREATE TABLE history_listings (
    viewer TEXT NOT NULL,
    source TEXT NOT NULL,
    environment_key TEXT NOT NULL,
    listed_at BIGINT NOT NULL,
    PRIMARY KEY (viewer, source, environment_key)
);

-- The background reader's queue. A replica leases a visit by moving due_at a little ahead, again and again.
CREATE TABLE history_visits (
    viewer TEXT NOT NULL,
    -- 'recent' or 'backlog'.
    kind TEXT NOT NULL,
    flow BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (viewer, kind, flow)
);
CREATE INDEX history_visits_by_time ON history_visits (viewer, kind, due_at);

CREATE TABLE history_runs (
    -- The start in milliseconds times 2^21, plus a serial number. So numbers are in the order of time.
    number BIGINT PRIMARY KEY,
    flow BIGINT NOT NULL,
    run_id TEXT NOT NULL,
    status TEXT NOT NULL,
    -- 0 running, 1 succeeded, 2 failed, 3 cancelled, 4 other.
    phase BIGINT NOT NULL,
    started_ns BIGINT NOT NULL,
    ended_ns BIGINT,
    -- The end of a run that failed.
    failed_at BIGINT,
    error_json TEXT,
    resubmit_of TEXT,
    -- Of a failure, whose children it leads to. NULL where the maker has put something of their own into it.
    tracking_id TEXT,
    -- 0 not read yet, 1 read, 2 not to be had: secured, too large or gone.
    fields_state BIGINT NOT NULL,
    -- How often reading them has failed.
    fields_failures BIGINT NOT NULL DEFAULT 0,
    -- When to ask the service about it again: whether it has ended or, once a failure is old, is still there.
    recheck_at BIGINT,
    is_forgotten BIGINT NOT NULL DEFAULT 0,
    -- Of a failure. The id is NULL until it has been looked into, and empty if no cause was found.
    cause_id TEXT,
    -- Where the cause lies in a child: that flow's key, and the id of what the run's own steps say.
    child_flow TEXT,
    own_cause_id TEXT,
    cause_json TEXT,
    diagnose_at BIGINT,
    diagnoses BIGINT NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX history_runs_by_id ON history_runs (run_id, flow);
CREATE INDEX history_runs_by_flow ON history_runs (flow, phase, number, fields_state);
CREATE INDEX history_failures ON history_runs (flow, failed_at, number, cause_id, child_flow, own_cause_id, is_forgotten)
    WHERE failed_at IS NOT NULL;
CREATE INDEX history_repeats_by_parent ON history_runs (resubmit_of) WHERE resubmit_of IS NOT NULL;
CREATE INDEX history_repeats_by_flow ON history_runs (flow, number) WHERE resubmit_of IS NOT NULL;
CREATE INDEX history_runs_without_fields ON history_runs (flow, fields_failures, number DESC) WHERE fields_state = 0;
CREATE INDEX history_runs_to_recheck ON history_runs (flow, recheck_at) WHERE recheck_at IS NOT NULL;
CREATE INDEX history_runs_to_diagnose ON history_runs (flow, diagnose_at) WHERE diagnose_at IS NOT NULL;

CREATE TABLE history_fields (
    run BIGINT PRIMARY KEY,
    -- [[name, value], …]
    fields_json TEXT NOT NULL,
    -- The distinct words of the values and the automatic subject, in lower case and without accents, each with a space
    -- before and after it.
    words TEXT NOT NULL
);

-- A row for each word of a run. A term is the word's first 12 characters as a number in base 37 (0 for none, 1 to 10
-- for the digits, 11 to 36 for a to z): small, and in the same order under every collation.
CREATE TABLE history_terms (term BIGINT NOT NULL, run BIGINT NOT NULL, PRIMARY KEY (term, run));
