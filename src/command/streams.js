// Reads and writes descriptors at once. The engine does not pause for a stream to drain.
import fs from 'node:fs';

const PAUSE = new Int32Array(new SharedArrayBuffer(4));

/** @param {unknown} error */
const codeOf = (error) => /** @type {NodeJS.ErrnoException} */ (error).code;

/**
 * The process at the other end of a pipe may have made it non-blocking.
 * @param {() => number} transfer
 */
export function whenReady(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      // On Windows, this is how a pipe ends.
      if (codeOf(error) === 'EOF') return 0;
      if (codeOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(PAUSE, 0, 0, 1);
    }
  }
}

/**
 * False if the reader has gone.
 * @param {number} descriptor
 * @param {Uint8Array} bytes
 */
export function writeAll(descriptor, bytes) {
  try {
    for (let written = 0; written < bytes.length;) written += whenReady(() => fs.writeSync(descriptor, bytes, written));
    return true;
  } catch (error) {
    if (codeOf(error) === 'EPIPE') return false;
    throw error;
  }
}
