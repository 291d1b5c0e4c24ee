import { sleep } from "../support/wait.ts";

/** The time in which work and faults go on. */
export class Period {
  readonly #began = Date.now();
  readonly #lengthMs: number;
  #isCutShort = false;

  constructor(minutes: number) {
    this.#lengthMs = minutes * 60_000;
  }

  /** From 0 at its start to 1 at its end. */
  get progress(): number {
    return (Date.now() - this.#began) / this.#lengthMs;
  }

  get isOn(): boolean {
    return this.progress < 1 && !this.#isCutShort;
  }

  /** Sleeps, but not beyond the end. */
  pause(ms: number): Promise<void> {
    return sleep(this.isOn ? Math.min(ms, (1 - this.progress) * this.#lengthMs + 1) : 0);
  }

  /** Does `step` after each pause, until the end. A step that has begun is finished. */
  async repeat(pauseMs: () => number, step: (round: number) => unknown): Promise<void> {
    for (let round = 0; ; round++) {
      await this.pause(pauseMs());
      if (!this.isOn) return;
      await step(round);
    }
  }

  /** Waits for all actors. The first that fails ends the period for the others. */
  async run(actors: Promise<unknown>[]): Promise<void> {
    await Promise.all(actors.map((actor) => actor.catch(() => (this.#isCutShort = true))));
    await Promise.all(actors);
  }
}
