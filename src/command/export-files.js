// The files that `spanloom export` writes. None is there until all are whole, and none replaces another unasked.
import fs from 'node:fs';
import path from 'node:path';
import {isatty} from 'node:tty';

import {cannot} from './failure.js';
import {hasContents} from './output.js';
import {temporaryBeside} from './replace.js';
import {writeAll} from './streams.js';

/**
 * @template T
 * @param {string} file
 * @param {() => T} action
 */
function writing(file, action) {
  try {
    return action();
  } catch (error) {
    throw cannot(`write ${file === '-' ? 'to standard output' : file}`, error);
  }
}

export class ExportFiles {
  /** @type {{file: string, temporary: string, descriptor: number}[]} */
  #pending = [];
  #descriptor = -1;
  #inputs;
  #mayReplace;
  #target;

  /**
   * @param {string} target `-` is standard output.
   * @param {{isFolder: boolean, mayReplace: boolean, inputs: string[]}} options `inputs` may be added to later.
   */
  constructor(target, {isFolder, mayReplace, inputs}) {
    this.#target = target;
    this.#mayReplace = mayReplace;
    this.#inputs = inputs;
    process.once('exit', () => this.#pending.forEach(({temporary}) => fs.rmSync(temporary, {force: true})));
    writing(target, () => {
      const old = target === '-' ? undefined : fs.statSync(target, {throwIfNoEntry: false});
      if (old && old.isDirectory() !== isFolder) throw new Error(isFolder ? 'it is not a folder.' : 'it is a folder.');
      if (target === '-') this.#descriptor = 1;
      else if (old?.isFIFO() || old?.isCharacterDevice()) this.#descriptor = fs.openSync(target, 'w');
      else if (!isFolder) this.#check(target);
      if (isatty(this.#descriptor)) throw new Error('it is a terminal. Give -o FILE, or a pipe.');
    });
  }

  /** @param {string} file */
  #check(file) {
    if (hasContents(file, this.#inputs) && !this.#mayReplace) throw new Error('it exists. --force replaces it.');
  }

  /** @param {string} name Within the folder, or empty for the one file. */
  create(name) {
    const given = path.join(this.#target, name);
    writing(given, () => {
      this.#check(given);
      const file = fs.existsSync(given) ? fs.realpathSync(given) : given;
      fs.mkdirSync(path.dirname(file), {recursive: true});
      const opened = temporaryBeside(file);
      this.#descriptor = opened.descriptor;
      this.#pending.push({file, ...opened});
    });
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    if (this.#descriptor < 0) this.create('');
    if (!writing(this.#target, () => writeAll(this.#descriptor, bytes))) process.exit(0);
  }

  commit() {
    for (const {file} of this.#pending) writing(file, () => this.#check(file));
    for (const {file, temporary, descriptor} of this.#pending) {
      writing(file, () => {
        fs.closeSync(descriptor);
        fs.renameSync(temporary, file);
      });
    }
  }
}
