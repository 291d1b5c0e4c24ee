import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { startReceiver } from "../fakes/webhook.ts";
import { anotherReaderReads } from "../support/control.ts";
import { send } from "../support/http.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { runCli } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

const arrives = (receiver, orderNumber, ...types) =>
  eventually(() => assert.deepEqual(receiver.eventsOf(orderNumber), types));
const logs = (server, line) => until(() => line.test(server.program.stderr));
const measures = (server, line) =>
  eventually(async () => assert.match((await send(`${server.origin}/metrics`)).text, line));
const doctor = (t, server, { args, env }) =>
  runCli(t, ["doctor", ...args], { env: { ...env, FLOWDESK_DATABASE: `sqlite://${server.dataDir}/office.db` } });

test("events reach the webhook signed, in order, under one id, across failures and a restart", async (t) => {
  const receiver = await startReceiver(t);
  receiver.answer = (event) => (event.data.number === "PO-10001" ? 503 : 202);
  const server = await startOffice(t, { using: [receiver] });
  const orderNumber = (await server.call("place_order", desk)).order.number;
  await server.call("decide_order", { orderNumber, decision: "approve" });
  await server.call("cancel_order", { orderNumber });
  await server.call("place_order", pens);
  const refused = () => receiver.deliveries.filter(({ status }) => status === 503);
  await until(() => refused().length >= 3 && receiver.eventsOf("PO-10002").length === 2);
  assert.ok(refused()[2].at - refused()[1].at >= 1900);
  assert.doesNotMatch(server.program.output, /SecretTriggerKey/);
  await server.kill();
  receiver.answer = () => 202;
  await server.start();
  await eventually(() =>
    assert.deepEqual(receiver.eventsOf(orderNumber), ["order.placed", "order.approved", "order.cancelled"]),
  );
  assert.equal(new Set(receiver.deliveries.map(({ id }) => id)).size, 5);
});

test("Retry-After holds back every order's events", async (t) => {
  const receiver = await startReceiver(t);
  receiver.headers = { "retry-after": "3" };
  receiver.answer = () => (receiver.deliveries.length ? 202 : 429);
  const server = await startOffice(t, { using: [receiver] });
  await server.call("place_order", desk);
  await logs(server, /webhook not delivered/);
  await server.call("place_order", pens);
  await arrives(receiver, "PO-10001", "order.placed");
  await arrives(receiver, "PO-10002", "order.placed", "order.approved");
  assert.ok(receiver.deliveries[1].at - receiver.deliveries[0].at >= 2900);
});

test("a 410 stops the webhook, also across a restart, until a resend or a new URL", async (t) => {
  const [receiver, successor] = [await startReceiver(t), await startReceiver(t)];
  receiver.answer = () => 410;
  const server = await startOffice(t, { using: [receiver] });
  const stopped = () => eventually(async () => assert.match((await server.cli("webhooks", "list")).stdout, /410 Gone/));
  await server.call("place_order", desk);
  await stopped();
  await server.restart();
  await server.call("place_order", pens);
  await measures(server, /^flowdesk_webhooks_stopped 1$/m);
  assert.match((await doctor(t, server, receiver)).stdout, /FAIL +webhook: .*410.*3 events waiting/);
  await anotherReaderReads(t);
  assert.equal(receiver.deliveries.length, 1);

  await server.cli("webhooks", "resend");
  await eventually(async () =>
    assert.equal((await server.cli("webhooks", "list")).stdout.match(/410 Gone/g).length, 2),
  );
  await server.kill();
  const env = { FLOWDESK_DATABASE: `sqlite://${server.dataDir}/office.db` };
  const moved = await startServer(t, { using: [successor], env });
  await arrives(successor, "PO-10001", "order.placed");
  await arrives(successor, "PO-10002", "order.placed", "order.approved");
  await measures(moved, /^flowdesk_webhooks_stopped 0$/m);
});

test("an event that is given up shows everywhere, and is sent again in order under its id", async (t) => {
  const receiver = await startReceiver(t);
  receiver.answer = () => 500;
  const server = await startOffice(t, { using: [receiver] });
  await server.call("place_order", pens);
  // As after days of failures.
  const database = new DatabaseSync(`${server.dataDir}/office.db`, { timeout: 30_000 });
  database.exec("UPDATE outbox_events SET attempts = 1000 WHERE position = 1");
  database.close();
  await logs(server, /ERROR.*webhook given up.*PO-10001/);
  await measures(server, /^flowdesk_webhook_events\{state="given_up"\} 1$/m);
  const [{ id }] = receiver.deliveries;
  assert.match(
    (await server.cli("webhooks", "list")).stdout,
    new RegExp(`^${id}\tPO-10001\torder.placed\tgiven up at .*HTTP 500.*\n.*order.approved\twaiting`),
  );
  assert.match((await doctor(t, server, receiver)).stdout, /FAIL +webhook: 1 event given up.*webhooks resend/);
  assert.match((await server.cli("webhooks", "discard", "msg_other")).stderr, /no event "msg_other"/);

  receiver.answer = () => 202;
  assert.match((await server.cli("webhooks", "resend")).stdout, /2 events queued, of which 1 had been given up/);
  await arrives(receiver, "PO-10001", "order.placed", "order.approved");
  assert.equal(receiver.deliveries.find(({ status }) => status === 202).id, id);
  assert.match((await doctor(t, server, receiver)).stdout, /ok +webhook/);
});

test("a short secret is warned of, and never shown", async (t) => {
  const receiver = await startReceiver(t);
  const key = btoa("guessable");
  const short = { args: receiver.args, env: { FLOWDESK_WEBHOOK_SECRET: `whsec_${key}` } };
  const server = await startServer(t, { using: [short] });
  await logs(server, /WARN.*FLOWDESK_WEBHOOK_SECRET is too short: its key has 9 bytes/);
  assert.ok(!server.program.output.includes(key));
  assert.match((await doctor(t, server, short)).stdout, /^warn .*too short/m);
  assert.doesNotMatch((await doctor(t, server, receiver)).stdout, /too short/);
});
