// Teams' Workflows webhook and Slack's incoming webhook, as far as their formats and limits are public.
import { text } from "node:stream/consumers";
import type { Json } from "../support/data.ts";
import { listen } from "../support/http.ts";
import type { Scope } from "../support/scope.ts";

const takes = {
  teams: (body: Json, size: number) =>
    size < 28_672 &&
    body.type === "message" &&
    body.attachments[0].contentType === "application/vnd.microsoft.card.adaptive" &&
    body.attachments[0].contentUrl === null &&
    body.attachments[0].content.type === "AdaptiveCard",
  slack: (body: Json) =>
    typeof body.text === "string" && body.blocks.every(({ text }: Json) => text.text.length <= 3000),
};

export async function startChannel(scope: Scope, format: keyof typeof takes) {
  const [messages, posted]: [Json[], number[]] = [[], []];
  const origin = await listen(scope, async (request, response) => {
    const raw = await text(request);
    const body = JSON.parse(raw);
    if (channel.refusal) return response.writeHead(channel.refusal).end("channel_not_found");
    if (request.headers.authorization || !takes[format](body, Buffer.byteLength(raw))) {
      return response.writeHead(400).end("invalid_payload");
    }
    if (channel.connectorError) {
      return response.end(`Microsoft Teams endpoint returned HTTP error ${channel.connectorError} with ContextId 1.`);
    }
    // The trigger accepts any number. The Flow bot posts 25 in five minutes, and the rest are lost.
    const recent = posted.filter((at) => at > Date.now() - 300_000);
    if (format === "teams" && recent.length >= 25) return response.writeHead(202).end();
    posted.push(Date.now());
    messages.push(body);
    response.writeHead(format === "teams" ? 202 : 200).end();
  });
  const url = `${origin}/hook?sig=SecretChannelKey`;
  const channel = {
    url,
    args: ["--alert-format", format],
    env: { FLOWDESK_ALERT_URL: url },
    messages,
    refusal: 0,
    /** Acts as an Office 365 connector, which answers 200 and names this status in the body. */
    connectorError: 0,
  };
  return channel;
}
