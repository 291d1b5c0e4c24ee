// Where the reader spends a rate that is too short, and what it says then.
import assert from "node:assert/strict";
import { test } from "node:test";
import { days, startCloud } from "../fakes/cloud/index.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { times } from "../support/data.ts";
import { eager, inDatabase } from "../support/history.ts";
import { send } from "../support/http.ts";
import { startServer } from "../support/server.ts";
import { operator } from "../support/teams.ts";
import { eventually, until } from "../support/wait.ts";

test("a short rate goes to the active flows, and the reader says that it is behind and which rate would do", async (t) => {
  const [cloud, receiver] = [await startCloud(t), await startReceiver(t)];
  const flows = times(120, (index) => cloud.addFlow({ name: `Sync ${index}` }));
  flows.forEach((flow, index) => flow.addRun({ minutesAgo: index < 20 ? 5 : days(2) }));
  const filling = await startServer(t, { using: [cloud], args: eager });
  await until(() =>
    inDatabase(filling, "SELECT COUNT(*) = 120 FROM history_flows WHERE setup_json <> '' AND searched > 0"),
  );
  await filling.kill();

  const { dataDir } = filling;
  const args = ["--watch-interval", "1", "--read-rate", "600"];
  const server = await startServer(t, { using: [cloud, receiver.forAlerts], args, dataDir });
  const { data } = await until(() => receiver.taken().find((event) => event.data.kind === "behind"));
  const needed = Number(/with --read-rate 600, and --read-rate (\d+) would do/.exec(data.message)[1]);
  assert.ok(needed > 2000 && needed < 4000, data.message);
  cloud.requests.length = 0;
  await until(() => cloud.requests.length >= 100);
  const active = new Set(flows.slice(0, 20).map(({ id }) => id));
  const ofActive = cloud.requestsTo("runs").filter(({ params }) => active.has(params.flow)).length;
  assert.ok(ofActive >= cloud.requests.length * 0.6 && ofActive < cloud.requestsTo("runs").length, `${ofActive}`);
  assert.match(
    (await send(`${server.origin}/metrics`)).text,
    /flowdesk_reader_lag_seconds\{source="power-automate"\} [1-9]/,
  );
  assert.match(
    (await operator(t, server, cloud)("doctor")).stdout,
    new RegExp(`FAIL +pace: .*--read-rate \\d+ would do`),
  );
  const kinds = async (user) => (await user.call("flow_health")).findings.map(({ kind }) => kind);
  assert.deepEqual(await kinds(server), ["behind"]);

  await server.kill();
  const enough = await startServer(t, {
    using: [cloud],
    args: ["--watch-interval", "1", "--read-rate", `${needed}`],
    dataDir,
  });
  await eventually(async () => assert.deepEqual(await kinds(enough), []));
});
