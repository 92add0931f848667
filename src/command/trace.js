// The file or the folder that the user names.
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import {cannot, printable} from './failure.js';

/**
 * Writes it as a tar archive.
 * @param {string} folder
 * @param {number} descriptor
 */
export function packFolder(folder, descriptor) {
  const args = ['-cf', '-', '--exclude=.git', '--exclude=node_modules', '-C', path.resolve(folder), '.'];
  execFileSync('tar', args, {stdio: ['ignore', descriptor, 'pipe']});
}

/**
 * Without a file that is named twice, or lies in a folder that is named. It would count twice.
 * @param {string[]} files
 */
export function distinct(files) {
  const real = files.map((file) => fs.existsSync(file) && !fs.statSync(file).isFIFO() ? fs.realpathSync(file) : file);
  const firsts = new Map(real.map((file, place) => /** @type {const} */ ([file, place])).reverse());
  /** @type {(file: string) => boolean} */
  const isInNamedFolder = (file) => {
    const folder = path.dirname(file);
    return folder !== file && !/^(\.git|node_modules)$/.test(path.basename(file)) && (firsts.has(folder) || isInNamedFolder(folder));
  };
  return files.filter((file, place) => {
    const isRepeat = firsts.get(real[place]) !== place || isInNamedFolder(real[place]);
    if (isRepeat) console.error(`spanloom: ${printable(file)} is given twice, and counts once.`);
    return !isRepeat;
  });
}

/**
 * Packs a folder into a temporary archive of its name, which only this user can read and which goes when the command ends.
 * @param {string} folder
 */
function packed(folder) {
  const [whole, temporary] = [fs.realpathSync(folder), fs.mkdtempSync(path.join(os.tmpdir(), 'spanloom-'))];
  process.once('exit', () => fs.rmSync(temporary, {recursive: true, force: true}));
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    if (process.listenerCount(signal) === 0) process.once(signal, () => process.exit(128 + os.constants.signals[signal]));
  }
  const archive = path.join(temporary, path.basename(whole) || 'folder');
  const descriptor = fs.openSync(archive, 'wx');
  packFolder(whole, descriptor);
  fs.closeSync(descriptor);
  return archive;
}

/**
 * Fails unless it can be read, again and again, and has a size.
 * @param {string} file
 * @returns {string} The file to read for it.
 */
export function readable(file) {
  try {
    const stats = fs.statSync(file);
    if (stats.isDirectory()) return packed(file);
    if (!stats.isFile()) throw new Error('it is a pipe or a device. Save it to a file first.');
    fs.accessSync(file, fs.constants.R_OK);
    return file;
  } catch (error) {
    throw cannot(`read ${file}`, error);
  }
}
