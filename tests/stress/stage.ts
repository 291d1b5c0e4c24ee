import type { Cloud } from "../fakes/cloud/index.ts";
import type { startReceiver } from "../fakes/webhook.ts";
import type { Json } from "../support/data.ts";
import type { Caller } from "./caller.ts";
import type { Dice } from "./dice.ts";
import type { Period } from "./period.ts";
import type { Tally } from "./tally.ts";

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** Reads the database itself. Unlike a call, that makes the server read nothing. */
export type Query = (select: string) => Promise<Json[]>;

/** What a soak's actors and checks share. */
export interface Stage {
  cloud: Cloud;
  /** Takes order events, approval requests and alerts. */
  receiver: Receiver;
  caller: Caller;
  query: Query;
  period: Period;
  dice: Dice;
  tally: Tally;
}
