import assert from "node:assert/strict";
import { isAlive, type Fleet } from "../fleet.ts";

/** Generous, since caches fill and the allocator keeps pages. A leak of each call's or each page's data exceeds them. */
const [mostGrowthMiB, mostMiB] = [40, 200];

export function checkLogs({ lives, failedStarts }: Fleet): void {
  const logs = [...lives.map(({ program }) => program.output), ...failedStarts];
  const alarming = logs.flatMap((log) => log.split("\n")).filter((line) => /panic|Secret[A-Z]|secret-flow/.test(line));
  assert.deepEqual(alarming, [], "panics or secrets in the logs");
  const died = lives.filter(({ program, wasKilled }) => !wasKilled && !isAlive(program));
  assert.deepEqual(
    died.map(({ program }) => program.output.slice(-2000)),
    [],
  );
  // While a server is down, any outgoing connection may be given its port.
  const unexplained = failedStarts.filter((log) => !/cannot (open|use) the database|in use/.test(log));
  assert.deepEqual(unexplained, [], "starts that failed without saying why");
}

/** Judges the process that lived longest, whose first fifth is its warming up. */
export function checkMemory({ lives }: Fleet, report: (line: string) => void): void {
  const { memory } = lives.reduce((one, other) => (other.memory.length > one.memory.length ? other : one));
  const fifths = Object.values(Object.groupBy(memory, (_, index) => Math.floor((index * 5) / memory.length)));
  const medians = fifths.map((samples) => samples!.toSorted((a, b) => a - b)[samples!.length >> 1]);
  const highest = Math.max(...lives.flatMap((life) => life.memory));
  report(
    `memory, MiB: ${medians.map((median) => median.toFixed(0)).join(", ")} over the fifths of ${memory.length} s, ` +
      `and at most ${highest.toFixed(0)} in any process`,
  );
  assert.ok(medians[4] - medians[1] < mostGrowthMiB, "memory has grown");
  assert.ok(highest < mostMiB, "memory is too high");
}
