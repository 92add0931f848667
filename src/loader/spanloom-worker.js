// Starts the engine from the module that the page has compiled. The engine then takes the messages over.
import {initSync} from './worker.js';

self.addEventListener('message', (/** @type {MessageEvent<WebAssembly.Module>} */ {data}) => initSync({module: data}), {once: true});

// The page hears only of errors, and must learn of every way in which the engine can stop.
self.addEventListener('unhandledrejection', ({reason}) => reportError(reason));
