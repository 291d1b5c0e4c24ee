// Runs in the widget's frame before the widget: `window.openai`, as a skybridge host provides it.
const { functions, ...globals } = JSON.parse(window.name);
const waiting: { resolve: (value: unknown) => void; reject: (error: Error) => void }[] = [];

window.addEventListener("message", ({ data }) =>
  data.error ? waiting[data.answers]?.reject(new Error(data.error)) : waiting[data.answers]?.resolve(data.value),
);

function remote(name: string) {
  return (...values: unknown[]) =>
    new Promise((resolve, reject) =>
      parent.postMessage({ openai: name, values, call: waiting.push({ resolve, reject }) - 1 }, "*"),
    );
}

const remotes = Object.fromEntries((functions as string[]).map((name) => [name, remote(name)]));
Object.assign(window, { openai: { displayMode: "inline", maxHeight: 560, ...globals, ...remotes } });
export {};
