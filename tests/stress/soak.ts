// What both soaks do: all kinds of work under faults, a calm, and the checks.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { startBalancer, type Loss } from "../fakes/balancer.ts";
import { startCloud } from "../fakes/cloud/index.ts";
import { startReceiver } from "../fakes/webhook.ts";
import { writeFile } from "../support/files.ts";
import { catalog, costCenters } from "../support/office.ts";
import { runCli } from "../support/process.ts";
import { repository } from "../support/scope.ts";
import { User } from "../support/user.ts";
import { until } from "../support/wait.ts";
import { Caller } from "./caller.ts";
import { checkAlerts, checkRepeatedDeliveries } from "./checks/alerts.ts";
import { checkErrors } from "./checks/errors.ts";
import { checkHistory } from "./checks/history.ts";
import { checkStarts, checkStops } from "./checks/mending.ts";
import { checkOrderEvents, checkOrders } from "./checks/orders.ts";
import { checkPlans, checkUnstartedPlans } from "./checks/plans.ts";
import { checkLogs, checkMemory } from "./checks/processes.ts";
import {
  checkLedger,
  checkNoFailureForgotten,
  checkNothingRanTwice,
  checkSingleAnswers,
} from "./checks/resubmissions.ts";
import { Dice } from "./dice.ts";
import { CloudFaults } from "./faults/cloud.ts";
import { lossesOfCalls, refuseSomeEvents } from "./faults/lines.ts";
import { Fleet } from "./fleet.ts";
import { Period } from "./period.ts";
import type { Query, Stage } from "./stage.ts";
import { Tally } from "./tally.ts";
import { buy } from "./work/buyers.ts";
import { Menders } from "./work/menders.ts";
import { lookOn } from "./work/onlookers.ts";
import { Planners } from "./work/planners.ts";
import { Resubmitters } from "./work/resubmitters.ts";
import { Tenant } from "./work/tenant.ts";

const seed = Number(process.env.SEED || randomInt(1, 1_000_000));
const minutes = Number(process.env.MINUTES || 3);

const flags = {
  "--watch-interval": "2",
  "--read-rate": "6000",
  "--resubmit-rate": "600",
  "--trial-timeout": "10",
};

const inEverySoak = [
  "outages",
  "alerts, failures",
  "reading calls",
  "orders acknowledged only on a retry",
  "orders approved by an approver",
  "orders rejected by an approver",
  "orders cancelled",
  "approval requests",
  "resubmissions by plans",
  "releases of held runs",
  "resubmissions of a failed resubmission",
  "single resubmissions, started",
  "single resubmissions, duplicate",
  "corrections, started",
  "starts, duplicate",
  "emergency stops",
  "resubmissions throttled",
  "resubmissions dropped before their effect",
  "resubmissions dropped after their effect",
  "reads dropped",
  "storms of 429s",
  "answers to clients dropped",
  "calls cut off",
  "events refused by the receiver",
  "refusals, databaseUnavailable",
];

export interface Soak {
  /** For the logs' folder. */
  name: string;
  replicas: number;
  database: string;
  query: Query;
  /** The command through which a program sees the database. */
  through?: string[];
  /** This soak's own faults. Each leaves everything up when it ends. */
  faults: (stage: Stage, fleet: Fleet) => Promise<unknown>[];
  /** What those must have added to the tally. */
  mustHappen: string[];
}

export async function soak(t: TestContext, options: Soak): Promise<void> {
  assert.ok(Number.isInteger(seed) && seed > 0 && minutes > 0, "SEED is a whole number, and both are above 0");
  // At once, since a run that hangs reports nothing else.
  console.log(`${options.name}: SEED=${seed} MINUTES=${minutes}`);
  const { stage, fleet, tenant, menders } = await setUp(t, options);

  const cloudFaults = new CloudFaults(stage);
  const planners = new Planners(stage, tenant);
  const resubmitters = new Resubmitters(stage, tenant, cloudFaults);
  const buying = buy(stage);
  refuseSomeEvents(stage);
  try {
    await stage.period.run([
      buying,
      tenant.live(stage),
      planners.work(),
      resubmitters.work(),
      menders.work(stage),
      lookOn(stage, tenant),
      cloudFaults.strike(),
      ...options.faults(stage, fleet),
    ]);
    await planners.finish();
    const purchases = await buying;

    const checks = {
      "every run is in the history once": () => checkHistory(stage),
      "no run or chain was resubmitted twice": () => checkNothingRanTwice(stage, cloudFaults, resubmitters),
      "the ledger and the activity explain every request": () => checkLedger(stage, cloudFaults),
      "every single resubmission's answer was true": () => checkSingleAnswers(stage, resubmitters),
      "no correction or start was sent twice, or falsely told": () => checkStarts(stage, menders),
      "every stop has ended, and says what it has left": () => checkStops(stage, menders),
      "every plan has ended, with counts that add up": () => checkPlans(stage, planners),
      "no plan is left collecting": () => checkUnstartedPlans(stage),
      "no failure was forgotten": () => checkNoFailureForgotten(stage, tenant),
      "every acknowledged order exists once": () => checkOrders(stage, purchases),
      "every order's events were delivered, in order": () => checkOrderEvents(stage, purchases),
      "every outage gave one incident, told once and resolved once": () => checkAlerts(stage, tenant),
      "a repeated delivery is the same event": () => checkRepeatedDeliveries(stage),
      "every error explained itself": () => checkErrors(stage),
      "no server panicked or ended by itself": () => checkLogs(fleet),
      "memory stayed flat": () => checkMemory(fleet, (line) => t.diagnostic(line)),
      "every kind of work and fault happened": () =>
        stage.tally.assertHappened([...inEverySoak, ...options.mustHappen]),
    };
    for (const [name, check] of Object.entries(checks)) await t.test(name, check);
  } finally {
    for (const line of [`SEED=${seed} MINUTES=${minutes}`, ...stage.tally.lines()]) t.diagnostic(line);
    t.diagnostic(`logs: ${keepLogs(`${options.name}-${seed}`, fleet, stage)}`);
  }
}

async function setUp(t: TestContext, { replicas, database, query, through }: Soak) {
  const [cloud, receiver] = [await startCloud(t, { pageSize: 50, delayMs: 5 }), await startReceiver(t)];
  const [tenant, menders] = [new Tenant(cloud), new Menders(cloud)];
  const env = { FLOWDESK_DATABASE: database };
  for (const [list, content] of Object.entries({ catalog, "cost-centers": costCenters })) {
    const { code, output } = await runCli(t, [list, "import", writeFile(t, "list.csv", content)], { env, through });
    assert.equal(code, 0, output);
  }
  const fleet = await Fleet.start(t, replicas, {
    using: [cloud, receiver, receiver.forAlerts],
    args: ["--stateless", ...Object.entries(flags).flat()],
    env: { ...env, FLOWDESK_APPROVAL_URL: receiver.forAlerts.env.FLOWDESK_ALERT_URL },
    through,
  });
  // Failures from before the first reading are no news, and raise no alert.
  const described = "SELECT number FROM history_flows WHERE setup_json <> ''";
  await until(async () => (await query(described)).length === cloud.flows.length);

  let loses = (): Loss | undefined => undefined;
  const user = await new User().connect(t, await startBalancer(t, fleet.servers, () => loses()));
  const tally = new Tally();
  const caller = new Caller(user, tally);
  const stage = { cloud, receiver, caller, query, tally, period: new Period(minutes), dice: new Dice(seed) };
  loses = lossesOfCalls(stage);
  return { stage, fleet, tenant, menders };
}

/** A seed does not repeat the timing, so what a failed soak leaves behind may be the only evidence. */
function keepLogs(name: string, { lives }: Fleet, { caller, receiver }: Stage): string {
  const folder = join(repository, "tests/output/stress", name);
  mkdirSync(folder, { recursive: true });
  const asLines = (items: object[]) => items.map((item) => `${JSON.stringify(item)}\n`).join("");
  const logs = lives.map(({ program }) => `--- process ${program.child.pid}\n${program.output}`);
  writeFileSync(join(folder, "servers.log"), logs.join(""));
  writeFileSync(join(folder, "refusals.jsonl"), asLines(caller.refusals));
  writeFileSync(join(folder, "deliveries.jsonl"), asLines(receiver.deliveries));
  return folder;
}
