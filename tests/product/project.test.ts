// The manual and the layers, checked against the code.
import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { notices } from "../../packaging/notices.ts";
import { runCli } from "../support/process.ts";
import { repository } from "../support/scope.ts";
import { startServer } from "../support/server.ts";

const read = (path) => readFileSync(join(repository, path), "utf8");
const found = (text, pattern) => [...new Set([...text.matchAll(pattern)].map((match) => match[1]))].sort();

test("the tool reference lists exactly the tools and their arguments", async (t) => {
  const { tools } = await (await startServer(t)).client.listTools();
  const rows = [...read("docs/tools.md").matchAll(/^\| `(\w+)` \|([^|]*)\| (reads|writes) \|/gm)];
  const documented = rows.map(([, name, args, effect]) => [name, { args: found(args, /`(\w+\??)`/g), effect }]);
  const live = tools.map(({ name, inputSchema: { properties, required = [] }, annotations }) => {
    const args = Object.keys(properties).map((arg) => (required.includes(arg) ? arg : `${arg}?`));
    return [name, { args: args.sort(), effect: annotations.readOnlyHint ? "reads" : "writes" }];
  });
  assert.deepEqual(Object.fromEntries(documented), Object.fromEntries(live));
});

test("the configuration page lists exactly the flags, and each flag has its variable", async (t) => {
  const helpOf = async (command) => {
    const { stdout } = await runCli(t, [...command, "-h"]);
    const subcommands = found(/^Commands:\n((?: .*\n)+)/m.exec(stdout)?.[1] ?? "", /^ {2}([a-z][\w-]*)/gm).filter(
      (name) => name !== "help",
    );
    return stdout + (await Promise.all(subcommands.map((name) => helpOf([...command, name])))).join("");
  };
  const [help, page] = [await helpOf([]), read("docs/configuration.md")];
  const flags = found(help, /^ {6}--([a-z-]+)/gm);
  assert.deepEqual(found(page, /[` ]--([a-z-]+)/g), flags);
  const variables = flags.map((flag) => `FLOWDESK_${flag.toUpperCase().replaceAll("-", "_")}`);
  for (const variable of variables) assert.ok(help.includes(variable), variable);
  for (const variable of found(help, /(FLOWDESK_\w+)/g))
    assert.ok(variables.includes(variable) || page.includes(variable), variable);
});

test("every link between the pages leads somewhere", () => {
  for (const page of globSync(["README.md", "docs/**/*.md", "CHANGELOG.md", "kit/*/README.md"], { cwd: repository })) {
    for (const target of found(read(page), /\]\((?!https?:)([^)#]+)/g))
      assert.ok(existsSync(join(repository, dirname(page), target)), `${page}: ${target}`);
  }
});

test("a release's notices name the crates of the server and the widget with their texts, and no test's", () => {
  const text = notices();
  for (const part of [/^axum \S+: MIT https/m, /^leptos \S+: MIT/m, /Copyright \(c\) Tokio Contributors/])
    assert.match(text, part);
  assert.doesNotMatch(text, /^(proptest|flowdesk-shared) /m);
});

/** As in docs/architecture.md: each part of the server may use only those on later lines. */
const layers = `
  app
  orders automation/tests automation/erasure
  automation/runs automation/flows automation/health automation/decisions automation/activity automation/alerts
  automation/findings automation/recovery
  automation/router
  automation/context
  automation/history
  automation/inspect/versions
  automation/records automation/inspect/diagnosis
  automation/inspect/family
  automation/inspect/run_data
  automation/sources
  platform/outbox platform/table platform/tool
  platform/store platform/identity platform/jobs
  platform/net platform/cache
  model
  support`
  .trim()
  .split("\n")
  .map((line) => line.trim().split(" "));

function partOf(path: string) {
  const whole = `${path}/`.replace(/^automation\/(Context|PlanSettings|\{)/, "automation/context/");
  const inner = whole
    .replace(/^automation\/Router\b/, "automation/router")
    .replace("automation/mod/", "automation/tests/");
  return layers.flat().find((part) => inner.startsWith(`${part}/`));
}

const sources = globSync("*/**/*.rs", { cwd: join(repository, "server/src") })
  .map((file) => file.replaceAll("\\", "/"))
  .map((file) => ({ file, part: partOf(file.replace(/\.rs$/, "")), text: read(`server/src/${file}`) }));

function mayUse(own, used) {
  const level = (part) => layers.findIndex((layer) => layer.includes(part));
  return own && (own === used || (level(used) > level(own) && !(own === "orders" && used.startsWith("automation"))));
}

test("the server's parts use only the layers below them, and orders and automation not each other", () => {
  const faults = sources.flatMap(({ file, part, text }) =>
    found(text, /(?<!pub\(in )crate::((?:\w+::)+(?:\w+|\{))/g)
      .filter((path) => !mayUse(part, partOf(path.replaceAll("::", "/"))))
      .map((path) => `${file} uses ${path}`),
  );
  assert.deepEqual([sources.length > 100, faults], [true, []]);
});

test("the same holds for the queries that parts add to the store, which need no import", () => {
  const queriesIn = (text) =>
    found(text, /^impl (?:History)?(?:Store|Write) \{$([^]*?)^\}/gm).flatMap((block) => found(block, /fn (\w+)/g));
  const queries = sources.flatMap(({ part, text }) => queriesIn(text).map((name) => ({ name, part })));
  const faults = sources.flatMap(({ file, part, text }) =>
    found(text, /\b(?:store|write)(?:\(\))?\s*\.(\w+)\(/g)
      .map((name) => queries.filter((query) => query.name === name))
      .filter((homes) => homes.length > 0 && !homes.some((home) => mayUse(part, home.part)))
      .map(([home]) => `${file} uses ${home.name} of ${home.part}`),
  );
  assert.deepEqual([queries.length > 100, faults], [true, []]);
});
