// Stands where Copilot's extension would: hands each prompt to the test's model, and calls the tool that it chooses.
import assert from "node:assert/strict";
import { chat, commands, lm, type ChatRequest, type ChatResponseStream } from "vscode";
import { eventually } from "../../support/wait.ts";
import type { Move } from "../model.ts";

export async function activate(): Promise<void> {
  // The chat sends no prompt unless a model can be selected. Nothing is asked of this one.
  lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [
      {
        id: "scripted",
        name: "Scripted model",
        family: "scripted",
        version: "1",
        maxInputTokens: 100_000,
        maxOutputTokens: 1000,
        capabilities: { toolCalling: true },
        isDefault: true,
        isUserSelectable: true,
      },
    ],
    provideLanguageModelChatResponse: async () => {},
    provideTokenCount: async () => 1,
  });
  chat.createChatParticipant("flowdesk.agent", (request, _, stream) => answer(request, stream));
  // The chat's picker lists a provider's models only once somebody has asked for them.
  await lm.selectChatModels();
}

async function answer(
  { prompt, references, toolInvocationToken }: ChatRequest,
  stream: ChatResponseStream,
): Promise<void> {
  const move: Move = await (
    await tellModel("prompt", { prompt, attachments: references.map(({ value }) => value) })
  ).json();
  if (move.tool) {
    const name = `mcp_flowdesk_${move.tool}`;
    await startServerOf(name);
    const { content } = await lm.invokeTool(name, { input: move.args ?? {}, toolInvocationToken });
    await tellModel(
      "result",
      content.map(({ value }) => value).filter((value) => typeof value === "string"),
    );
  }
  if (move.say) stream.markdown(move.say);
}

/** A prompt starts only the MCP servers that VS Code knows by then, and it may not have read `mcp.json` yet. */
function startServerOf(tool: string): Promise<void> {
  const isOffered = () => lm.tools.some(({ name }) => name === tool);
  return eventually(async () => {
    if (!isOffered()) await commands.executeCommand("workbench.mcp.startServer", "*");
    assert.ok(isOffered(), `VS Code does not offer ${tool}`);
  }, 120_000);
}

function tellModel(what: "prompt" | "result", body: unknown): Promise<Response> {
  return fetch(`${process.env.SCRIPTED_MODEL}/${what}`, { method: "POST", body: JSON.stringify(body) });
}
