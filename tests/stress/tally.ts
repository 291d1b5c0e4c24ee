import assert from "node:assert/strict";

/** How often each kind of work and fault has happened. */
export class Tally {
  readonly #counts = new Map<string, number>();

  add(what: string, count = 1): void {
    this.#counts.set(what, (this.#counts.get(what) ?? 0) + count);
  }

  /** A soak in which one of these never happened has proved nothing about it. */
  assertHappened(kinds: string[]): void {
    const missing = kinds.filter((what) => !this.#counts.get(what));
    assert.deepEqual(
      missing,
      [],
      `never happened: ${missing.join("; ")}. Either MINUTES are too few, or the check that counts it has failed.`,
    );
  }

  lines(): string[] {
    return [...this.#counts].map(([what, count]) => `${what}: ${count}`).sort();
  }
}
