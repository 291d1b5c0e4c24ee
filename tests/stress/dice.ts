import { seededRandom } from "../support/data.ts";

/** Repeatable choices. The seed fixes what each actor chooses; how the actors interleave is up to the machine. */
export class Dice {
  readonly #random: () => number;

  constructor(seed: number) {
    this.#random = seededRandom(seed);
  }

  /** Dice for one actor, so that its choices do not depend on how often the others have thrown. */
  fork(): Dice {
    return new Dice(this.between(1, 1e9));
  }

  chance(share: number): boolean {
    return this.#random() < share;
  }

  /** A whole number, with both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.#random() * (most - least + 1));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.between(0, items.length - 1)];
  }
}
