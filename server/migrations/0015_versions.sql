-- Each version of a flow that was seen, without its secrets.
CREATE TABLE history_versions (
    flow BIGINT NOT NULL REFERENCES history_flows ON DELETE CASCADE,
    id TEXT NOT NULL,
    outline_json TEXT NOT NULL,
    PRIMARY KEY (flow, id)
);

-- The periods in which a version is known to have been the flow's. One that was restored has several.
CREATE TABLE history_version_periods (
    flow BIGINT NOT NULL REFERENCES history_flows ON DELETE CASCADE,
    id TEXT NOT NULL,
    since BIGINT NOT NULL,
    until BIGINT NOT NULL,
    -- 1 if since is when it was saved, and 0 if it is only when it was first seen.
    is_saved BIGINT NOT NULL,
    PRIMARY KEY (flow, id, since)
);
