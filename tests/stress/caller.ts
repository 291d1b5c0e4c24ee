import assert from "node:assert/strict";
import type { Json } from "../support/data.ts";
import type { Args, ToolAnswer, User } from "../support/user.ts";
import { sleep } from "../support/wait.ts";
import type { Tally } from "./tally.ts";

/** The refusals after which the same call may be made again. */
const passing = ["databaseUnavailable", "throttled", "slow", "unreachable", "serviceError"];
/** Far longer than any fault lasts. */
const patienceMs = 180_000;

export interface Refusal {
  tool: string;
  code: string;
  text: string;
  isExpected: boolean;
}

/** A client that repeats a call, with the same arguments, until it has a lasting answer. */
export class Caller {
  readonly user: User;
  readonly refusals: Refusal[] = [];
  /** Whatever was thrown, apart from a lost connection: a protocol error, a timeout, an answer against its schema. */
  readonly breakdowns: string[] = [];
  readonly #tally: Tally;

  constructor(user: User, tally: Tally) {
    this.user = user;
    this.#tally = tally;
  }

  /** The answer's data, or nothing if the call is refused for good. `expected` are the codes that may do that. */
  async call(tool: string, args: Args = {}, expected: string[] = []): Promise<Json> {
    const deadline = Date.now() + patienceMs;
    for (let pause = 100; ; pause = Math.min(pause * 2, 1000)) {
      const answer = await this.#try(tool, args);
      if (answer && !answer.isError) return answer.data;
      if (answer) {
        const { code } = answer.problem;
        this.refusals.push({ tool, code, text: answer.text, isExpected: [...passing, ...expected].includes(code) });
        this.#tally.add(`refusals, ${code}`);
        if (!passing.includes(code)) return undefined;
      }
      assert.ok(Date.now() < deadline, `${tool} never got through: ${answer?.text ?? "no answer"}`);
      await sleep(pause);
    }
  }

  async #try(tool: string, args: Args): Promise<ToolAnswer | undefined> {
    this.#tally.add("calls");
    try {
      return await this.user.answer(tool, args);
    } catch (error) {
      if (isLostConnection(error)) this.#tally.add("calls without an answer");
      else this.breakdowns.push(`${tool}: ${error}`);
    }
  }
}

function isLostConnection(error: unknown): boolean {
  return error instanceof TypeError && ["fetch failed", "terminated"].includes(error.message);
}
