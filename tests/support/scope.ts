import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Whatever cleans up later: a test's context, or `{ after }` from node:test for a whole file. */
export interface Scope {
  after(cleanUp: () => unknown): void;
}

export const repository = join(import.meta.dirname, "../..");

export function tempDir(scope: Scope): string {
  const path = mkdtempSync(join(tmpdir(), "flowdesk-"));
  scope.after(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

/** A scope for code that runs outside node:test. */
export async function withScope<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
  const cleanUps: (() => unknown)[] = [];
  try {
    return await work({ after: (cleanUp) => cleanUps.unshift(cleanUp) });
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
