// Runs in the widget's frame before the widget: `window.openai`, as a skybridge host provides it.
const { functions, ...globals } = JSON.parse(window.name);
const waiting: ((value: unknown) => void)[] = [];

window.addEventListener("message", ({ data }) => waiting[data.answers]?.(data.value));

function remote(name: string) {
  return (...values: unknown[]) =>
    new Promise((resolve) => parent.postMessage({ openai: name, values, call: waiting.push(resolve) - 1 }, "*"));
}

const remotes = Object.fromEntries((functions as string[]).map((name) => [name, remote(name)]));
Object.assign(window, { openai: { displayMode: "inline", maxHeight: 560, ...globals, ...remotes } });
export {};
