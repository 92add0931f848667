// Writes a file so that a failure leaves the old one whole.
import {randomBytes} from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

/**
 * Writes a temporary file beside `file` and renames it. Other hard links to the old file keep their contents.
 * @param {string} file
 * @param {Parameters<typeof fs.promises.writeFile>[1]} contents
 * @param {() => unknown} [check] Runs just before the rename, and throws if the file may not be replaced.
 */
export async function replaceFile(file, contents, check) {
  const temporary = path.join(path.dirname(file), `.spanloom-${randomBytes(6).toString('hex')}.tmp`);
  const old = fs.lstatSync(file, {throwIfNoEntry: false}), mode = old?.isFile() ? old.mode & 0o777 : undefined;
  try {
    await fs.promises.writeFile(temporary, contents, {flag: 'wx', mode});
    if (mode !== undefined) fs.chmodSync(temporary, mode);
    check?.();
    fs.renameSync(temporary, file);
  } finally {
    fs.rmSync(temporary, {force: true});
  }
}
