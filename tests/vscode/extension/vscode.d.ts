// As much of VS Code's API as main.ts uses. @types/vscode lacks the proposed parts.
declare module "vscode" {
  export interface ChatRequest {
    prompt: string;
    references: { value: unknown }[];
    toolInvocationToken: unknown;
  }

  export interface ChatResponseStream {
    markdown(text: string): void;
  }

  export const chat: {
    createChatParticipant(
      id: string,
      handler: (request: ChatRequest, context: unknown, stream: ChatResponseStream) => Promise<void>,
    ): unknown;
  };

  export const commands: {
    executeCommand(command: string, ...args: unknown[]): Promise<unknown>;
  };

  export const lm: {
    tools: { name: string }[];
    invokeTool(
      name: string,
      options: { input: object; toolInvocationToken: unknown },
    ): Promise<{ content: { value?: unknown }[] }>;
    selectChatModels(): Promise<unknown>;
    registerLanguageModelChatProvider(vendor: string, provider: object): unknown;
  };
}
