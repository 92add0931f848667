// Writes the viewer and a trace as one HTML file.
import fs from 'node:fs';
import path from 'node:path';
import {singleFile} from '../loader/single-file.js';
import {compile, startEngine} from './engine.js';
import {cannot, printable} from './failure.js';
import {checkOutput, writeOutput} from './output.js';
import {SITE, buildFolder} from './package.js';
import {System} from './system.js';
import {readable} from './trace.js';

/** Small, since Node's CompressionStream queues thousands of chunks whatever their size. */
const CHUNK_BYTES = 16384;

/** A file that can only be streamed. `fs.openAsBlob` would silently cut one of over 4 GiB short. */
class StreamedFile extends Blob {
  #file;

  /** @param {string} file */
  constructor(file) {
    super();
    this.#file = file;
  }

  stream() {
    const chunks = fs.createReadStream(this.#file, {highWaterMark: CHUNK_BYTES})[Symbol.asyncIterator]();
    return new ReadableStream({
      async pull(output) {
        const {done, value} = await chunks.next();
        if (done) output.close();
        else output.enqueue(value);
      },
      cancel: async () => void await chunks.return?.(),
    });
  }
}

/**
 * The lines that say what a page holds, and what it could hold too.
 * @param {import('../loader/single-file.js').Listing} listing
 * @param {import('../loader/single-file.js').Include} include
 */
function describe(listing, include) {
  /** @type {(file: import('../loader/single-file.js').ListedFile) => string} */
  const line = ({name, size}) => `${size.toLocaleString('en-US').padStart(13)} B  ${printable(name)}`;
  const optional = /** @type {const} */ (['binaries', 'sources']).flatMap((kind) => {
    const {length} = listing[kind];
    if (include[kind] || length === 0) return listing[kind].map(line);
    return [`Left out: ${length} ${length === 1 ? 'file' : 'files'} that --with-${kind} adds.`];
  });
  return [...listing.traces.map(line), ...optional];
}

/** @param {Extract<import('./options.js').Options, {task: 'html'}>} options */
export async function writeHtml({traces, baseline, out, state = '', include}) {
  const all = [...traces, ...baseline].map(readable);
  const folder = path.join(SITE, buildFolder());
  /** @type {import('../loader/single-file.js').Files} */
  const files = {names: fs.readdirSync(folder), read: async (name) => new Blob([fs.readFileSync(path.join(folder, name))])};
  try {
    checkOutput(out, all);
    const module = await compile('worker.wasm'), engine = await startEngine(module);
    const inputs = all.map((file, index) => ({name: path.basename(file), size: fs.statSync(file).size, isBaseline: index >= traces.length}));
    const selection = await engine.selectFiles(new System(module), {inputs, state, include}, all.map((file) => fs.openSync(file, 'r')));
    /** @type {(file: import('../loader/single-file.js').SelectedFile) => import('../loader/single-file.js').Named} */
    const named = ({index, repacked}) => [inputs[index].name, repacked ? new Blob([repacked]) : new StreamedFile(all[index])];
    selection.warnings.forEach((warning) => console.error(`spanloom: ${printable(warning)}`));
    // The page itself may be going to standard output.
    describe(selection.listing, include).forEach((line) => console.error(line));
    /** @type {import('../loader/single-file.js').Named[]} */
    const program = selection.program.map(([name, bytes]) => [name, new Blob([bytes])]);
    const contents = {own: selection.own.map(named), baseline: selection.baseline.map(named), program};
    await writeOutput(out, all, await singleFile(files, contents, selection.title, selection.state));
  } catch (error) {
    throw cannot(`write ${out}`, error);
  }
}
