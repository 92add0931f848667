// The engine with no page and no worker, for the command.
import {setMain} from './modules.js';
import {help, initSync, run_command, select_files} from './worker/glue.js';

/** @type {import('./single-file.js').StartEngine} */
export function start(module, compile) {
  setMain(initSync({module}), compile);
  return {
    help,
    run: run_command,
    async selectFiles(system, request, files) {
      const [json, repacked, program] = await select_files(system, JSON.stringify(request), files), selection = JSON.parse(json);
      const withBytes = (/** @type {number} */ index) => ({index, repacked: repacked[index]});
      return {...selection, program, own: selection.own.map(withBytes), baseline: selection.baseline.map(withBytes)};
    },
  };
}
