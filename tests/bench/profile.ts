// Records which of the widget's functions its first screens call, as widget/profile.txt. Run `trunk build` before and after.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { CallToolResult } from "@modelcontextprotocol/client";
import { openChat, startBrowser, type Chat } from "../browser/chat.ts";
import { repository, tempDir, withScope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";

declare const traced: Set<string>;

async function called(chat: Chat): Promise<Set<string>> {
  await chat.page.waitForTimeout(3000);
  return new Set(await chat.widget.locator("html").evaluate(() => [...traced]));
}

await withScope(async (scope) => {
  const file = join(tempDir(scope), "traced.html");
  execFileSync("cargo", ["run", "--quiet", "--package", "mcp-app-bundle", "--", "--trace", "--out", file], {
    cwd: repository,
    env: { ...process.env, TRUNK_STAGING_DIR: "dist" },
    stdio: "inherit",
  });
  const html = readFileSync(file, "utf8").replace("<head>", "<head><script>var traced = new Set()</script>");
  const [server, browser] = [await startServer(scope, { readsDemo: true }), await startBrowser(scope)];
  const moments = new Map<string, Set<string>>();
  const screens = {
    list_flow_runs: [{}, { limit: 50 }, { status: "Failed" }, { search: "4711" }],
    flow_health: [{}, { environment: "demo-sandbox" }],
    order_office_supplies: [{}],
  };
  for (const [name, calls] of Object.entries(screens)) {
    for (const args of calls) {
      await server.loaded(name, args);
      const result = (await server.client.callTool({ name, arguments: args })) as CallToolResult;
      // Hosts say more or less about themselves.
      const context = Object.keys(args).length ? {} : { theme: "dark" as const, timeZone: "Europe/Berlin" };
      const chat = await openChat(scope, browser, server, name, { html, args, result, context, holdsCalls: true });
      moments.set(name, new Set([...(moments.get(name) ?? []), ...(await called(chat))]));
      await chat.page.close();
    }
  }

  // What follows the first screen: reading afresh, and the first clicks.
  const chat = await openChat(scope, browser, server, "list_flow_runs", { html });
  await chat.widget.locator("[id^=expand]").first().click();
  await chat.widget.locator(".diagnosis").waitFor();
  await chat.button("Run again").first().click();
  const first = new Set([...moments.values()].flatMap((shapes) => [...shapes]));
  moments.set("clicks", new Set([...(await called(chat))].filter((shape) => !first.has(shape))));

  const lines = [...moments].map(([name, shapes]) => `${name}: ${[...shapes].sort().join(" ")}\n`);
  writeFileSync(join(repository, "widget/profile.txt"), lines.join(""));
});
