// Starts the engine from the module that the page has compiled. The engine then takes the messages over.
import {initSync} from './worker/glue.js';
import {setMain} from './parts.js';

/**
 * The page fetches and compiles for all its workers.
 * @param {MessagePort} page
 * @param {string} file
 * @returns {Promise<WebAssembly.Module>}
 */
function askForPart(page, file) {
  const {port1, port2} = new MessageChannel();
  page.postMessage(file, [port2]);
  return new Promise((resolve, reject) => port1.onmessage = ({data}) => data ? resolve(data) : reject(new Error(file)));
}

self.addEventListener('message', ({data, ports: [page]}) => setMain(initSync({module: data}), (file) => askForPart(page, file)), {once: true});

// The page hears only of errors, and must learn of every way in which the engine can stop.
self.addEventListener('unhandledrejection', ({reason}) => reportError(reason));
