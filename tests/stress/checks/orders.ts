import assert from "node:assert/strict";
import type { Stage } from "../stage.ts";
import type { Purchase } from "../work/buyers.ts";
import { assertSameItems, settled } from "./compare.ts";

export async function checkOrders({ caller }: Stage, purchases: Purchase[]): Promise<void> {
  const statusOf = ({ steps }: Purchase) => (steps.length === 1 ? "pendingapproval" : steps.at(-1));
  const orders = await caller.user.all("list_orders", "orders", { limit: 100 });
  assertSameItems(
    orders.map(({ number, note, status }) => `${number} ${note} ${status.toLowerCase()}`),
    purchases.map((purchase) => `${purchase.number} ${purchase.requestId} ${statusOf(purchase)}`),
  );
  // A transaction that failed gives its number back.
  assertSameItems(
    orders.map(({ number }) => number),
    purchases.map((_, index) => `PO-${10_001 + index}`),
  );
}

/** An event that came under two ids shows here as two. */
export async function checkOrderEvents({ receiver, query, tally }: Stage, purchases: Purchase[]): Promise<void> {
  await settled(async () => assert.deepEqual(await query("SELECT subject, last_failure FROM outbox_events"), []));
  const events = receiver.taken().filter(({ type }) => type.startsWith("order."));
  const requests = events.filter(({ type }) => type === "order.approvalRequested");
  const changes = events.filter(({ type }) => type !== "order.approvalRequested");
  tally.add("order events", changes.length);
  tally.add("approval requests", requests.length);
  assertSameItems(
    [...Map.groupBy(changes, ({ data }) => data.number)].map(
      ([number, all]) => `${number} ${all.map(({ type }) => type)}`,
    ),
    purchases.map(({ number, steps }) => `${number} ${steps.map((step) => `order.${step}`)}`),
  );
  assertSameItems(
    requests.map(({ data }) => data.number),
    purchases.filter(({ neededApproval }) => neededApproval).map(({ number }) => number),
  );
}
