// Whatever carries the item is searched, and so is whatever a row shows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { button, callOf, connector, failures, secured, startCloud, succeeded, triggers } from "../fakes/cloud/index.ts";
import { newDatabase } from "../fakes/postgres.ts";
import { databaseFiles, eager, found, ids, inDatabase, onDemand } from "../support/history.ts";
import { startServer } from "../support/server.ts";
import { named, startTenant } from "../support/tenant.ts";
import { eventually } from "../support/wait.ts";

const base64 = (text, encoding?) => Buffer.from(text, encoding).toString("base64");
const typed = (type, body, more = {}) => ({ headers: { "Content-Type": type, ...more }, body });
const content = (type, $content) => ({ "$content-type": type, $content });
const queued = (ContentData) => ({ body: { ContentData, ContentTransferEncoding: "Base64", SequenceNumber: 12 } });
const dotNet = (text) => {
  const start = "@\x06string\x083http://schemas.microsoft.com/2003/10/Serialization/\x99";
  return base64(start + String.fromCharCode(text.length) + text, "latin1");
};
const latin = '<?xml version="1.0" encoding="ISO-8859-1"?><Invoice><ID>R-6604</ID><Vendor>Jägers</Vendor></Invoice>';
const pdf = content("application/octet-stream", base64("%PDF-1.4\n"));

/** A search, the trigger's outputs that it must find, and their subject. */
const cases = [
  ["20871", queued(dotNet('{"orderNumber":"PO-20871"}'.padEnd(123))), "Order PO-20871"],
  ["30552", queued(dotNet("Release 30552")), "Release 30552"],
  ["41007", { body: { contentData: "Release 41007" } }, "Release 41007"],
  ["4500018264", typed("text/xml", "<IDOC><E1EDK01><BELNR>4500018264</BELNR></E1EDK01></IDOC>"), "Document 4500018264"],
  [
    "77015",
    typed("text/xml", '<!DOCTYPE cXML SYSTEM "http://a.test/d"><cXML><H orderID="PO-77015"/></cXML>'),
    "Order PO-77015",
  ],
  ["jaegers", { body: content("application/octet-stream", base64(latin, "latin1")) }, "Invoice R-6604, Jägers"],
  ["90004711", { body: { invoiceNumber: "0090004711" } }, "Invoice 0090004711"],
  [
    "52088",
    typed("application/pdf", pdf, { "x-ms-file-name": "Invoice 52088.pdf", "x-ms-user": "hush" }),
    "Invoice 52088.pdf",
  ],
  [
    "請求書",
    typed("application/pdf", pdf, { "x-ms-file-name": "???.pdf", "x-ms-file-name-encoded": base64("請求書.pdf") }),
    "請求書.pdf",
  ],
  [
    "31906",
    { body: { messageType: "message", subject: null, body: { contentType: "html", content: "<p>Release 31906</p>" } } },
    "Release 31906",
  ],
  ["华为 58230", { body: { Title: "北京华为技术有限公司发票58230号" } }, "北京华为技术有限公司发票58230号"],
] as const;

for (const engine of ["SQLite", "PostgreSQL"]) {
  const start = async (t) => {
    const cloud = await startCloud(t);
    const using = engine === "SQLite" ? [cloud] : [cloud, await newDatabase(t)];
    return { cloud, server: await startServer(t, { using, args: onDemand }) };
  };

  test(`an item is found and named in whatever it comes (${engine})`, async (t) => {
    const { cloud, server } = await start(t);
    const flow = cloud.addFlow({ name: "Inbound" });
    const runs = cases.map(([, triggerOutputs]) => flow.addRun({ triggerOutputs }));
    flow.addRun({ triggerOutputs: queued(base64("\x1f\x8b\x08\0\0\0".repeat(9), "latin1")) });
    for (const [index, [search, , subject]] of cases.entries()) {
      const { runs: rows, coverage } = await server.loaded("list_flow_runs", { search });
      assert.deepEqual([ids(rows), rows[0]?.subject], [[runs[index].id], subject], search);
      assert.deepEqual([coverage.runs, coverage.searched], [cases.length + 1, cases.length]);
    }
    assert.deepEqual(await found(server, "hush"), []);
  });

  test(`a row's error, its flow's name and its id find it (${engine})`, async (t) => {
    const { cloud, server } = await start(t);
    const [booking, other] = ["Rechnungen buchen", "Archive"].map((name) => cloud.addFlow({ name }));
    const actions = [connector("Book", 400, "BadRequest", "No TaxCode for ada@fabrikam.test")];
    const failed = booking.addRun({ body: { No: 4711 }, actions, minutesAgo: 9 });
    const quiet = booking.addRun({ id: "08584113005674743993280434984cU14", body: { No: 4712 }, minutesAgo: 5 });
    const archived = other.addRun({ body: { No: 4711, Kind: "buchen" }, minutesAgo: 20 });
    for (const [search, expected] of [
      ["ada@fabrikam.test", [failed]],
      ["taxcode 4711", [failed]],
      ["Rechnung 4711", [failed]],
      ["buchen", [archived, quiet, failed]],
      [quiet.id, [quiet]],
    ] as const)
      assert.deepEqual(await found(server, search, { limit: 1 }), ids([...expected]), search);
  });
}

test("a child's cause finds its parent only for those who may read the child", async (t) => {
  for (const [runReaders, count] of [
    [undefined, 2],
    [["other"], 0],
  ] as const) {
    const { cloud, server } = await startTenant(t, {}, onDemand);
    const child = cloud.addFlow({ name: "Price", ownership: "solution", definition: { triggers: button() } });
    const orders = cloud.addFlow({
      name: "Order",
      ownership: "solution",
      definition: { actions: { Call: callOf(child) } },
    });
    const parent = orders.addRun({
      actions: [{ ...connector("Call", 502, "NoResponse", "No response"), during: [50, 2000] }],
    });
    child.addRun({ parent, actions: failures.missingApprover() });
    assert.equal((await found(server, "approverEmail")).length, 2);
    assert.equal((await server.loaded("list_flow_runs", { flow: "Order", search: "approverEmail" })).runs.length, 1);
    child.spec.runReaders = runReaders && [...runReaders];
    inDatabase(server, "UPDATE history_rights SET read_at = 1");
    await eventually(async () => assert.equal((await found(server, "approverEmail")).length, count));
  }
});

test("the item of a trigger that has only an id comes from the step that fetches it", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const read = (operationId, id) => ({
    type: "OpenApiConnection",
    inputs: { host: { operationId }, parameters: { id } },
  });
  const actions = { Settings: read("GetItem", 1), Answer: read("GetItem", "@triggerOutputs()?['body/id']") };
  const giving = (name, body) => ({ ...succeeded(name), outputs: { statusCode: 200, body } });
  const steps = [
    giving("Settings", { Title: "Limits" }),
    giving("Answer", { Title: "Laptop 8842", password: "orchard" }),
  ];
  const flow = cloud.addFlow({ name: "Requests", definition: { actions } });
  const run = flow.addRun({ body: triggers.form(), status: "Running", actions: steps });
  const { coverage } = await server.loaded("list_flow_runs", { search: "8842" });
  assert.equal(coverage.searched, 0);
  run.status = "Succeeded";
  inDatabase(server, "UPDATE history_rights SET read_at = 1");
  await eventually(async () => assert.deepEqual(await found(server, "8842"), [run.id]));
  assert.deepEqual(await found(server, "limits"), []);
  assert.equal((await server.call("get_flow_run", named(run))).run.subject, "Laptop 8842");
  assert.doesNotMatch(databaseFiles(server), /orchard/);
});

test("once the step that fetches the item is secured, earlier runs lose the item too", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Requests" });
  const step = { ...succeeded("Get_response_details"), outputs: { statusCode: 200, body: { Title: "Laptop 8842" } } };
  flow.addRun({ body: triggers.form(), actions: [step] });
  assert.equal((await found(server, "8842")).length, 1);
  flow.addRun({ body: triggers.form(), actions: [{ ...step, outputs: secured }], minutesAgo: 0 });
  inDatabase(server, "UPDATE history_rights SET read_at = 1");
  await eventually(async () => assert.deepEqual(await found(server, "8842"), []));
});

for (const [reader, args] of Object.entries({ "by a search": onDemand, "in the background": eager })) {
  test(`runs that an earlier release has stored are read again ${reader}, and lose nothing`, async (t) => {
    const { cloud, server } = await startTenant(t, {}, args);
    const flow = cloud.addFlow({ name: "Inbound" });
    const [kept, dropped] = [30, 3000].map((minutesAgo) => flow.addRun({ minutesAgo, body: { No: "004711" } }));
    assert.equal((await found(server, "4711")).length, 2);
    flow.forget(1);
    kept.spec.body = "<Order><No>004711</No><Line sku='77015'/></Order>";
    inDatabase(server, "DELETE FROM history_terms");
    inDatabase(server, "UPDATE history_fields SET words = ' '");
    inDatabase(server, "UPDATE history_flows SET outdated_below = 9e18, unkeyed_below = 9e18");
    await server.restart();
    await eventually(async () => assert.deepEqual(await found(server, "77015"), [kept.id]));
    const { runs, coverage } = await server.loaded("list_flow_runs", { search: "4711" });
    assert.deepEqual([ids(runs), coverage.searched], [ids([kept, dropped]), 2]);
  });
}
