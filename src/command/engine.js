// Starts the page's engine in this thread.
import fs from 'node:fs';
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import v8 from 'node:v8';

import {SITE, buildFolder} from './package.js';

/** What the engine needs here but not in a browser. */
const OWN_FILES = path.join(SITE, 'command');

// Node 20 optimises code that has hardly run, and waits for that before it exits. A small report would take twice as long.
if (process.versions.node.startsWith('20.')) v8.setFlagsFromString('--wasm-tiering-budget=20000000');

/**
 * Not WebAssembly.compile, which would wait behind the optimising compiler.
 * @param {string} name
 */
export async function compile(name) {
  const folder = name === 'worker_command.wasm' ? OWN_FILES : path.join(SITE, buildFolder());
  return new WebAssembly.Module(fs.readFileSync(path.join(folder, name)));
}

/** @param {WebAssembly.Module} module The main one. Threads that share it share its optimised code. */
export async function startEngine(module) {
  /** @type {{start: import('../loader/single-file.js').StartEngine}} */
  const {start} = await import(pathToFileURL(path.join(OWN_FILES, 'headless.js')).href);
  return start(module, compile);
}
