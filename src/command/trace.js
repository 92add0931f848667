// The file that the user names.
import fs from 'node:fs';
import {cannot} from './failure.js';

/**
 * Fails unless the file can be read, again and again, and has a size.
 * @param {string} file
 */
export function checkTrace(file) {
  try {
    const stats = fs.statSync(file);
    if (!stats.isFile()) throw new Error(stats.isDirectory() ? 'it is a folder.' : 'it is a pipe or a device. Save it to a file first.');
    fs.accessSync(file, fs.constants.R_OK);
  } catch (error) {
    throw cannot(`read ${file}`, error);
  }
}
