// Starts the app as WebAssembly where the page's policy allows that, and else as its translation.

/** @typedef {(imports: WebAssembly.Imports) => WebAssembly.Exports} Instantiate */
/** @typedef {((...values: number[]) => unknown) & { place?: number }} Linked */
/** @typedef {(all: Linked[]) => void} Bind */

(async () => {
  const digits = new Uint8Array(127);
  for (let code = 32, digit = 0; code < digits.length; code++) {
    if (!'"\\<$'.includes(String.fromCharCode(code))) digits[code] = digit++;
  }

  /** @param {string} name */
  const packed = (name) => /** @type {HTMLScriptElement} */ (document.getElementById(`packed-${name}`));

  /**
   * Undoes `pack.rs`.
   * @param {string} name
   */
  function unpack(name) {
    const text = new TextEncoder().encode(packed(name).text);
    const bytes = new Uint8Array(text.length);
    let length = 0;
    for (let at = 0, bits = 0, count = 0; at < text.length; at += 2) {
      bits |= (digits[text[at]] + 91 * digits[text[at + 1]]) << count;
      for (count += 13; count > 7; count -= 8, bits >>= 8) bytes[length++] = bits;
    }
    const { readable, writable } = new DecompressionStream("deflate");
    const writer = writable.getWriter();
    void writer.write(bytes.subarray(0, Number(packed(name).dataset.length)));
    void writer.close();
    return new Response(readable);
  }

  /**
   * Runs a script, and gives the function that it provides.
   * @param {string} text
   */
  function run(text) {
    /** @type {HTMLScriptElement & { provided?: unknown }} */
    const script = document.createElement("script");
    script.text = text;
    document.head.append(script);
    script.remove();
    return script.provided;
  }

  /**
   * Stands in for the scripts' functions, and loads a script when one of them is called. See `translation.rs`.
   * @param {string[]} scripts
   * @param {number[]} sizes How many functions each has.
   * @param {() => unknown[]} shared
   */
  function link(scripts, sizes, shared) {
    const all = /** @type {Linked[]} */ (shared());
    /** @type {Bind[]} */
    const binds = [];
    const bind = () => {
      Object.assign(all, shared());
      binds.forEach((bindOne) => bindOne(all));
    };
    sizes.forEach((size, part) => {
      const first = all.length;
      const load = () => {
        const [functions, bindOne] = /** @type {() => [Linked[], Bind]} */ (run(scripts[part]))();
        scripts[part] = "";
        all.splice(first, size, ...functions);
        binds.push(bindOne);
        bind();
        const table = /** @type {(Linked | null)[]} */ (shared()[0]);
        table.forEach((entry, at) => (table[at] = entry?.place ? all[entry.place] : entry));
      };
      for (let place = first; place < first + size; place++) {
        /** @type {Linked} */
        const standIn = (...values) => {
          if (all[place] === standIn) load();
          return all[place](...values);
        };
        standIn.place = place;
        all.push(standIn);
      }
    });
    return [all, bind];
  }

  /** @returns {Promise<Instantiate>} */
  async function translation() {
    // All of it is unpacked before the start, since a call cannot wait for that.
    const [main, ...scripts] = (await unpack("js").text()).split("\0");
    const instantiate = /** @type {(imports: WebAssembly.Imports, link: unknown) => WebAssembly.Exports} */ (run(main));
    return (imports) => instantiate(imports, link.bind(null, scripts));
  }

  /** @returns {Promise<Instantiate>} */
  async function compile() {
    const module = await WebAssembly.compile(await unpack("wasm").arrayBuffer());
    return (imports) => new WebAssembly.Instance(module, imports).exports;
  }

  // Only compiling tells: under a strict policy `WebAssembly` is there and even validates.
  function mayCompile() {
    try {
      return Boolean(new WebAssembly.Module(Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)));
    } catch {
      return false;
    }
  }

  // A server may leave the module out for a host that forbids it.
  const engine = packed("wasm") && mayCompile() ? "wasm" : "js";
  document.documentElement.dataset.engine = engine;
  const [instantiate, start, memory, style] = await Promise.all([
    engine === "wasm" ? compile() : translation(),
    /** @type {Promise<(standIn: object) => void>} */ (unpack("glue").text().then(run)),
    unpack("memory").arrayBuffer(),
    unpack("style").text(),
  ]);
  document.head.appendChild(document.createElement("style")).textContent = style;
  start({
    Module: class {},
    Instance: class {
      /**
       * @param {unknown} _module
       * @param {WebAssembly.Imports} imports
       */
      constructor(_module, imports) {
        this.exports = instantiate(imports);
        const { buffer } = /** @type {WebAssembly.Memory} */ (this.exports.memory);
        new Uint8Array(buffer).set(new Uint8Array(memory), Number(packed("memory").dataset.offset));
      }
    },
  });
})().catch((/** @type {unknown} */ error) => {
  document.body.textContent = `This view could not start: ${String(error)}`;
  throw error;
});
