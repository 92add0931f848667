// Runs the engine with no page and no worker, for the command.
import {setMain} from './modules.js';
import {initSync, select_files} from './worker/glue.js';

/** @type {import('./single-file.js').SelectFiles} */
export async function selectFiles(files, request, read) {
  const compile = async (/** @type {string} */ file) => WebAssembly.compile(await (await files.read(file)).arrayBuffer());
  setMain(initSync({module: await compile('worker.wasm')}), compile);
  const [json, repacked, program] = await select_files(JSON.stringify(request), read), selection = JSON.parse(json);
  const withBytes = (/** @type {number} */ index) => ({index, repacked: repacked[index]});
  return {...selection, program, own: selection.own.map(withBytes), baseline: selection.baseline.map(withBytes)};
}
