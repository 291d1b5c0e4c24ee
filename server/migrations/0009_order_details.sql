ALTER TABLE orders ADD COLUMN note TEXT;
ALTER TABLE orders ADD COLUMN deliver_to TEXT;
ALTER TABLE orders ADD COLUMN search TEXT NOT NULL DEFAULT '';

-- SQL cannot take accents off. An empty search text is written anew when the database is opened.
UPDATE articles SET search = '' WHERE LENGTH(search) <> OCTET_LENGTH(search);
UPDATE cost_centers SET search = '' WHERE LENGTH(search) <> OCTET_LENGTH(search);
CREATE INDEX articles_without_search ON articles (position) WHERE search = '';
CREATE INDEX cost_centers_without_search ON cost_centers (position) WHERE search = '';
CREATE INDEX orders_without_search ON orders (id) WHERE search = '';
