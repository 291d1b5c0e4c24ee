-- The period is 'month', 'quarter' or 'year'. Both are NULL for a cost centre without a budget.
ALTER TABLE cost_centers ADD COLUMN budget_cents BIGINT;
ALTER TABLE cost_centers ADD COLUMN budget_period TEXT;

-- The id that an import has given the order's cost centre since. The order keeps the one that it was placed with.
ALTER TABLE orders ADD COLUMN moved_to TEXT;
DROP INDEX orders_by_cost_center;
CREATE INDEX orders_by_cost_center ON orders ((COALESCE(moved_to, cost_center)), placed_at);
