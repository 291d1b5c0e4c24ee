// The Azure template, as far as it can be checked without Azure.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startManagedIdentity } from "../fakes/arm/identity.ts";
import { startDataverse } from "../fakes/dataverse.ts";
import { startArm } from "../fakes/arm/index.ts";
import { startCloud } from "../fakes/cloud/index.ts";
import { clientId, clientSecret, startIssuer } from "../fakes/issuer/index.ts";
import { initialize, send } from "../support/http.ts";
import { cleanEnv, Program } from "../support/process.ts";
import { repository, tempDir } from "../support/scope.ts";
import { User } from "../support/user.ts";
import { until } from "../support/wait.ts";
import { startAzurePostgres } from "./azure-postgres.ts";
import { compileTemplate, evaluate } from "./bicep.ts";
import { release } from "./files.ts";
import { prepareMainJob } from "./main-job.ts";

const template = await compileTemplate({ after });
const { configuration, template: revision } = template.resources.app.properties;
const [container] = revision.containers;
const binary = join(await release.unpack({ after }, ".tar.gz"), "flowdesk");
const publicUrl = "https://flowdesk.example.com";

/** Starts the binary with the template's variables. `fakes` only says where Azure's own services are. */
async function deploy(t, { issuer, sources, dataverseUrls = [], secrets, fakes }) {
  const password = "p@ss/w:rd #100% ü+'?";
  const postgres = await startAzurePostgres(t, password);
  const values = {
    FLOWDESK_DATABASE: await evaluate(t, "databaseUrl", postgres.host, password),
    FLOWDESK_CLIENT_SECRET: "",
    FLOWDESK_METRICS_TOKEN: "",
    ...secrets,
  };
  const site = { publicUrl, sources, dataverseUrls, identityClientId: "the-identity" };
  const signIn = { issuer: issuer.url, clientId, applicationIdUri: template.parameters.applicationIdUri.defaultValue };
  const [stored, variables] = [
    await evaluate(t, "secrets", values),
    await evaluate(t, "variables", site, signIn, values),
  ];
  for (const { name, value } of stored) assert.ok(/^[a-z][a-z-]*$/.test(name) && value, name);
  for (const { value } of stored) assert.ok(!JSON.stringify(variables).includes(value));

  const env = { ...(await cleanEnv(t, tempDir(t))), FLOWDESK_LISTEN: "127.0.0.1:0", ...postgres.env, ...fakes };
  for (const { name, value, secretRef } of variables) {
    env[name] = value ?? stored.find((secret) => secret.name === secretRef).value;
  }
  return new Program(t, binary, [], { env });
}

const urlOf = (program) => program.printed(/http:\/\/127\.0\.0\.1:\d+\/mcp/);

test("the app stays on, on the image's port, and is started only with what settings.bicep says", () => {
  assert.ok(revision.scale.minReplicas >= 1);
  assert.equal(configuration.ingress.targetPort, "[variables('port')]");
  const dockerfile = readFileSync(join(repository, "Dockerfile"), "utf8");
  assert.ok(dockerfile.includes(`FLOWDESK_LISTEN=0.0.0.0:${template.variables.port} `));
  assert.match(container.env, /^\[__bicep\.variables\(/);
  assert.match(configuration.secrets, /^\[__bicep\.secrets\(/);
  assert.deepEqual([container.command, container.args], [undefined, undefined]);

  const manual = readFileSync(join(repository, "docs/configuration.md"), "utf8");
  const secrets = [...configuration.secrets.matchAll(/'(FLOWDESK_\w+)', parameters\('(\w+)'\)/g)];
  assert.ok(secrets.length > 0);
  for (const [, variable, parameter] of secrets) {
    assert.ok(manual.includes(`\`${variable}\``), variable);
    assert.equal(template.parameters[parameter].type, "securestring");
  }
});

test("the database's subnet keeps its way to Azure Storage", () => {
  const network = JSON.stringify(template.resources.network.properties.template.resources);
  assert.match(network, /flexibleServers', createArray\(createObject\('service', 'Microsoft\.Storage'/);
});

test("without dataverseUrls it watches Logic Apps as the managed identity, for signed-in users only", async (t) => {
  const [arm, issuer] = [await startArm(t), await startIssuer(t)];
  const [identity, mainJob] = [await startManagedIdentity(t, arm), prepareMainJob(arm)];
  const program = await deploy(t, {
    issuer,
    sources: ["logic-apps"],
    secrets: { FLOWDESK_METRICS_TOKEN: "for-prometheus" },
    fakes: { ...identity.env, FLOWDESK_ARM_API: arm.origin },
  });
  const url = await urlOf(program);
  const get = (path, headers) => send(new URL(path, url).href, { headers });
  assert.equal((await get(template.variables.healthz.httpGet.path)).status, 200);
  assert.equal((await get("/metrics", { authorization: "Bearer for-prometheus" })).status, 200);
  await until(() => arm.requestsTo("runs").length > 0);

  const ingress = { host: new URL(publicUrl).host, "x-forwarded-proto": "https" };
  const { resource, scopes_supported } = (await get("/.well-known/oauth-protected-resource/mcp", ingress)).json;
  assert.equal(issuer.grants.refusalOfTarget(resource, scopes_supported[0]), undefined);
  const token = await issuer.token("ada");
  assert.equal((await initialize(url, ingress)).status, 401);
  assert.equal((await initialize(url, { ...ingress, authorization: `Bearer ${token}` })).status, 200);
  await mainJob(await new User().connect(t, url, { token }));
  assert.equal(arm.resubmits[0].user, "managed");
  assert.equal(identity.requests[0].get("client_id"), "the-identity");
});

test("with dataverseUrls it watches Power Automate as the managed identity", async (t) => {
  const [dataverse, issuer] = [await startDataverse(t), await startIssuer(t)];
  dataverse.addFailure(dataverse.addFlow("Invoices"), 5);
  assert.match(
    template.parameters.sources.defaultValue,
    /empty\(parameters\('dataverseUrls'\)\).*'logic-apps'.*'dataverse'/,
  );
  const { env } = await startManagedIdentity(t, dataverse);
  const program = await deploy(t, { issuer, sources: ["dataverse"], dataverseUrls: [dataverse.origin], fakes: env });
  const user = await new User().connect(t, await urlOf(program), { token: await issuer.token("ada") });
  assert.equal((await user.loaded("flow_health")).totals.open, 1);
});

test("with the client secret, each user reaches Power Automate with their own rights", async (t) => {
  const cloud = await startCloud(t);
  const [issuer, mainJob] = [await startIssuer(t, cloud), prepareMainJob(cloud)];
  const program = await deploy(t, {
    issuer,
    sources: ["power-automate"],
    secrets: { FLOWDESK_CLIENT_SECRET: clientSecret },
    fakes: { FLOWDESK_FLOW_API: cloud.origin },
  });
  await mainJob(await new User().connect(t, await urlOf(program), { token: await issuer.token("ada") }));
  assert.equal(cloud.resubmits[0].user, "ada");
});

test("Power Automate without the client secret does not start, and says what it needs", async (t) => {
  const fakes = { FLOWDESK_FLOW_API: (await startCloud(t)).origin };
  const program = await deploy(t, { issuer: await startIssuer(t), sources: ["power-automate"], fakes });
  assert.equal(await program.exited, 1);
  assert.match(program.stderr, /needs --client-id and FLOWDESK_CLIENT_SECRET/);
});
