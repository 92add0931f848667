// Writes a file so that a failure leaves the old one whole.
import {randomBytes} from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import {pipeline} from 'node:stream/promises';

/**
 * Creates an empty file beside `file`, with its permissions, that can be renamed over it.
 * @param {string} file
 */
export function temporaryBeside(file) {
  const temporary = path.join(path.dirname(file), `.spanloom-${randomBytes(6).toString('hex')}.tmp`);
  const old = fs.lstatSync(file, {throwIfNoEntry: false}), mode = old?.isFile() ? old.mode & 0o777 : undefined;
  const descriptor = fs.openSync(temporary, 'wx', mode);
  if (mode !== undefined) fs.fchmodSync(descriptor, mode);
  return {temporary, descriptor};
}

/**
 * Writes a temporary file beside `file` and renames it. Other hard links to the old file keep their contents.
 * @param {string} file
 * @param {string | Uint8Array | AsyncIterable<Uint8Array>} contents
 * @param {() => unknown} [check] Runs just before the rename, and throws if the file may not be replaced.
 */
export async function replaceFile(file, contents, check) {
  const {temporary, descriptor} = temporaryBeside(file);
  try {
    await pipeline(typeof contents === 'string' || contents instanceof Uint8Array ? [contents] : contents, fs.createWriteStream(temporary, {fd: descriptor}));
    check?.();
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, {force: true});
  }
}
