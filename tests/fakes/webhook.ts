import { randomBytes } from "node:crypto";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import type { Json } from "../support/data.ts";
import { listen } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

export interface Delivery {
  id: string;
  event: Json;
  /** What the receiver answered. */
  status: number | "hang";
  at: number;
}

/** A purchasing system that takes only what the Standard Webhooks library verifies. */
export async function startReceiver(scope: Scope, secret = `whsec_${randomBytes(24).toString("base64")}`) {
  const deliveries: Delivery[] = [];

  const origin = await listen(scope, async (request, response) => {
    const headers = request.headers as Record<string, string>;
    let event: Json;
    try {
      event = new Webhook(secret).verify(await text(request), headers);
    } catch {
      return response.writeHead(401).end();
    }
    const status = receiver.answer(event);
    deliveries.push({ id: headers["webhook-id"], event, status, at: Date.now() });
    if (status !== "hang") response.writeHead(status, receiver.headers).end();
  });

  // A Power Automate trigger's URL carries its key.
  const url = `${origin}/invoke?sig=SecretTriggerKey`;
  const receiver = {
    args: ["--webhook-url", url],
    /** The same receiver, for alerts. */
    forAlerts: { args: [], env: { FLOWDESK_ALERT_URL: url, FLOWDESK_WEBHOOK_SECRET: secret } },
    url,
    secret,
    env: { FLOWDESK_WEBHOOK_SECRET: secret },
    deliveries,
    headers: {} as Record<string, string>,
    answer: (() => 202) as (event: Json) => Delivery["status"],
    /** The events that were taken, without repeats. */
    taken(): Json[] {
      const taken = deliveries.filter(({ status }) => status === 202);
      return [...new Map(taken.map(({ id, event }) => [id, event])).values()];
    },
    /** The types of one order's events that were taken, without repeats. */
    eventsOf(orderNumber: string): string[] {
      return receiver
        .taken()
        .filter(({ data }) => data.number === orderNumber)
        .map(({ type }) => type);
    },
  };
  return receiver;
}
