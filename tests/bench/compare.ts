// Flowdesk and its TypeScript peer, in turn, with the same 50 runs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { engines, startBrowser } from "../browser/chat.ts";
import { writeFile } from "../support/files.ts";
import { freePort, listen, rpc } from "../support/http.ts";
import { launch, Program } from "../support/process.ts";
import { withScope, type Scope } from "../support/scope.ts";
import { startServer } from "../support/server.ts";
import { sleep } from "../support/wait.ts";
import { timeDrawing } from "./drawing.ts";
import { inTurn, load, median, quietly, row } from "./measure.ts";

const call = { name: "list_flow_runs", arguments: { limit: 50 } };
const resource = { uri: "ui://flow-runs/mcp-app.html" };

type Start = (scope: Scope, port: number) => Promise<Program>;

function bundle(name: string, platform: "node" | "browser"): string {
  const entryPoints = [join(import.meta.dirname, "peer", name)];
  return buildSync({ entryPoints, bundle: true, minify: true, platform, write: false }).outputFiles[0].text;
}

async function started(scope: Scope, start: Start) {
  const port = await freePort();
  const [url, began] = [`http://127.0.0.1:${port}/mcp`, performance.now()];
  const program = await start(scope, port);
  for (;;) {
    const answer = await rpc(url, "tools/call", call).catch(() => sleep(1));
    if (!answer) continue;
    const taken = performance.now() - began;
    assert.equal(answer.json.result.structuredContent.runs.length, 50);
    return { program, url, taken };
  }
}

async function serverFigures(start: Start) {
  const startMs = median(await inTurn(9, () => withScope(async (scope) => (await started(scope, start)).taken)));
  return withScope(async (scope) => {
    const { program, url } = await started(scope, start);
    await sleep(2000);
    const idle = program.memory.now;
    await load(url, "tools/call", call, 3);
    const lists = await inTurn(3, () => load(url, "tools/call", call, 8));
    const reads = await inTurn(3, () => load(url, "resources/read", resource, 5));
    return {
      "`list_flow_runs`, a second": median(lists.map(({ rate }) => rate)),
      "`list_flow_runs`, p99 in ms": median(lists.map(({ p99 }) => p99)),
      "`resources/read`, a second": median(reads.map(({ rate }) => rate)),
      "Idle memory, MiB": idle,
      "Peak memory, MiB": program.memory.peak,
      "Start to first answer, ms": startMs,
    };
  });
}

await withScope(async (scope) => {
  const first = await startServer(scope, { readsDemo: true });
  const { result } = (await rpc(first.url, "tools/call", call)).json;
  const ourHtml: string = (await rpc(first.url, "resources/read", resource)).json.result.contents[0].text;
  await first.program.signal("SIGTERM");
  const script = bundle("view.ts", "browser").replaceAll("</script", "<\\/script");
  const html = `<!doctype html><html><head></head><body><table></table><script>${script}</script></body></html>`;
  const files = [
    writeFile(scope, "peer.cjs", bundle("server.ts", "node")),
    writeFile(scope, "fixture.json", JSON.stringify({ html, result })),
  ];

  row("Measure", "TypeScript", "Flowdesk", "Ratio");
  const both = (name: string, theirs: number, ours: number) => row(name, theirs, ours, ours / theirs);
  if (process.argv[2] !== "drawing") {
    const ours = await serverFigures((scope, port) =>
      launch(scope, ["--listen", `127.0.0.1:${port}`], { dataDir: first.dataDir, through: quietly }),
    );
    const theirs = await serverFigures(
      async (scope, port) => new Program(scope, process.execPath, [files[0], String(port), files[1]]),
    );
    for (const [name, figure] of Object.entries(theirs)) both(name, figure, ours[name as keyof typeof ours]);
  }

  const [browser, blank] = [
    await startBrowser(scope),
    await listen(scope, (_, response) => response.end("<!doctype html>")),
  ];
  for (const engine of engines) {
    const draw = (page: string) => timeDrawing(browser, blank, page, engine, result);
    const pairs = await inTurn(15, async () => [await draw(html), await draw(ourHtml)]);
    const [theirs, ours] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
    both(`First row, \`${engine}\`, ms`, theirs, ours);
    const clicks = await inTurn(9, () => timeDrawing(browser, blank, ourHtml, engine, result, true));
    both(`First click, \`${engine}\`, against the peer's first row, ms`, theirs, median(clicks));
  }
  both("Widget file, kB", Buffer.byteLength(html) / 1000, Buffer.byteLength(ourHtml) / 1000);
});
