import assert from "node:assert/strict";
import { times } from "../../support/data.ts";
import { desk, pens } from "../../support/office.ts";
import type { Dice } from "../dice.ts";
import type { Stage } from "../stage.ts";

/** An order as its buyer knows it from the server's answers. */
export interface Purchase {
  /** Also its note, by which a second copy would be known. */
  requestId: string;
  number: string;
  neededApproval: boolean;
  /** What has happened to it, in order: `placed`, `approved`, `rejected` or `cancelled`. */
  steps: string[];
}

/** Places, decides and cancels orders, and gives those that were acknowledged. */
export async function buy(stage: Stage): Promise<Purchase[]> {
  const purchases: Purchase[] = [];
  const buyers = times(3, (buyer) => {
    const dice = stage.dice.fork();
    return stage.period.repeat(
      () => dice.between(200, 1200),
      async (round) => purchases.push(await purchase(stage, dice, `buyer-${buyer}-${round}`)),
    );
  });
  await Promise.all(buyers);
  return purchases;
}

async function purchase({ caller, tally }: Stage, dice: Dice, requestId: string): Promise<Purchase> {
  const neededApproval = dice.chance(0.4);
  const args = { ...(neededApproval ? desk : pens), requestId, note: requestId };
  const clicks = dice.chance(0.2) ? 2 : 1;
  const answers = await Promise.all(times(clicks, () => caller.call("place_order", args)));
  assert.ok(answers.every(Boolean), `${requestId} was refused: ${caller.refusals.at(-1)?.text}`);
  const orderNumber = answers[0].order.number;
  assert.equal(answers.at(-1).order.number, orderNumber, `a double click on ${requestId} made two orders`);
  tally.add("orders");
  if (answers.every(({ duplicate }) => duplicate)) tally.add("orders acknowledged only on a retry");

  const steps = neededApproval ? ["placed"] : ["placed", "approved"];
  if (neededApproval && dice.chance(0.85)) {
    const [decision, step] = dice.chance(0.7) ? ["approve", "approved"] : ["reject", "rejected"];
    // A retry finds the order closed by the call whose answer was lost.
    await caller.call("decide_order", { orderNumber, decision }, ["orderClosed"]);
    steps.push(step);
    tally.add(`orders ${step} by an approver`);
  }
  if (!steps.includes("rejected") && dice.chance(0.15)) {
    await caller.call("cancel_order", { orderNumber });
    steps.push("cancelled");
    tally.add("orders cancelled");
  }
  return { requestId, number: orderNumber, neededApproval, steps };
}
