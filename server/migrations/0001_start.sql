-- One schema for SQLite and PostgreSQL: only TEXT and BIGINT; times are Unix milliseconds.

CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
INSERT INTO counters VALUES ('order', 10000);

-- Where each list came from: 'none' yet, 'sample' or 'import'.
CREATE TABLE lists (name TEXT PRIMARY KEY, origin TEXT NOT NULL);
INSERT INTO lists VALUES ('articles', 'none'), ('cost_centers', 'none');

CREATE TABLE articles (
    position BIGINT PRIMARY KEY,
    sku TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    price_cents BIGINT NOT NULL,
    search TEXT NOT NULL
);

CREATE TABLE cost_centers (
    position BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    auto_approve_below BIGINT,
    search TEXT NOT NULL
);

CREATE TABLE approvers (
    cost_center TEXT NOT NULL,
    approver TEXT NOT NULL,
    PRIMARY KEY (cost_center, approver)
);
CREATE INDEX approvers_by_name ON approvers (approver);

CREATE TABLE orders (
    id BIGINT PRIMARY KEY,
    owner TEXT NOT NULL,
    placed_by TEXT NOT NULL,
    placed_at BIGINT NOT NULL,
    request_id TEXT,
    contents_hash TEXT NOT NULL,
    status TEXT NOT NULL,
    cost_center TEXT NOT NULL,
    cost_center_name TEXT NOT NULL,
    currency TEXT NOT NULL,
    total_cents BIGINT NOT NULL,
    lines_json TEXT NOT NULL,
    trail_json TEXT NOT NULL,
    decided_by TEXT,
    UNIQUE (owner, request_id)
);
CREATE INDEX orders_by_owner ON orders (owner, id);
CREATE INDEX orders_by_contents ON orders (owner, contents_hash, placed_at);
CREATE INDEX orders_by_status ON orders (status, id);
CREATE INDEX orders_by_cost_center ON orders (cost_center, status, id);

CREATE TABLE outbox (
    order_id BIGINT NOT NULL,
    position BIGINT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (order_id, position)
);
CREATE INDEX outbox_by_due ON outbox (due_at);

-- The ledger. A row is committed before its request goes out; the key is the guard.
CREATE TABLE resubmissions (
    source TEXT NOT NULL,
    environment TEXT NOT NULL,
    flow_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    attempt BIGINT NOT NULL,
    state TEXT NOT NULL,
    claimed_until BIGINT NOT NULL,
    new_run_id TEXT,
    detail TEXT,
    plan_id TEXT,
    by_id TEXT NOT NULL,
    by_name TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (source, environment, flow_id, run_id, attempt)
);
CREATE INDEX resubmissions_by_plan ON resubmissions (plan_id, run_id);

CREATE TABLE listed_runs (
    owner TEXT NOT NULL,
    run_id TEXT NOT NULL,
    environment TEXT NOT NULL,
    flow_id TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (owner, run_id)
);
CREATE INDEX listed_runs_by_age ON listed_runs (at);

CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    owner_name TEXT NOT NULL,
    source TEXT NOT NULL,
    environment TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    summary_json TEXT NOT NULL,
    next_send_at BIGINT NOT NULL DEFAULT 0,
    waiting TEXT,
    leased_to TEXT,
    leased_until BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX plans_by_state ON plans (state, owner);

-- The runs of one flow with one cause. The first that is sent is the group's trial.
CREATE TABLE plan_groups (
    plan_id TEXT NOT NULL REFERENCES plans ON DELETE CASCADE,
    id TEXT NOT NULL,
    flow_name TEXT NOT NULL,
    cause TEXT NOT NULL,
    state TEXT NOT NULL,
    trial_position BIGINT,
    PRIMARY KEY (plan_id, id)
);

CREATE TABLE plan_items (
    plan_id TEXT NOT NULL REFERENCES plans ON DELETE CASCADE,
    position BIGINT NOT NULL,
    flow_id TEXT NOT NULL,
    flow_name TEXT NOT NULL,
    run_id TEXT NOT NULL,
    started TEXT NOT NULL,
    group_id TEXT,
    state TEXT NOT NULL,
    new_run_id TEXT,
    result TEXT,
    detail TEXT,
    at BIGINT,
    PRIMARY KEY (plan_id, position)
);
CREATE INDEX plan_items_by_state ON plan_items (plan_id, state, position);

CREATE TABLE plan_events (
    plan_id TEXT NOT NULL REFERENCES plans ON DELETE CASCADE,
    what TEXT NOT NULL,
    by_name TEXT,
    at BIGINT NOT NULL
);
CREATE INDEX plan_events_by_plan ON plan_events (plan_id, at);

-- What users did to the demo's made-up flows, so that it outlives a restart as a tenant would.
CREATE TABLE demo_changes (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    value TEXT NOT NULL,
    at BIGINT NOT NULL,
    PRIMARY KEY (kind, subject)
);
