// Writes the viewer and a trace as one HTML file.
import fs from 'node:fs';
import path from 'node:path';
import {singleFile} from '../loader/single-file.js';
import {cannot} from './failure.js';
import {SITE, buildFolder} from './package.js';
import {checkTrace} from './trace.js';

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
 * @param {string} out
 * @param {string} trace
 */
function checkReplaceable(out, trace) {
  const [old, source] = [out, trace].map((file) => fs.statSync(file, {bigint: true, throwIfNoEntry: false}));
  if (!old?.isFile()) return;
  if (old.dev === source?.dev && old.ino === source.ino) throw new Error('it is the trace itself.');
  // As in `spanloom --html *.json`, which names a trace as the output.
  if (old.size > 0 && !/\.html?$/i.test(out)) throw new Error('it exists, and is not an .html file.');
}

/** @param {{traces: string[], baseline: string[], out: string, state?: string}} options */
export async function writeHtml({traces, baseline, out, state = ''}) {
  const all = [...traces, ...baseline];
  all.forEach(checkTrace);
  /** @type {(file: string) => import('../loader/single-file.js').Named} */
  const named = (file) => [path.basename(file), new StreamedFile(file)];
  const folder = path.join(SITE, buildFolder());
  /** @type {import('../loader/single-file.js').Files} */
  const files = {names: fs.readdirSync(folder), read: async (name) => new Blob([fs.readFileSync(path.join(folder, name))])};
  try {
    all.forEach((trace) => checkReplaceable(out, trace));
    const page = await singleFile(files, {own: traces.map(named), baseline: baseline.map(named)}, path.basename(traces[0]), state);
    fs.mkdirSync(path.dirname(out), {recursive: true});
    await fs.promises.writeFile(out, page.stream());
  } catch (error) {
    throw cannot(`write ${out}`, error);
  }
}
