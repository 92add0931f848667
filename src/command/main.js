#!/usr/bin/env node
// The `spanloom` command.
import {openBrowser} from './browser.js';
import {copyViewer} from './copy.js';
import {messageOf, printable} from './failure.js';
import {writeHtml} from './html.js';
import {HELP, UsageError, parseOptions} from './options.js';
import {version} from './package.js';
import {serve} from './serve.js';

/** @param {import('./options.js').Options} options */
async function run(options) {
  switch (options.task) {
    case 'help':
      return console.log(HELP);
    case 'version':
      return console.log(version());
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

try {
  await run(parseOptions(process.argv.slice(2)));
} catch (error) {
  const isUsage = error instanceof UsageError;
  console.error(`spanloom: ${printable(messageOf(error))}${isUsage ? ' See spanloom --help.' : ''}`);
  process.exitCode = isUsage ? 2 : 1;
}
