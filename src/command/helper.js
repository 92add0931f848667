// A thread that reads chunks of a large file for the main one.
import {parentPort, workerData} from 'node:worker_threads';

import {startEngine} from './engine.js';
import {read} from './inputs.js';

/** @typedef {[file: import('./inputs.js').Contents, offset: number, length: number]} Part */

const parent = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);

/** Buffers that were filled here. They are used again, and never sent. @type {WeakSet<ArrayBuffer>} */
const own = new WeakSet();
/** @type {ArrayBuffer | undefined} */
let spare;

/**
 * Undefined if a part cannot be read.
 * @param {Part[]} parts
 */
function textOf(parts) {
  const size = parts.reduce((sum, part) => sum + part[2], 0);
  const buffer = spare && spare.byteLength >= size ? spare : new ArrayBuffer(size);
  spare = undefined;
  own.add(buffer);
  let filled = 0;
  return parts.every(([file, offset, length]) => read(file, offset, new Uint8Array(buffer, (filled += length) - length, length))) ? buffer : undefined;
}

(await startEngine(workerData)).help({
  /** @param {(event: {data: unknown[]}) => void} listener */
  set onmessage(listener) {
    parent.on('message', ([task, text]) => listener({data: [task, Array.isArray(text) ? textOf(text) : text]}));
  },

  /** @type {(message: [Uint8Array, ArrayBuffer], moved: ArrayBuffer[]) => void} */
  postMessage([reply, buffer], moved) {
    if (own.has(buffer)) spare = buffer;
    parent.postMessage([reply, own.has(buffer) ? undefined : buffer], moved.filter((part) => !own.has(part)));
  },
});
