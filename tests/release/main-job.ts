// What people install Flowdesk for.
import assert from "node:assert/strict";
import { failedInvoice, type Cloud } from "../fakes/cloud/index.ts";
import type { Json } from "../support/data.ts";
import { ids } from "../support/history.ts";
import { named } from "../support/tenant.ts";
import type { User } from "../support/user.ts";

/** Call it before the server starts. It returns the job, which is to be done on this cloud. */
export function prepareMainJob(cloud: Cloud): (user: User) => Promise<void> {
  const { failed, succeeded } = failedInvoice(cloud);
  return async (user) => {
    assert.deepEqual(ids((await user.loaded("list_flow_runs")).runs), [failed.id, succeeded.id]);

    const { cause } = await user.loaded("get_flow_run", named(failed));
    assert.match(cause.message, /'approverEmail' is required/);

    await user.call("resubmit_flow_run", named(failed));
    await user.answer("resubmit_flow_run", named(failed));
    assert.deepEqual(ids(cloud.resubmits.map(({ run }) => run)), [failed.id]);

    const { order } = await user.call("place_order", { items: [{ sku: "PAP-A4", qty: 2 }], costCenter: "1000" });
    assert.equal((await user.call("order_status", { orderNumber: order.number })).order.totalCents, 1098);

    const listing: Json = (await user.client.listTools()).tools.find(({ name }) => name === "list_flow_runs");
    const widget: Json = (await user.client.readResource({ uri: listing._meta.ui.resourceUri })).contents[0];
    assert.equal(widget.mimeType, "text/html;profile=mcp-app");
    assert.ok(widget.text.includes("<title>Flowdesk") && widget.text.length > 100_000, "this is not the built widget");
  };
}
