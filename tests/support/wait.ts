import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

export { sleep };

/** Repeats `check` until it stops throwing, and returns its value. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 10; ; pause = Math.min(pause * 2, 200)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(pause);
  }
}

/** Waits until `condition` returns something truthy, and returns that. */
export function until<T>(condition: () => T | Promise<T>, timeoutMs?: number): Promise<NonNullable<T>> {
  return eventually(async () => {
    const value = await condition();
    assert.ok(value, `never came true: ${condition}`);
    return value;
  }, timeoutMs);
}
