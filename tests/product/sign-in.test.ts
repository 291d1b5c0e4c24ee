import assert from "node:assert/strict";
import { after, test } from "node:test";
import { SignJWT, UnsecuredJWT } from "jose";
import { failedInvoice, outage, replies, startCloud } from "../fakes/cloud/index.ts";
import { entraError } from "../fakes/issuer/grants.ts";
import { newKey, objectId, startIssuer, tenant } from "../fakes/issuer/index.ts";
import { times } from "../support/data.ts";
import { writeFile } from "../support/files.ts";
import { initialize, rpc, send } from "../support/http.ts";
import { costCenters, desk, startOffice } from "../support/office.ts";
import { makePlan, planReaches, start, startPlan, unhurried } from "../support/plans.ts";
import { runCli } from "../support/process.ts";
import { startServer } from "../support/server.ts";
import { named } from "../support/tenant.ts";
import { until } from "../support/wait.ts";

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const issuer = await startIssuer({ after });
const users = (server, from, ...names) =>
  Promise.all(names.map(async (name) => server.as({ token: await from.token(name) })));

test("a client without a token is told where to sign in", async (t) => {
  const server = await startServer(t, {
    using: [issuer],
    args: ["--public-url", "https://flowdesk.test", "--oidc-scope", "access_as_user"],
  });
  const { status, headers } = await rpc(server.url, "tools/list");
  assert.deepEqual(
    [status, headers["www-authenticate"]],
    [
      401,
      'Bearer resource_metadata="https://flowdesk.test/.well-known/oauth-protected-resource/mcp", scope="access_as_user"',
    ],
  );
  for (const path of ["", "/mcp"]) {
    const { json } = await send(`${server.origin}/.well-known/oauth-protected-resource${path}`);
    assert.partialDeepStrictEqual(json, {
      resource: "https://flowdesk.test/mcp",
      authorization_servers: [issuer.url],
      scopes_supported: ["access_as_user"],
    });
  }
  const narrow = await rpc(server.url, "ping", {}, bearer(await issuer.token("ada", { scp: "other" })));
  assert.equal(narrow.status, 403);
  assert.match(narrow.headers["www-authenticate"], /insufficient_scope/);
});

test("the metadata spells the issuer as it does itself, and a scope that Entra ID would refuse is warned of", async (t) => {
  const signIn = ["--oidc-issuer", `${issuer.url}/`, "--oidc-audience", "app", "--public-url", "https://flowdesk.test"];
  for (const api of ["https://flowdesk.test/mcp", "api://app"]) {
    const server = await startServer(t, { args: [...signIn, "--oidc-scope", `${api}/access_as_user`] });
    const { json } = await send(`${server.origin}/.well-known/oauth-protected-resource/mcp`);
    assert.deepEqual(json.authorization_servers, [issuer.url]);
    await until(() => /WARN.*sample cost centres/.test(server.program.stderr));
    await server.program.stop();
    assert.equal(
      /AADSTS9010010.*--oidc-scope https:..flowdesk.test.mcp.access_as_user/.test(server.program.stderr),
      issuer.grants.refusalOfTarget(json.resource, json.scopes_supported[0]) !== undefined,
    );
  }
});

test("every kind of bad token is refused, and none is logged", async (t) => {
  const server = await startServer(t, { using: [issuer], env: { RUST_LOG: "trace" } });
  const [now, { jwk }] = [Math.floor(Date.now() / 1000), issuer.keys[0]];
  const tokens = {
    good: await issuer.token("ada"),
    garbage: "not.a.token",
    expired: await issuer.token("ada", { exp: now - 60 }),
    endless: await issuer.token("ada", { exp: undefined }),
    early: await issuer.token("ada", { nbf: now + 600 }),
    unsigned: new UnsecuredJWT(issuer.claims("ada")).encode(),
    forged: await issuer.token("ada", {}, await newKey("RS256", jwk.kid)),
    symmetric: await new SignJWT(issuer.claims("ada"))
      .setProtectedHeader({ alg: "HS256", kid: jwk.kid })
      .sign(Buffer.from(jwk.n)),
    audience: await issuer.token("ada", { aud: "another-app" }),
    issuer: await issuer.token("ada", { iss: "https://other.test" }),
    idToken: await issuer.token("ada", { scp: undefined, nonce: "n" }),
    appOnly: await issuer.token("robot", { scp: undefined, preferred_username: undefined, roles: ["Orders.All"] }),
    nobody: await issuer.token("ada", { oid: undefined, sub: undefined }),
  };
  for (const [kind, token] of Object.entries(tokens)) {
    const { status } = await rpc(server.url, "tools/call", { name: "list_orders" }, bearer(token));
    assert.equal(status, kind === "good" ? 200 : 401, kind);
    assert.ok(!server.program.output.includes(token), kind);
  }
});

test("a new key is taken up, the old one dropped, and known keys outlast an outage of the issuer", async (t) => {
  const rotating = await startIssuer(t);
  const server = await startServer(t, { using: [rotating] });
  const status = async (token) => (await rpc(server.url, "ping", {}, bearer(token))).status;
  const old = await rotating.token("ada");
  rotating.down = true;
  assert.equal(await status(old), 503);
  rotating.down = false;
  assert.equal(await status(old), 200);
  rotating.keys = [await newKey("ES256")];
  assert.deepEqual([await status(await rotating.token("ada")), await status(old)], [200, 401]);
  rotating.down = true;
  // Only a token with an unknown key makes the server meet the outage.
  assert.deepEqual([await status(old), await status(await rotating.token("ada"))], [503, 200]);
});

test("sessions and the rate limit are each user's own, and metrics need their token", async (t) => {
  const server = await startServer(t, {
    using: [issuer],
    args: ["--rate-limit", "5"],
    env: { FLOWDESK_METRICS_TOKEN: "scraper" },
  });
  const [ada, bob] = [bearer(await issuer.token("ada")), bearer(await issuer.token("bob"))];
  const session = { "mcp-session-id": (await initialize(server.url, ada)).headers["mcp-session-id"] };
  assert.equal((await send(server.url, { method: "DELETE", headers: { ...bob, ...session } })).status, 404);
  const answers = await Promise.all(times(10, () => rpc(server.url, "ping", {}, { ...ada, ...session })));
  assert.deepEqual([...new Set(answers.map(({ status }) => status))].sort(), [200, 429]);
  assert.ok(answers.find(({ status }) => status === 429).headers["retry-after"] > 0);
  assert.equal((await rpc(server.url, "ping", {}, bob)).status, 200);
  const metrics = async (headers) => (await send(`${server.origin}/metrics`, { headers })).status;
  assert.deepEqual([await metrics({}), await metrics(bob), await metrics(bearer("scraper"))], [401, 401, 200]);
});

test("an order is seen by its owner and its approvers only, and nobody approves their own", async (t) => {
  const costCenters = `id,name,approvers\nSALES,Sales,GRACE@contoso.example;${objectId("alan")}\n`;
  const server = await startOffice(t, { using: [issuer], costCenters });
  const [ada, bob, grace, alan] = await users(server, issuer, "ada", "bob", "grace", "alan");
  const place = async (user) => ({
    orderNumber: (await user.call("place_order", { ...desk, requestId: "same" })).order.number,
  });
  const [adas, graces] = [await place(ada), await place(grace)];
  const listed = async (user, scope) =>
    (await user.call("list_orders", { scope })).orders.map(({ number }) => ({ orderNumber: number }));
  assert.deepEqual(
    [await listed(bob), await listed(ada), await listed(grace, "toApprove"), await listed(alan)],
    [[], [adas], [adas], [graces, adas]],
  );
  for (const tool of ["order_status", "cancel_order"]) assert.match(await bob.refusal(tool, adas), /No order/);
  assert.match(await bob.refusal("decide_order", { ...adas, decision: "approve" }), /No order/);
  assert.match(await bob.refusal("order_status", { requestId: "same" }), /No order/);
  assert.match(await grace.refusal("decide_order", { ...graces, decision: "approve" }), /your own order/);
  assert.match(await grace.refusal("cancel_order", adas), /Only the person who placed/);
  const { order } = await grace.call("decide_order", { ...adas, decision: "approve", comment: "Fine" });
  assert.partialDeepStrictEqual(order.approvals, [
    { by: "ada@contoso.example" },
    { by: "grace@contoso.example", comment: "Fine" },
  ]);
});

test("an approver's name belongs to the first member who signs in with it, until it is unbound", async (t) => {
  const server = await startOffice(t, { using: [issuer] });
  const signIn = async (user, claims) => server.as({ token: await issuer.token(user, claims) });
  const asGrace = { preferred_username: "grace@contoso.example" };
  const waiting = async (user) => (await user.call("list_orders", { scope: "toApprove" })).orders.length;
  const { order } = await (await signIn("ada")).call("place_order", desk);
  const decision = { orderNumber: order.number, decision: "approve" };

  for (const mark of [{ acct: 1 }, { idp: `https://sts.windows.net/${objectId("another tenant")}/` }])
    assert.equal(await waiting(await signIn("guest", { ...asGrace, ...mark })), 0);
  await signIn("grace");
  await server.cli("cost-centers", "import", writeFile(t, "list.csv", costCenters));
  await server.restart();
  const successor = await signIn("successor", asGrace);
  const renamed = await signIn("grace", { preferred_username: "g.hopper@contoso.example" });
  assert.deepEqual([await waiting(successor), await waiting(renamed)], [0, 1]);
  assert.match(await successor.refusal("decide_order", decision), /No order/);
  assert.match(
    (await server.cli("approvers", "list")).stdout,
    new RegExp(`^grace@contoso.example\ttenant ${tenant}\tobject id ${objectId("grace")}\t.*\nalan@.*not bound yet`),
  );

  assert.match((await server.cli("approvers", "unbind", "alan@contoso.example")).stderr, /is not bound/);
  assert.equal((await server.cli("approvers", "unbind", "Grace@contoso.example")).code, 0);
  assert.equal(await waiting(renamed), 0);
  assert.equal((await successor.call("decide_order", decision)).order.status, "Approved");
});

test("with sign-in, a start warns that nobody can decide for the sample cost centres", async (t) => {
  const server = await startServer(t, { using: [issuer] });
  await until(() => /WARN.*sample cost centres have no approvers/.test(server.program.stderr));
});

async function startCompany(t, args = []) {
  const cloud = await startCloud(t);
  const entra = await startIssuer(t, cloud);
  return {
    cloud,
    entra,
    server: await startServer(t, { using: [cloud, entra.onBehalfOf], args, env: { RUST_LOG: "debug" } }),
  };
}

test("each user acts with an exchanged token and reaches nothing of another's, but the guard holds for all", async (t) => {
  const { cloud, entra, server } = await startCompany(t);
  const { failed } = failedInvoice(cloud);
  const secret = cloud.addFlow({ name: "Payroll", users: ["ada"] }).addRun({ status: "Failed" });
  const [ada, bob] = await users(server, entra, "ada", "bob");
  await Promise.all([ada.call("list_flow_runs"), ada.call("flow_health"), ada.call("get_flow_run", named(secret))]);
  const plan = await makePlan(ada);
  assert.doesNotMatch(JSON.stringify([await bob.call("list_flow_runs"), await bob.call("flow_health")]), /Payroll/);
  assert.match(await bob.refusal("get_flow_run", named(secret)), /no access/);
  assert.match(await bob.refusal("get_flow_run", { runId: secret.id }), /unknown here/);
  for (const tool of ["resubmission_status", "stop_resubmission", "release_resubmission"]) {
    assert.match(await bob.refusal(tool, { planId: plan.id }), /no plan/);
  }
  assert.match(await bob.refusal("start_resubmission", { planId: plan.id, expectedCount: plan.count }), /no plan/);
  await Promise.all([ada, bob, ada, bob].map((user) => user.call("resubmit_flow_run", named(failed))));
  assert.equal(cloud.resubmits.length, 1);
  assert.ok(cloud.requests.every(({ route, token }) => route === "content" || entra.grants.secrets.includes(token)));
  assert.ok(entra.grants.secrets.every((token) => !server.program.output.includes(token)));
});

test("a started plan shows in nothing that another user asks for", async (t) => {
  const { cloud, entra, server } = await startCompany(t, unhurried);
  const [flow] = outage(cloud, { flows: 1, failuresEach: 3 }).flows;
  flow.rerun = { status: "Failed" };
  cloud.addFlow({ name: "Payroll", users: ["ada"] });
  const [ada, bob] = await users(server, entra, "ada", "bob");
  const plan = await startPlan(ada);
  await planReaches(ada, plan, { held: 2 });
  for (const [tool, trace] of [
    ["list_flow_runs", plan.id],
    ["flow_health", plan.id],
    ["flow_health", "inPlans"],
    ["plan_resubmission", plan.id],
    ["list_flows", "Payroll"],
  ]) {
    const sees = async (user) => JSON.stringify(await user.loaded(tool)).includes(trace);
    assert.deepEqual([await sees(ada), await sees(bob)], [true, false], `${trace} in ${tool}`);
  }
  assert.match(await bob.refusal("plan_resubmission", { fromPlan: plan.id }), /no plan/);
});

test("consent and Conditional Access errors say what to do", async (t) => {
  const { entra, server } = await startCompany(t);
  const [ada] = await users(server, entra, "ada");
  for (const [code, remedy] of [
    [65001, /administrator must grant consent/],
    [53003, /Conditional Access policy/],
  ]) {
    entra.grants.refusals.set("ada", entraError("invalid_grant", code, "No."));
    assert.match(await ada.refusal("list_flow_runs"), remedy);
  }
});

test("a claims challenge is a 401 only for a client that acts on one, and a call that needs Power Automate", async (t) => {
  const { cloud, entra, server } = await startCompany(t);
  const { failed } = failedInvoice(cloud);
  const claims = JSON.stringify({ access_token: { polids: { essential: true, values: [objectId("policy")] } } });
  const call = async (name, args = {}) =>
    rpc(server.url, "tools/call", { name, arguments: args }, bearer(await entra.token("ada", { xms_cc: ["CP1"] })));
  entra.grants.refusals.set("ada", entraError("interaction_required", 50079, "Enrol in MFA.", { claims }));
  const [incapable] = await users(server, entra, "ada");
  assert.match(await incapable.refusal("list_flow_runs"), /asks for multi-factor authentication/);
  for (const [name, args] of [["list_flow_runs"], ["flow_health"], ["resubmit_flow_run", named(failed)]]) {
    const { status, headers } = await call(name, args);
    assert.equal(status, 401, name);
    const parameters = [...headers["www-authenticate"].matchAll(/(\w+)="([^"]*)"/g)].map((match) => match.slice(1));
    assert.partialDeepStrictEqual(Object.fromEntries(parameters), {
      resource_metadata: `${server.origin}/.well-known/oauth-protected-resource/mcp`,
      authorization_uri: `${entra.origin}/${tenant}/oauth2/v2.0/authorize`,
      error: "insufficient_claims",
      claims: btoa(claims),
    });
  }
  assert.equal((await call("list_orders")).status, 200);
  entra.grants.refusals.clear();
  assert.ok(!(await call("resubmit_flow_run", named(failed))).json.result.isError);
  assert.equal(cloud.resubmits.length, 1);
});

test("a plan whose owner has left outlasts a 401 from the service", async (t) => {
  const { cloud, entra, server } = await startCompany(t, unhurried);
  outage(cloud, { flows: 3, failuresEach: 1 });
  const [ada] = await users(server, entra, "ada");
  const plan = await makePlan(ada);
  entra.grants.assertionsExpired = true;
  cloud.fault({ on: "resubmit", times: 1, reply: replies.error(401, "ExpiredAuthenticationToken", "It has expired.") });
  await start(ada, plan);
  await planReaches(ada, plan, { state: "done", accepted: 3 });
  assert.ok(entra.grants.requested.includes("refresh_token") && cloud.resubmits.every(({ user }) => user === "ada"));
});

test("after a restart a plan waits visibly for its owner, and goes on when she returns", async (t) => {
  const { cloud, entra, server } = await startCompany(t, ["--resubmit-rate", "120"]);
  outage(cloud, { flows: 6, failuresEach: 1 });
  const plan = await startPlan((await users(server, entra, "ada"))[0]);
  await until(() => cloud.resubmits.length);
  await server.program.stop();
  await server.start();
  entra.grants.refusals.set("ada", entraError("invalid_grant", 50076, "MFA."));
  const [ada] = await users(server, entra, "ada");
  const waiting = await until(async () => (await planReaches(ada, plan, { state: "running" })).plan.waiting);
  assert.match(waiting, /Waiting for ada@contoso.example/);
  entra.grants.refusals.clear();
  await planReaches(ada, plan, { state: "done", accepted: 6 });
  assert.ok(cloud.resubmits.every(({ user }) => user === "ada"));
});

test("one credential for all users needs its flag", async (t) => {
  const cloud = await startCloud(t);
  failedInvoice(cloud);
  assert.match((await runCli(t, [...cloud.args, ...issuer.args], { env: cloud.env })).stderr, /--shared-credential/);
  const shared = await startServer(t, {
    using: [cloud, issuer],
    args: ["--shared-credential"],
    token: await issuer.token("ada"),
  });
  assert.equal((await shared.call("list_flow_runs")).runs.length, 2);
});
