// The files, folders and pipes that the engine reads.
import {randomBytes} from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import {cannot} from './failure.js';
import {whenReady} from './streams.js';
import {packFolder} from './trace.js';

/** @typedef {number | Uint8Array} Contents A descriptor, or shared memory. Any thread can read either. */

const CHUNK_BYTES = 1 << 20;

/** It has no name, so it goes when the command ends in any way. */
function temporaryFile() {
  const file = path.join(os.tmpdir(), `spanloom-${randomBytes(12).toString('hex')}`), descriptor = fs.openSync(file, 'wx+', 0o600);
  fs.unlinkSync(file);
  return descriptor;
}

/**
 * The engine reads a file out of order, which a pipe does not allow.
 * @param {number} pipe
 */
function copyOf(pipe) {
  const [copy, chunk] = [temporaryFile(), Buffer.allocUnsafe(CHUNK_BYTES)];
  for (let size; (size = whenReady(() => fs.readSync(pipe, chunk))) > 0;) fs.writeFileSync(copy, chunk.subarray(0, size));
  return copy;
}

/** @param {string} file */
function descriptorOf(file) {
  if (file !== '-' && fs.statSync(file).isDirectory()) {
    const archive = temporaryFile();
    packFolder(file, archive);
    return archive;
  }
  const descriptor = file === '-' ? 0 : fs.openSync(file, 'r'), stats = fs.fstatSync(descriptor);
  if (stats.isCharacterDevice() || stats.isBlockDevice()) throw new Error('it is a terminal or a device.');
  return stats.isFile() ? descriptor : copyOf(descriptor);
}

/**
 * @param {string} file `-` is standard input.
 * @returns {[name: string, descriptor: number, size: number]}
 */
export function openInput(file) {
  try {
    const descriptor = descriptorOf(file);
    return [file === '-' ? 'stdin' : path.basename(path.resolve(file)) || 'folder', descriptor, fs.fstatSync(descriptor).size];
  } catch (error) {
    throw cannot(`read ${file === '-' ? 'standard input' : file}`, error);
  }
}

/**
 * Whether it could fill the target.
 * @param {Contents} file
 * @param {number} offset
 * @param {Uint8Array} target
 */
export function read(file, offset, target) {
  if (typeof file !== 'number') {
    target.set(file.subarray(offset, offset + target.length));
    return true;
  }
  try {
    for (let filled = 0, size; filled < target.length; filled += size) {
      size = fs.readSync(file, target, filled, Math.min(target.length - filled, 1 << 30), offset + filled);
      if (size === 0) return false;
    }
    return true;
  } catch {
    return false;
  }
}
