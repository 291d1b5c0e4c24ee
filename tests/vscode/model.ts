// The scripted model. It lives in the test's process, so that a test knows all that a model would have been told.
import { json } from "node:stream/consumers";
import type { Json } from "../support/data.ts";
import { listen, respond } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";
import type { Args } from "../support/user.ts";

/** How the model answers a prompt: with a tool's call, with words, or with both. */
export interface Move {
  tool?: string;
  args?: Args;
  say?: string;
}

export interface Turn {
  prompt: string;
  /** What was attached to the prompt, such as the widgets' notes. */
  attachments: Json[];
  /** The texts that VS Code made of the tool's result. */
  result?: string[];
}

export interface Model {
  url: string;
  nextMove: Move;
  turns: Turn[];
}

export async function startModel(scope: Scope): Promise<Model> {
  const model: Model = { url: "", nextMove: {}, turns: [] };
  model.url = await listen(scope, async (request, response) => {
    const body: Json = await json(request);
    if (request.url === "/prompt") model.turns.push(body);
    else model.turns.at(-1)!.result = body;
    respond(response, { status: 200, body: model.nextMove });
  });
  return model;
}
