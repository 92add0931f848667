#!/usr/bin/env node
// The `spanloom` command.
import {openBrowser} from './browser.js';
import {copyViewer} from './copy.js';
import {compile, startEngine} from './engine.js';
import {engineFailure, messageOf, printable} from './failure.js';
import {writeHtml} from './html.js';
import {HELP, UsageError, parseOptions} from './options.js';
import {version} from './package.js';
import {serve} from './serve.js';
import {System} from './system.js';

/** @param {import('./options.js').Options} options */
async function run(options) {
  switch (options.task) {
    case 'help':
      return console.log(HELP);
    case 'version':
      return console.log(version());
    case 'subcommand': {
      const module = await compile('worker.wasm');
      // An idle Node waits for the optimising compiler before it goes on.
      setInterval(() => {}, 1000);
      return process.exit(await (await startEngine(module)).run(new System(module), options.args));
    }
    case 'copy':
      await copyViewer(options.folder);
      return console.log(`Copied the viewer to ${options.folder}`);
    case 'html':
      await writeHtml(options);
      return console.log(`Wrote ${options.out}`);
    case 'serve': {
      const url = await serve(options);
      console.log(url);
      console.error('Serving to this machine only. Press Ctrl+C to stop.');
      if (options.opensBrowser) openBrowser(url);
    }
  }
}

/** @param {unknown} error */
function fail(error) {
  const isUsage = error instanceof UsageError;
  console.error(`spanloom: ${printable(messageOf(error))}${isUsage ? ' See spanloom --help.' : ''}`);
  process.exit(isUsage ? 2 : 1);
}

// The engine runs in tasks of its own, so a trap or a helper's error reaches no caller.
process.on('uncaughtException', (error) => fail(engineFailure(error)));
try {
  await run(parseOptions(process.argv.slice(2)));
} catch (error) {
  fail(error);
}
