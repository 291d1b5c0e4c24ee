// Secrets that a run gets from a form or a key vault.
import assert from "node:assert/strict";
import { test } from "node:test";
import { looping } from "../fakes/cloud/failures.ts";
import { button, callOf, connector, replies, secured, securing, succeeded } from "../fakes/cloud/index.ts";
import { defaultEnvironment as environment } from "../fakes/cloud/model.ts";
import { databaseFiles, found, onDemand } from "../support/history.ts";
import { named, startTenant } from "../support/tenant.ts";

const today = { environment, since: "1d" };
const secret = "Plum-orchard 7&b";
const base64 = (text) => Buffer.from(text).toString("base64");
const step = (name, inputs, outputs?) => ({ ...succeeded(name), inputs, outputs });

/** Shows the run with each of these steps, and checks that no answer and no byte of the database has the secret. */
async function showAll(server, run, ...steps) {
  const answers = [await server.answer("list_flow_runs", today)];
  for (const step of steps) answers.push(await server.answer("get_flow_run", { ...named(run), environment, step }));
  const rest = [await server.loaded("flow_health", today), databaseFiles(server)];
  assert.doesNotMatch(JSON.stringify([answers, rest]), /orchard/i);
  assert.ok(!JSON.stringify([answers, rest]).includes(base64(secret).slice(0, 12)));
  return answers.slice(1).map(({ data }) => data);
}

const pairs = [
  ["claimNumber", "C-7305"],
  ["Kennwort", secret],
];
const disposition = (name) => `form-data; name="${name}"`;
const multipart = {
  type: "multipart/form-data; boundary=xml1",
  text: `${pairs.map(([name, value]) => `--xml1\r\nContent-Disposition: ${disposition(name)}\r\n\r\n${value}\r\n`).join("")}--xml1--`,
};
const encoded = { type: "application/x-www-form-urlencoded", text: new URLSearchParams(pairs).toString() };
const wrapped = ({ type, text }) => ({ "$content-type": type, $content: base64(text) });
const $multipart = pairs.map(([name, body]) => ({ headers: { "Content-Disposition": disposition(name) }, body }));

for (const [kind, form, body] of [
  ["multipart form", multipart, { ...wrapped(multipart), $multipart }],
  ["multipart form as bytes", multipart, wrapped(multipart)],
  ["multipart form as text", multipart, multipart.text],
  ["URL-encoded form", encoded, { ...wrapped(encoded), $formdata: pairs.map(([key, value]) => ({ key, value })) }],
  ["URL-encoded form as bytes", encoded, wrapped(encoded)],
  ["URL-encoded form as text", encoded, encoded.text],
]) {
  test(`a ${kind} becomes fields, and its password is neither stored nor shown`, async (t) => {
    const { cloud, server } = await startTenant(t, {}, onDemand);
    const sent = { headers: { "Content-Type": form.type }, body };
    const run = cloud.addFlow({ name: "Claims", definition: { triggers: { manual: { type: "Request" } } } }).addRun({
      triggerOutputs: sent,
      actions: [step("Pass_on", sent), { ...connector("Sign_in", 401, "401", `Not ${secret}`), inputs: { a: secret } }],
    });
    assert.deepEqual(await found(server, "7305", today), [run.id]);
    const [data] = await showAll(server, run, "Pass_on", "Sign_in");
    const fields = { claimNumber: "C-7305", Kennwort: "[hidden]" };
    assert.deepEqual([data.trigger.data, data.stepData.inputs], [fields, { body: fields }]);
    assert.deepEqual([data.run.subject, data.cause.message], ["Claim C-7305", "Not [hidden]"]);
  });
}

const ofConnector = { value: secret, name: "erp", version: "2", isEnabled: true, createdTime: "2026-02-01T07:00:00Z" };
const ofApi = { value: secret, id: "https://shop.vault.azure.net/secrets/erp/2", attributes: { enabled: true } };
const byConnector = { type: "OpenApiConnection", inputs: { host: { connectionName: "shared_keyvault" } } };
const get = (uri) => ({ type: "Http", inputs: { method: "GET", uri } });
const fetching = (body) => step("Fetch", {}, { statusCode: 200, body });

const uses = [
  step("Prepare", `svc:${secret}`, { text: JSON.stringify({ a: secret }), coded: base64(secret) }),
  {
    ...connector("Log_on", 400, "BadRequest", `The phrase '${secret}' is wrong`),
    inputs: { uri: `https://erp.test/?p=${encodeURIComponent(secret)}`, body: { user: "svc", phrase: secret } },
  },
];

for (const [way, Fetch, fetched] of [
  ["by the connector", byConnector, fetching(ofConnector)],
  ["over HTTP", get("https://shop.vault.azure.net/secrets/erp"), fetching(ofApi)],
  ["from an address that is worked out", get("@parameters('address')"), fetching(ofApi)],
  ["in a step that the flow no longer has", undefined, fetching(ofConnector)],
  ["in a loop", byConnector, looping("Fetch", "Succeeded", [fetching(ofConnector)])],
]) {
  test(`a secret that is fetched ${way} is hidden wherever the run uses it`, async (t) => {
    const { cloud, server } = await startTenant(t, {}, onDemand);
    const actions = fetched.loop ? { Lines: { type: "Foreach", actions: { Fetch } } } : { Fetch };
    const run = cloud.addFlow({ name: "Log on", definition: { actions } }).addRun({ actions: [fetched, ...uses] });
    const [fetch, , logOn] = await showAll(server, run, "Fetch", "Prepare", "Log_on");
    assert.equal(fetch.stepData.outputs.body.value, "[hidden]");
    assert.deepEqual(logOn.stepData.inputs.body, { user: "svc", phrase: "[hidden]" });
    assert.equal(logOn.cause.message, "The phrase '[hidden]' is wrong");
  });
}

test("a vault's secret is hidden in a step's own error and in a Terminate's, also with --run-data off", async (t) => {
  for (const args of [[], ["--run-data", "off"]]) {
    const { cloud, server } = await startTenant(t, {}, [...onDemand, ...args]);
    const flow = cloud.addFlow({ name: "Log on", definition: { actions: { Fetch: byConnector } } });
    const error = { code: "InvalidTemplate", message: `Cannot use '${secret}' here` };
    for (const spec of [
      { actions: [fetching(ofConnector), { name: "Convert", status: "Failed", error }] },
      { actions: [fetching(ofConnector)], code: "Terminated", error },
    ]) {
      const [{ cause }] = await showAll(server, flow.addRun(spec), undefined);
      assert.equal(cause.message, "Cannot use '[hidden]' here");
    }
  }
});

test("while a vault's answer cannot be read, nothing that may hold it is shown", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const flow = cloud.addFlow({ name: "Log on", definition: { actions: { Fetch: byConnector } } });
  const run = flow.addRun({ actions: [fetching(ofConnector), ...uses] });
  const when = () => cloud.requests.at(-1).url.pathname.includes("/Fetch/");
  const mend = cloud.fault({ on: "content", when, reply: replies.serverError() });
  assert.partialDeepStrictEqual(await showAll(server, run, "Log_on"), [
    { cause: { action: "Log_on", uncertain: true }, stepData: { inputsWithheld: "unknown" } },
  ]);
  mend();
  assert.equal((await showAll(server, run, "Log_on"))[0].cause.message, "The phrase '[hidden]' is wrong");
});

test("a secured secret is withheld from the steps that get it, and from their messages", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const post = (inputs) => ({ type: "Http", inputs: { method: "POST", uri: "https://erp.test", ...inputs } });
  const actions = {
    Fetch: { ...byConnector, ...securing(["outputs"], "OpenApiConnection") },
    Keep: { type: "SetVariable", inputs: { name: "Phrase", value: "@body('Fetch')?['value']" } },
    Prepare: { type: "Compose", inputs: "svc:@{variables('phrase')}" },
    Log_on: post({ body: { phrase: "@outputs('Prepare')" } }),
    Book: post({ headers: { key: "@outputs('Prepare')" }, body: { invoice: 4711 } }),
    End: { type: "Terminate", inputs: { runError: { message: "No entry with @{outputs('Prepare')}" } } },
  };
  const flow = cloud.addFlow({ name: "Log on", definition: { actions } });
  const before = [step("Fetch", {}, secured), step("Book", { body: { invoice: 4711 } })];
  const [book, logOn] = await showAll(
    server,
    flow.addRun({ actions: [...before, ...uses] }),
    "Book",
    "Log_on",
    "Prepare",
  );
  assert.deepEqual(book.stepData.inputs, { body: { invoice: 4711 } });
  assert.deepEqual([logOn.stepData.inputsWithheld, logOn.cause.message], ["secured", "The phrase '[hidden]' is wrong"]);
  const error = { code: "Denied", message: `No entry with ${secret}` };
  const ended = flow.addRun({ actions: [...before, succeeded("End")], code: "Terminated", error });
  assert.match((await showAll(server, ended, undefined))[0].cause.message, /ended itself, with a secret/);
});

test("a secret that a parent hands to its child under an ordinary name is hidden in the child", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const solution = (name, definition) => cloud.addFlow({ name, ownership: "solution", definition });
  const child = solution("Book", { triggers: button({ text: "Invoice", text_1: "Value" }) });
  const call = callOf(child);
  const Call = { ...call, inputs: { ...call.inputs, body: { text: "4711", text_1: "@body('Fetch')?['value']" } } };
  const parent = solution("Invoices", { actions: { Fetch: byConnector, Call } }).addRun();
  const run = child.addRun({ parent, body: { text: "4711", text_1: secret }, actions: uses });
  const [{ trigger, cause }] = await showAll(server, run, "Log_on");
  assert.deepEqual(
    [trigger.data, cause.message],
    [{ text: "4711", text_1: "[hidden]" }, "The phrase '[hidden]' is wrong"],
  );
});

test("a caller's password is hidden in a Terminate's message", async (t) => {
  const { cloud, server } = await startTenant(t, {}, onDemand);
  const End = { type: "Terminate", inputs: { runError: { message: "No entry with @{triggerBody()?['pw']}" } } };
  const flow = cloud.addFlow({
    name: "Gate",
    definition: { triggers: { manual: { type: "Request" } }, actions: { End } },
  });
  const error = { code: "Denied", message: `No entry with ${secret}` };
  const run = flow.addRun({ body: { pw: secret }, actions: [succeeded("End")], code: "Terminated", error });
  assert.equal((await showAll(server, run, undefined))[0].cause.message, "No entry with [hidden]");
});
