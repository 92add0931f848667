// The file or the folder that the user names.
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import {cannot} from './failure.js';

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
  execFileSync('tar', ['-cf', archive, '--exclude=.git', '--exclude=node_modules', '-C', whole, '.'], {stdio: ['ignore', 'ignore', 'pipe']});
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
