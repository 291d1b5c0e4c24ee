// The manual and the licences, checked against the code.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import satisfies from "spdx-satisfies";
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
  for (const page of globSync(["README.md", "docs/**/*.md", "widget/*/README.md"], { cwd: repository })) {
    for (const target of found(read(page), /\]\((?!https?:)([^)#]+)/g))
      assert.ok(existsSync(join(repository, dirname(page), target)), `${page}: ${target}`);
  }
});

test("every Rust dependency has a permissive licence, or MPL-2.0", () => {
  const allowed = [
    "MIT",
    "MIT-0",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "Zlib",
    "BSL-1.0",
    "CC0-1.0",
    "Unicode-3.0",
    "CDLA-Permissive-2.0",
    "MPL-2.0",
  ];
  const metadata = execFileSync("cargo", ["metadata", "--format-version=1", "--locked"], {
    cwd: repository,
    maxBuffer: 2 ** 28,
  });
  const refused = JSON.parse(metadata).packages.filter(
    ({ license }) => !license || !satisfies(license.replace(/ ?\/ ?/g, " OR "), allowed),
  );
  assert.deepEqual(
    refused.map(({ name, license }) => `${name}: ${license}`),
    [],
  );
});
