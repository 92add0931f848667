// Starts the page's engine in this thread.
import fs from 'node:fs';
import path from 'node:path';
import {pathToFileURL} from 'node:url';

import {SITE, buildFolder} from './package.js';

/** What the engine needs here but not in a browser. */
const OWN_FILES = path.join(SITE, 'command');

/** @param {string} name */
export function compile(name) {
  const folder = name === 'worker_command.wasm' ? OWN_FILES : path.join(SITE, buildFolder());
  return WebAssembly.compile(fs.readFileSync(path.join(folder, name)));
}

/** @param {WebAssembly.Module} module The main one. Threads that share it share its optimised code. */
export async function startEngine(module) {
  /** @type {{start: import('../loader/single-file.js').StartEngine}} */
  const {start} = await import(pathToFileURL(path.join(OWN_FILES, 'headless.js')).href);
  return start(module, compile);
}
