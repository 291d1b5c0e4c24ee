import assert from "node:assert/strict";
import type { Stage } from "../stage.ts";

/** What to do next, which tool to ask, or why there is nothing to do. */
const remedy = /again|repeat|retry|wait|nothing was|already|has succeeded|\w_\w+ lists/i;
/** Rust's debug output, SQL, and what must stay secret. */
const internals = /\b(Some|Err|Ok)\(|\w+ \{ \w+:|\.rs\b|panic|\b(SELECT|INSERT|UPDATE)\b|secret/i;

export function checkErrors({ caller }: Stage): void {
  assert.deepEqual([...new Set(caller.breakdowns)], [], "calls that broke down instead of being refused");
  const unclear = caller.refusals
    .filter(({ isExpected, text }) => !isExpected || !remedy.test(text) || internals.test(text))
    .map(({ tool, code, text }) => `${tool}, ${code}: ${text}`);
  assert.deepEqual([...new Set(unclear)], [], "refusals that have no cause in the soak, or do not explain themselves");
}
