import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { startBalancer } from "../fakes/balancer.ts";
import { failedInvoice, outage, startCloud } from "../fakes/cloud/index.ts";
import { newDatabase, sql } from "../fakes/postgres.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { send } from "../support/http.ts";
import { assertNothingRanTwice, planReaches, startPlan } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { named } from "../support/tenant.ts";
import { User } from "../support/user.ts";
import { eventually, until } from "../support/wait.ts";

const paper = (requestId) => ({ items: [{ sku: "PAP-A4", qty: 1 }], costCenter: "1000", requestId });

/** Two replicas that start together on an empty database. */
async function startReplicas(t, ...using) {
  const database = await newDatabase(t);
  const args = ["--stateless", "--resubmit-rate", "1200"];
  const replicas = await Promise.all(times(2, () => startServer(t, { using: [database, ...using], args })));
  return { database, replicas, balanced: await new User().connect(t, await startBalancer(t, replicas)) };
}

test("200 concurrent calls with 20 request ids make 20 orders", async (t) => {
  const { balanced } = await startReplicas(t);
  const answers = await Promise.all(
    times(200, (index) => balanced.call("place_order", paper(`r${Math.floor(index / 10)}`))),
  );
  assert.equal(new Set(answers.map(({ order }) => order.number)).size, 20);
  assert.equal((await balanced.all("list_orders", "orders")).length, 20);
});

test("simultaneous resubmits through both replicas send one request", async (t) => {
  const cloud = await startCloud(t, { delayMs: 20 });
  const { failed } = failedInvoice(cloud);
  const { balanced } = await startReplicas(t, cloud);
  await Promise.all(times(20, () => balanced.call("resubmit_flow_run", named(failed))));
  assert.equal(cloud.requestsTo("resubmit").length, 1);
});

for (const victim of [0, 1]) {
  test(`killing replica ${victim} under load loses no order or webhook, and doubles no resubmit`, async (t) => {
    const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
    outage(cloud, { flows: 10, failuresEach: 4 });
    const { replicas, balanced } = await startReplicas(t, cloud, receiver);
    const survivor = replicas[1 - victim];
    const plan = await startPlan(replicas[0]);
    const placing = Promise.all(
      times(8, async (lane) => {
        const numbers = [];
        for (let index = 0; index < 12; index++)
          numbers.push((await eventually(() => balanced.call("place_order", paper(`${lane}-${index}`)))).order.number);
        return numbers;
      }),
    );
    cloud.fault({
      on: "resubmit",
      times: 1,
      afterEffect: true,
      reply: "hang",
      when: () => cloud.resubmits.length === 3,
    });
    await until(() => cloud.resubmits.length > 3 && receiver.deliveries.length > 0);
    await replicas[victim].kill();

    const acknowledged = (await placing).flat().sort();
    assert.deepEqual(
      (await survivor.all("list_orders", "orders", { limit: 100 })).map(({ number }) => number).sort(),
      acknowledged,
    );
    await eventually(() =>
      acknowledged.forEach((number) => assert.deepEqual(receiver.eventsOf(number), ["order.placed", "order.approved"])),
    );
    await planReaches(survivor, plan, { pending: 0 });
    assertNothingRanTwice(cloud);
    assert.ok(cloud.resubmits.length >= 36);
  });
}

test("readiness follows the database", async (t) => {
  const { database, replicas } = await startReplicas(t);
  const status = async () => (await send(`${replicas[0].origin}/healthz`)).status;
  await database.alter("ALLOW_CONNECTIONS false");
  assert.equal(await status(), 503);
  assert.match(await replicas[0].refusal("place_order", paper("r")), /database is not available/);
  await database.alter("ALLOW_CONNECTIONS true");
  await until(async () => (await status()) === 200);
  await replicas[0].call("place_order", paper("r"));
});

test("a database from a newer version is refused untouched, on both engines", async (t) => {
  const newer =
    "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) SELECT 9999, 'newer', success, checksum, 0 FROM _sqlx_migrations LIMIT 1";
  const { url } = await newDatabase(t);
  const file = `${(await startServer(t)).dataDir}/demo.db`;
  await runCli(t, ["catalog", "list", "--database", url]);
  await sql(url, newer);
  new DatabaseSync(file, { timeout: 5000 }).exec(newer);
  for (const database of [url, `sqlite://${file}`]) {
    assert.match(
      (await runCli(t, ["--listen", "127.0.0.1:0", "--database", database])).stderr,
      /newer version.*left untouched/,
    );
  }
  assert.equal(await sql(url, "SELECT max(version) FROM _sqlx_migrations"), "9999");
});
