// What the engine gets from Node. src/worker/node/system.rs declares these methods.
import os from 'node:os';
import {setImmediate} from 'node:timers/promises';
import {isatty} from 'node:tty';
import {Worker} from 'node:worker_threads';

import {ExportFiles} from './export-files.js';
import {cannot} from './failure.js';
import {openInput, read} from './inputs.js';
import {writeAll} from './streams.js';
import {distinct} from './trace.js';

/** Less is read before a thread has started. */
const MIN_SHARED_BYTES = 20e6;
const MAX_HELPERS = 8;
/** In milliseconds. */
const PROGRESS_INTERVAL = 300;
const CLEAR_LINE = '\r\x1b[K';

export class System {
  /** @type {Worker[]} */
  #helpers = [];
  /** @type {string[]} */
  #inputs = [];
  /** @type {ExportFiles | undefined} */
  #export;
  #module;
  #progress = {size: 0, next: Infinity, isShown: false};

  read = read;

  /** @param {WebAssembly.Module} module The engine's, for the helpers. */
  constructor(module) {
    this.#module = module;
  }

  /** @param {string[]} paths Of one side. */
  open(paths) {
    this.#inputs.push(...paths);
    return distinct(paths).map(openInput);
  }

  /** @param {Uint8Array} bytes A file from an archive. It is kept outside the engine's memory. */
  store(bytes) {
    const copy = new Uint8Array(new SharedArrayBuffer(bytes.length));
    copy.set(bytes);
    return copy;
  }

  /**
   * Gives a port to each, one for each further core.
   * @param {number} size Of all the files.
   */
  startHelpers(size) {
    this.#progress = {size, next: isatty(2) ? performance.now() + PROGRESS_INTERVAL : Infinity, isShown: false};
    const length = size < MIN_SHARED_BYTES ? 0 : Math.min(os.availableParallelism() - 1, MAX_HELPERS);
    // Passing their output on would make the main thread's streams non-blocking.
    const options = {workerData: this.#module, stdout: true, stderr: true};
    this.#helpers = Array.from({length}, () => new Worker(new URL('helper.js', import.meta.url), options));
    return this.#helpers.map((helper) => ({
      postMessage: helper.postMessage.bind(helper),
      /** @param {(event: {data: unknown}) => void} listener */
      set onmessage(listener) {
        helper.on('message', (data) => listener({data}));
      },
    }));
  }

  endLoad() {
    this.#helpers.splice(0).forEach((helper) => helper.terminate());
    if (this.#progress.isShown) writeAll(2, Buffer.from(CLEAR_LINE));
  }

  yieldNow() {
    return setImmediate();
  }

  /** @param {number} bytes */
  progress(bytes) {
    const progress = this.#progress;
    if (performance.now() < progress.next) return;
    Object.assign(progress, {next: performance.now() + PROGRESS_INTERVAL, isShown: true});
    writeAll(2, Buffer.from(`${CLEAR_LINE}Reading: ${Math.min(100, Math.floor(100 * bytes / progress.size))}%`));
  }

  /** @type {(descriptor: number, bytes: Uint8Array) => void} */
  print(descriptor, bytes) {
    try {
      writeAll(descriptor, bytes);
    } catch (error) {
      throw cannot('write to standard output', error);
    }
  }

  /** @type {(target: string, isFolder: boolean, mayReplace: boolean) => void} */
  output(target, isFolder, mayReplace) {
    this.#export = new ExportFiles(target, {isFolder, mayReplace, inputs: this.#inputs});
  }

  /** @param {string} name */
  create(name) {
    this.#export?.create(name);
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    this.#export?.write(bytes);
  }

  commit() {
    this.#export?.commit();
  }
}
