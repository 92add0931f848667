// The file that `--html` writes. It replaces only a page that Spanloom wrote.
import fs from 'node:fs';
import path from 'node:path';
import {isExportedPage} from '../loader/single-file.js';
import {replaceFile} from './replace.js';

const HEAD_BYTES = 256;

/** @param {string} file */
function headOf(file) {
  const [descriptor, head] = [fs.openSync(file, 'r'), Buffer.alloc(HEAD_BYTES)];
  try {
    return head.toString('utf8', 0, fs.readSync(descriptor, head));
  } finally {
    fs.closeSync(descriptor);
  }
}

/**
 * Throws unless `out` may be written. An empty file, as from mktemp, has nothing to lose.
 * @param {string} out
 * @param {string[]} inputs
 */
export function checkOutput(out, inputs) {
  const statOf = (/** @type {string} */ file) => fs.statSync(file, {bigint: true, throwIfNoEntry: false});
  const old = statOf(out);
  if (!old) {
    if (fs.lstatSync(out, {throwIfNoEntry: false})) throw new Error('it is a link to a file that does not exist.');
    return;
  }
  if (old.isFIFO() || old.isCharacterDevice()) return;
  if (!old.isFile()) throw new Error(old.isDirectory() ? 'it is a folder.' : 'it is not a regular file.');
  if (inputs.map(statOf).some((input) => input?.dev === old.dev && input.ino === old.ino)) throw new Error('it is the trace itself.');
  // As in `spanloom --html *.html`, which names a trace as the output.
  if (old.size > 0 && !isExportedPage(headOf(out))) throw new Error('it exists, and is not an .html file that Spanloom wrote.');
}

/**
 * @param {string} out
 * @param {string[]} inputs
 * @param {Blob} page
 */
export async function writeOutput(out, inputs, page) {
  checkOutput(out, inputs);
  const old = fs.statSync(out, {throwIfNoEntry: false});
  // A pipe or a terminal cannot be renamed over.
  if (old && !old.isFile()) return fs.promises.writeFile(out, page.stream());
  fs.mkdirSync(path.dirname(out), {recursive: true});
  await replaceFile(old ? fs.realpathSync(out) : out, page.stream(), () => checkOutput(out, inputs));
}
