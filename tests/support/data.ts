/** Parsed JSON, whose shape the test that reads it asserts. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function minutesAgo(minutes: number): string {
  return new Date(Date.now() - minutes * 60_000).toISOString();
}

/** Repeatable numbers from 0 up to 1 (Park and Miller's generator). */
export function seededRandom(seed: number): () => number {
  const modulus = 2 ** 31 - 1;
  let state = (seed * 1_000_003) % modulus || 1;
  return () => (state = (state * 48_271) % modulus) / modulus;
}
