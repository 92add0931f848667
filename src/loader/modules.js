// Links the modules of a wasm binary that are fetched only when they are needed. src/xtask splits them off.

/** @typedef {(file: string) => Promise<WebAssembly.Module>} Compile */

/** @type {{shared: WebAssembly.Exports, compile: Compile}} */
let main;

/**
 * @template T
 * @param {(key: string) => Promise<T>} make
 * @returns {(key: string) => Promise<T>} It makes each thing once, but tries again after a failure.
 */
export function once(make) {
  /** @type {Map<string, Promise<T>>} */
  const made = new Map();
  return (key) => {
    const thing = made.get(key) ?? make(key);
    made.set(key, thing);
    thing.catch(() => made.delete(key));
    return thing;
  };
}

/**
 * @param {object} exports Those of the main module, whose memory and table the others share.
 * @param {Compile} compile
 */
export function setMain(exports, compile) {
  main = {shared: /** @type {WebAssembly.Exports} */ (exports), compile};
}

export const link = once(async (file) => {
  const module = await main.compile(file), imports = {__wasm_split: main.shared};
  for (const chunk of WebAssembly.Module.customSections(module, 'chunk')) new WebAssembly.Instance(new WebAssembly.Module(chunk), imports);
  return WebAssembly.instantiate(module, imports);
});

/**
 * @param {string[]} files
 * @returns {(callback: number, argument: number) => Promise<void>} What the binary calls to have a module loaded.
 */
export function loaderOf(files) {
  return async (callback, argument) => {
    const outcomes = await Promise.allSettled(files.map(link));
    const table = /** @type {WebAssembly.Table} */ (main.shared.__indirect_function_table);
    table.get(callback)(argument, outcomes.every(({status}) => status === 'fulfilled'));
  };
}
