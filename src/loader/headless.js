// The engine with no page and no worker, for the command.
import {setMain} from './modules.js';
import {help, initSync, run_command} from './worker/glue.js';

/** @type {import('./single-file.js').StartEngine} */
export function start(module, compile) {
  setMain(initSync({module}), compile);
  return {
    help,
    run: (system, args) => run_command(system, args, undefined),
    async selectFiles(system, request, files) {
      const [json, repacked, program] = await run_command(system, files, JSON.stringify(request)), selection = JSON.parse(json);
      const withBytes = (/** @type {number} */ index) => ({index, repacked: repacked[index]});
      return {...selection, program, own: selection.own.map(withBytes), baseline: selection.baseline.map(withBytes)};
    },
  };
}
