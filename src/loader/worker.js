// Starts the engine from the module that the page has compiled. Messages that are arrays are the engine's.
import {initSync} from './worker/glue.js';
import {link, setMain} from './modules.js';

/** @type {Map<string, (module: WebAssembly.Module | null) => void>} */
const awaitedModules = new Map();

/**
 * The page fetches and compiles for all its workers.
 * @param {string} file
 * @returns {Promise<WebAssembly.Module>}
 */
function requestModule(file) {
  self.postMessage(file);
  return new Promise((resolve, reject) => awaitedModules.set(file, (module) => module ? resolve(module) : reject(new Error(file))));
}

self.addEventListener('message', (event) => {
  const {data} = event;
  if (Array.isArray(data)) return;
  event.stopImmediatePropagation();
  if (data instanceof WebAssembly.Module) setMain(initSync({module: data}), requestModule);
  else if (typeof data === 'string') link(data).catch(() => {});
  else awaitedModules.get(data.file)?.(data.module);
});

// The page hears only of errors, and must learn of every way in which the engine can stop.
self.addEventListener('unhandledrejection', ({reason}) => reportError(reason));
