import assert from "node:assert/strict";
import { test } from "node:test";
import { startReceiver } from "../fakes/webhook.ts";
import { inDatabase } from "../support/history.ts";
import { desk, startOffice } from "../support/office.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

test("a server without the webhook's address queues events while another has it, and only then", async (t) => {
  const [receiver, plain] = [await startReceiver(t), await startOffice(t)];
  const ask = (statement) => inDatabase(plain, statement, "office.db");
  const place = (requestId) => plain.call("place_order", { ...desk, requestId });
  await place("before");
  assert.equal(ask("SELECT COUNT(*) FROM outbox_events"), 0);

  const env = { FLOWDESK_DATABASE: `sqlite://${plain.dataDir}/office.db` };
  const sender = await startServer(t, { using: [receiver], env });
  await until(() => ask("SELECT value FROM counters WHERE name = 'served orders'"));
  await place("meanwhile");
  await eventually(() => assert.deepEqual(receiver.eventsOf("PO-10002"), ["order.placed"]));

  await sender.program.stop();
  ask("UPDATE counters SET value = value - 8 * 86400000 WHERE name = 'served orders'");
  await place("after");
  assert.equal(ask("SELECT COUNT(*) FROM outbox_events WHERE subject = 'PO-10003'"), 0);
});
