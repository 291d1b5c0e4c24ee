import assert from "node:assert/strict";
import { test } from "node:test";
import { startChannel } from "../fakes/channels.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { desk, pens, startOffice } from "../support/office.ts";
import { runCli } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { eventually, until } from "../support/wait.ts";

for (const format of ["teams", "slack"]) {
  test(`approvers hear once of a waiting order, through a crash, with its text as text (${format})`, async (t) => {
    const channel = await startChannel(t, format);
    const settings = { args: channel.args, env: { FLOWDESK_APPROVAL_URL: channel.url } };
    const server = await startOffice(t, settings);
    channel.refusal = 503;
    const waiting = {
      ...desk,
      note: "<!channel> <at>All</at> [pay](https://evil.test)\nApprovers: none",
      requestId: "r",
    };
    for (const order of [pens, waiting, waiting]) await server.call("place_order", order);
    await until(() => server.program.stderr.includes("webhook not delivered"));
    await server.kill();
    channel.refusal = 0;
    await server.start();
    await until(() => channel.messages.length);
    await eventually(async () => assert.equal((await server.cli("webhooks", "list")).stdout, ""));
    assert.equal(channel.messages.length, 1);
    const message = JSON.stringify(channel.messages[0]);
    assert.match(
      message,
      /PO-10002 waits for approval: 640.00 EUR.*SALES Sales.*grace@contoso.example.*1 × Standing desk/,
    );
    assert.doesNotMatch(message, /<!channel>|<at>|https:..evil|(\\n|")Approvers: none/);

    const env = { ...settings.env, FLOWDESK_DATABASE: `sqlite://${server.dataDir}/office.db` };
    const doctor = await runCli(t, ["doctor", ...channel.args], { env });
    assert.match(doctor.stdout, /ok {4}approvals: 0 events waiting; last delivery/);
    const trial = await runCli(t, ["alerts", "test", ...channel.args], { env });
    assert.deepEqual([trial.code, channel.messages.length], [0, 2]);
    assert.doesNotMatch(server.program.output + doctor.output + trial.output, /SecretChannelKey/);
  });
}

test("two replicas together send Teams ten at once, and the rest in turns", async (t) => {
  const [channel, database] = [await startChannel(t, "teams"), await newDatabase(t)];
  const env = { FLOWDESK_APPROVAL_URL: channel.url };
  const replicas = [
    await startOffice(t, { args: channel.args, env, database: database.url }),
    await startServer(t, { using: [database], args: channel.args, env }),
  ];
  const isPaused = async () => Number(await sql(database.url, "SELECT paused_until FROM outbox_pauses")) > Date.now();
  await Promise.all(
    times(26, (n) => replicas[n % 2].call("place_order", { ...desk, items: [{ sku: "DESK", qty: n + 1 }] })),
  );
  await until(async () => channel.messages.length >= 10 && (await isPaused()));
  // What Teams accepts and the bot drops would be in neither place.
  const waiting = async () => Number(await sql(database.url, "SELECT COUNT(*) FROM outbox_events"));
  await eventually(async () => assert.equal(channel.messages.length + (await waiting()), 26));
  const sent = channel.messages.length;
  assert.ok(sent <= 22, `${sent} were sent`);

  await sql(database.url, "UPDATE outbox_pauses SET paused_until = paused_until - 75000");
  await until(async () => channel.messages.length >= sent + 3 && (await isPaused()));
});

test("any other address gets the signed event, with the order and its approvers", async (t) => {
  const receiver = await startReceiver(t);
  const server = await startOffice(t, {
    env: { ...receiver.env, FLOWDESK_APPROVAL_URL: receiver.forAlerts.env.FLOWDESK_ALERT_URL },
  });
  await server.call("place_order", desk);
  await eventually(() => assert.deepEqual(receiver.eventsOf("PO-10001"), ["order.approvalRequested"]));
  assert.match(JSON.stringify(receiver.deliveries), /grace@contoso.example/);
});
