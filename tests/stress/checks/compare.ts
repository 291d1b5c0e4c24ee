import assert from "node:assert/strict";
import { eventually, sleep } from "../../support/wait.ts";

/** Compares long lists in any order, and shows only the first few differences. */
export function assertSameItems(actual: string[], expected: string[]): void {
  const [has, wants] = [new Set(actual), new Set(expected)];
  assert.deepEqual(
    {
      missing: expected.filter((item) => !has.has(item)).slice(0, 10),
      surplus: actual.filter((item) => !wants.has(item)).slice(0, 10),
      doubled: repeated(actual).slice(0, 10),
    },
    { missing: [], surplus: [], doubled: [] },
  );
}

export function repeated(items: string[]): string[] {
  return [...Map.groupBy(items, (item) => item)].filter(([, all]) => all.length > 1).map(([item]) => item);
}

/** For what must come true once leases have run out and retries are due. It looks seldom, since a look is costly. */
export function settled(check: () => unknown): Promise<void> {
  return eventually(async () => {
    try {
      await check();
    } catch (error) {
      await sleep(1000);
      throw error;
    }
  }, 120_000);
}
