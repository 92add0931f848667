// The viewer and a trace as one HTML file. The page and the command both write it, and embedded.js reads it.

/**
 * The viewer's own files.
 * @typedef {object} Files
 * @property {string[]} names
 * @property {(name: string) => Promise<Blob>} read
 * @property {string} [examples] The address of the folder of examples, if there is one.
 */

/** @typedef {[name: string, contents: Blob]} Named */

/**
 * Which of the program's own files go into a page. These types mirror those in src/engine/export.
 * @typedef {{binaries: boolean, sources: boolean}} Include
 * @typedef {{name: string, size: number}} ListedFile
 * @typedef {{traces: ListedFile[], binaries: ListedFile[], sources: ListedFile[]}} Listing
 * @typedef {{inputs: {name: string, size: number, isBaseline: boolean}[], state: string, include: Include}} SelectRequest
 * @typedef {{index: number, repacked?: Uint8Array<ArrayBuffer>}} SelectedFile An input that is not repacked goes in as it is.
 * @typedef {{own: SelectedFile[], baseline: SelectedFile[], program: [string, Uint8Array<ArrayBuffer>][], title: string, state: string, listing: Listing,
 *   warnings: string[]}} Selection
 * @typedef {{help: (port: object) => void, run: (system: object, args: string[]) => Promise<number>,
 *   selectFiles: (system: object, request: SelectRequest, files: number[]) => Promise<Selection>}} Engine
 * @typedef {(module: WebAssembly.Module, compile: (file: string) => Promise<WebAssembly.Module>) => Engine} StartEngine
 */

export const SCRIPT = 'embedded.js';
const TRACE = 'trace';

/** @param {number} number Among the traces, then the files of the baseline, and then the program's. */
export const traceFile = (number) => number === 0 ? TRACE : `${TRACE}-${number + 1}`;

/** @param {string} name */
export const isTraceFile = (name) => name.startsWith(TRACE);

/** The version of the file's layout, for whatever takes the trace out again: see docs/sharing.md. */
const LAYOUT = 1;

/** @param {string} head The start of a file. */
export const isExportedPage = (head) => /^\ufeff?<!doctype html>\r?\n<html lang="en" data-spanloom="\d+">/.test(head);

/** Of the traces, compressed. A browser has to hold the whole page. */
const LARGEST = 300e6;
/** No text comes near the longest string that a browser allows. */
const BYTES_AN_ELEMENT = 6e6;

const POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; " +
  'worker-src blob:; connect-src data:; img-src data: blob:';

/** @param {string} text */
const escaped = (text) => text.replace(/[<>&"\r]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @param {Uint8Array} bytes */
function base64(bytes) {
  let binary = '';
  for (let at = 0; at < bytes.length; at += 8192) binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
  return btoa(binary);
}

/**
 * @param {string} name
 * @param {Blob} contents
 * @param {{size: number}} used What counts against the limit so far.
 */
async function packed(name, contents, used = {size: 0}) {
  const limit = new TransformStream({
    transform(chunk, output) {
      if ((used.size += chunk.length) > LARGEST) output.terminate();
      else output.enqueue(chunk);
    },
  });
  const gzip = await new Response(contents.stream().pipeThrough(new CompressionStream('gzip')).pipeThrough(limit)).blob();
  if (used.size > LARGEST) throw new Error(`The trace has over ${LARGEST / 1e6} MB even when compressed, which is too much for one HTML file.`);
  const elements = [];
  for (let at = 0; at < gzip.size; at += BYTES_AN_ELEMENT) {
    const text = base64(new Uint8Array(await gzip.slice(at, at + BYTES_AN_ELEMENT).arrayBuffer()));
    elements.push(new Blob([`<script type="application/gzip" data-file="${name}">${text}</script>\n`]));
  }
  return new Blob(elements);
}

/**
 * @param {Files} files
 * @param {{own: Named[], baseline: Named[], program: Named[]}} contents `program` has files that were added to the open trace.
 * @param {string} name
 * @param {string} state
 */
export async function singleFile(files, {own, baseline, program}, name, state) {
  const used = {size: 0}, traces = [];
  for (const [number, [, trace]] of [...own, ...baseline, ...program].entries()) traces.push(await packed(traceFile(number), trace, used));
  const namesOf = (/** @type {Named[]} */ list) => list.map(([name]) => name);
  const names = JSON.stringify({own: namesOf(own), baseline: namesOf(baseline), program: namesOf(program)});
  const [script, ...code] = await Promise.all([
    files.read(SCRIPT).then((file) => file.text()),
    ...files.names.filter((file) => file !== SCRIPT).map(async (file) => packed(file, await files.read(file))),
  ]);
  return new Blob([
    `<!doctype html>
<html lang="en" data-spanloom="${LAYOUT}">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${escaped(name)} · Spanloom</title>
<link rel="icon" href="data:,">
<style>html, body { height: 100%; margin: 0 }</style>
<spanloom-viewer standalone autofocus data-name="${escaped(name)}" data-traces="${escaped(names)}" state="${escaped(state)}">This file needs JavaScript and WebAssembly.</spanloom-viewer>
`,
    ...code,
    ...traces,
    `<script type="module" data-file="${SCRIPT}">${script}</script>\n`,
  ], {type: 'text/html'});
}
