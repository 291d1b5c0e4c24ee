-- One row for each restore of a backup. What was done between the backup and then is not in this database.
CREATE TABLE restores (at BIGINT NOT NULL);
