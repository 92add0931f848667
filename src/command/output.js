// Which files may be written. `--html` replaces only a page that Spanloom wrote.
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
 * Throws if `out` cannot be a file, or may be an input.
 * @param {string} out
 * @param {string[]} inputs Files and folders.
 * @returns {boolean} Whether writing it would lose contents. An empty file, as from mktemp, has none.
 */
export function hasContents(out, inputs) {
  const statOf = (/** @type {string} */ file) => fs.statSync(file, {bigint: true, throwIfNoEntry: false});
  const old = statOf(out);
  if (!old && fs.lstatSync(out, {throwIfNoEntry: false})) throw new Error('it is a link to a file that does not exist.');
  if (!old || old.isFIFO() || old.isCharacterDevice()) return false;
  if (!old.isFile()) throw new Error(old.isDirectory() ? 'it is a folder.' : 'it is not a regular file.');
  const stats = inputs.map((input) => input === '-' ? fs.fstatSync(0, {bigint: true}) : statOf(input));
  if (stats.some((input) => input?.dev === old.dev && input.ino === old.ino)) throw new Error('it is the trace itself.');
  const holdsOut = (/** @type {string} */ folder) => fs.realpathSync(out).startsWith(path.join(fs.realpathSync(folder), path.sep));
  if (old.size > 0 && inputs.some((input, place) => stats[place]?.isDirectory() && holdsOut(input))) {
    throw new Error('it is in a folder that is read, and may be a trace.');
  }
  return old.size > 0;
}

/**
 * Throws unless a page may be written to `out`.
 * @param {string} out
 * @param {string[]} inputs
 */
export function checkOutput(out, inputs) {
  // As in `spanloom --html *.html`, which names a trace as the output.
  if (hasContents(out, inputs) && !isExportedPage(headOf(out))) throw new Error('it exists, and is not an .html file that Spanloom wrote.');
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
