import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import type { Cloud } from "../fakes/cloud/index.ts";
import type { Json } from "./data.ts";
import type { Args, User } from "./user.ts";
import { eventually } from "./wait.ts";

/** So fast that the rate plays no part. */
export const unhurried = ["--resubmit-rate", "6000"];

export async function makePlan(user: User, filter: Args = {}): Promise<Json> {
  return (await user.loaded("plan_resubmission", filter)).plan;
}

export function start(user: User, plan: Json): Promise<Json> {
  return user.call("start_resubmission", { planId: plan.id, expectedCount: plan.count });
}

export async function startPlan(user: User, filter: Args = {}): Promise<Json> {
  const plan = await makePlan(user, filter);
  await start(user, plan);
  return plan;
}

/** Waits until the plan has these values, and checks at each look that no run is missing from its counts. */
export async function planReaches(user: User, plan: Json, expected: Args): Promise<Json> {
  const sums = new Set<number>();
  const report = await eventually(async () => {
    const report = await user.call("resubmission_status", { planId: plan.id });
    const { pending, held, accepted, refused, unknown } = report.plan;
    sums.add(pending + held + accepted + refused + unknown);
    assert.partialDeepStrictEqual(report.plan, expected);
    return report;
  }, 240_000);
  assert.deepEqual([...sums], [plan.count]);
  return report;
}

/** Makes every plan in the server's SQLite database older. */
export function age({ dataDir }: { dataDir: string }, minutes: number): void {
  const database = new DatabaseSync(`${dataDir}/flowdesk.db`, { timeout: 5000 });
  database.prepare("UPDATE plans SET created_at = created_at - ?").run(minutes * 60_000);
  database.close();
}

export function assertNothingRanTwice(cloud: Cloud): void {
  const firstRuns = cloud.resubmits.map(({ run }) => run.first.id);
  assert.deepEqual(firstRuns, [...new Set(firstRuns)]);
}

/** The ids of the runs that were resubmitted, sorted. */
export const sent = (cloud: Cloud): string[] => cloud.resubmits.map(({ run }) => run.id).sort();

/** The counts of `skippedReasons` or `leftOut`, by reason. */
export const reasons = (skipped: Json[] = []): Json =>
  Object.fromEntries(skipped.map(({ reason, count }) => [reason, count]));
