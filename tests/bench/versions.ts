// What a flow's page takes when it compares two versions of 500 steps.
import assert from "node:assert/strict";
import { startCloud } from "../fakes/cloud/index.ts";
import { times } from "../support/data.ts";
import { withScope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { inTurn, median, milliseconds, row } from "./measure.ts";

/** Each step reads the one before it. The edit renames every tenth, and gives every 25th another list. */
function definition(isEdited: boolean) {
  const name = (index: number) => `${isEdited && index % 10 === 0 ? "Fetch" : "Get"}_item_${index}`;
  const step = (index: number) => ({
    type: "OpenApiConnection",
    metadata: { operationMetadataId: `step-${index}` },
    runAfter: index ? { [name(index - 1)]: ["Succeeded"] } : {},
    inputs: {
      host: { connectionName: "shared_sharepointonline", operationId: "GetItem" },
      parameters: {
        dataset: "https://contoso.test/sites/finance",
        table: isEdited && index % 25 === 1 ? "Suppliers" : "Vendors",
        id: index ? `@outputs('${name(index - 1)}')?['body/Next']` : 1,
      },
    },
  });
  return { actions: Object.fromEntries(times(500, (index) => [name(index), step(index)])) };
}

await withScope(async (scope) => {
  const cloud = await startCloud(scope);
  const flow = cloud.addFlow({ name: "Long", definition: definition(false) });
  const server = await startServer(scope, { using: [cloud] });
  const page = async (args = {}) => (await server.loaded("get_flow", { flow: flow.id, full: true, ...args })).flow;
  const [{ id: compare }] = (await page()).versions;
  flow.edit(0, { definition: definition(true) });
  assert.equal((await page({ compare })).changes.items.length, 70);
  const taken = async (args: object) => median(await inTurn(15, () => milliseconds(() => page(args))));
  row("Milliseconds, median of 15", "The page", "With the comparison");
  row("500 steps, 70 changes", await taken({}), await taken({ compare }));
});
