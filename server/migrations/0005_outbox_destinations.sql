-- Events go to a named destination, in order for each subject. One that is given up stays, and so do those behind it.
CREATE TABLE outbox_events (
    destination TEXT NOT NULL,
    subject TEXT NOT NULL,
    position BIGINT NOT NULL,
    id TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    last_failure TEXT,
    given_up_at BIGINT,
    PRIMARY KEY (destination, subject, position)
);
CREATE INDEX outbox_events_by_due ON outbox_events (destination, due_at);

INSERT INTO outbox_events (destination, subject, position, id, body, attempts, due_at)
SELECT 'orders', 'PO-' || CAST(order_id AS TEXT), position, id, body, attempts, due_at FROM outbox;
DROP TABLE outbox;

-- A receiver has asked for a pause; after 410, for one without end. It holds only for the URL that answered so.
CREATE TABLE outbox_pauses (
    destination TEXT PRIMARY KEY,
    url_hash TEXT NOT NULL,
    paused_until BIGINT NOT NULL
);
