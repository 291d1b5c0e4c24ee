// Silence is noticed for every kind of schedule, and is never a false alarm.
import assert from "node:assert/strict";
import { test } from "node:test";
import { scheduled } from "../fakes/cloud/index.ts";
import { onDemand } from "../support/history.ts";
import { startTenant } from "../support/tenant.ts";

const every = (interval) => ({ frequency: "Minute", interval });
const silent = async (server) => (await server.loaded("flow_health")).findings.map(({ flow }) => flow).sort();

test("each kind of schedule is silent once a run is missing, and not before", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const add = (name, definition, run) => cloud.addFlow({ name, definition }).addRun(run);
  const evaluated = scheduled(every("@parameters('minutes')"), { evaluatedRecurrence: every(20) });
  const single = scheduled(every(15), { runtimeConfiguration: { concurrency: { runs: 1 } } });
  add("Evaluated", evaluated, { minutesAgo: 300 });
  add("Sliding", scheduled(every(15), { type: "SlidingWindow" }), { minutesAgo: 300 });
  add("Hourly", scheduled({ frequency: "Day", interval: 1, schedule: { minutes: [5] } }), { minutesAgo: 300 });
  add("Blocked", single, { minutesAgo: 45, status: "Running" });
  add("Just freed", single, { minutesAgo: 300, endedMinutesAgo: 5 });
  add("Long free", single, { minutesAgo: 300, endedMinutesAgo: 200 });
  const two = scheduled(every(15), { runtimeConfiguration: { concurrency: { runs: "2" } } });
  const pair = cloud.addFlow({ name: "Two at once", definition: two });
  pair.addRun({ minutesAgo: 300, endedMinutesAgo: 5 });
  pair.addRun({ minutesAgo: 285, endedMinutesAgo: 280 });
  pair.addRun({ minutesAgo: 270, status: "Running" });
  assert.deepEqual(await silent(server), ["Evaluated", "Hourly", "Long free", "Sliding"]);
});

test("a schedule whose start is in UTC has the zone that its runs bear out", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const ran = Date.now() - 8 * 3_600_000;
  for (const [name, offset, timeZone] of [
    ["Zoned", 330, "India Standard Time"],
    ["Plain", 0, undefined],
  ] as const) {
    const local = new Date(ran + offset * 60_000);
    const schedule = { hours: [String(local.getUTCHours())], minutes: [local.getUTCMinutes()] };
    const start = { timeZone: "India Standard Time", startTime: "2024-10-15T21:15:00Z" };
    const definition = scheduled({ frequency: "Day", interval: 1, ...start, schedule });
    cloud.addFlow({ name, definition }).addRun({ minutesAgo: (Date.now() - ran) / 60_000 });
    const { flow } = await server.loaded("get_flow", { flow: cloud.flows.at(-1).id });
    assert.deepEqual(
      [flow.schedule.timeZone, Math.round((Date.parse(flow.nextRun) - ran) / 3_600_000)],
      [timeZone, 24],
    );
  }
  assert.deepEqual(await silent(server), []);
});

test("a service whose clock is behind makes no flow silent", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  cloud.options.clockLagMs = 10 * 60_000;
  cloud.addFlow({ name: "On time", definition: scheduled(every(1)) }).addRun({ minutesAgo: 10.5 });
  cloud.addFlow({ name: "Missed", definition: scheduled(every(1)) }).addRun({ minutesAgo: 30 });
  assert.deepEqual(await silent(server), ["Missed"]);
});

test("expectEvery counts only working days, which need a zone", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const dayIn = (days) => new Date(Date.now() + days * 86_400_000).toUTCString().slice(0, 3);
  for (const name of ["At work", "Closed"]) cloud.addFlow({ name }).addRun({ minutesAgo: 2 * 24 * 60 });
  assert.match(await server.refusal("configure_flow", { flow: "Closed", expectEvery: "4h Mon-Fri" }), /time zone/);
  await server.call("configure_flow", { flow: "Closed", expectEvery: `4h ${dayIn(2)}-${dayIn(4)} 08:00-17:00 UTC` });
  await server.call("configure_flow", { flow: "At work", expectEvery: `4h ${dayIn(-1)} 08:00-17:00 UTC` });
  assert.deepEqual(await silent(server), ["At work"]);
});
