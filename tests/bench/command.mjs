#!/usr/bin/env node
// Times `spanloom report` from its start to its exit, and the page from choosing the same file. Medians of three runs.
//
//   node command.mjs FILE
import {execFileSync} from 'node:child_process';
import path from 'node:path';

import {openPage} from './page.mjs';
import {viewers} from './viewers.mjs';

const file = process.argv.at(-1), main = path.join(import.meta.dirname, '../../src/command/main.js');

function report() {
  const start = performance.now();
  execFileSync(process.execPath, [main, 'report', file], {stdio: 'pipe'});
  return performance.now() - start;
}

async function inPage() {
  const {root, open, hooks} = viewers.spanloom, {browser, page, origin} = await openPage(root);
  const input = await open(page, origin);
  await page.evaluate(`window.hooks = (${hooks})()`);
  await page.waitForTimeout(2000);
  const start = performance.now();
  await input.setInputFiles(file);
  await page.waitForFunction(() => window.hooks.idle(), null, {polling: 20});
  const load = performance.now() - start;
  await page.waitForFunction(() => document.querySelector('spanloom-viewer').shadowRoot.querySelector('.summary .checked'), null, {polling: 20});
  const summary = performance.now() - start;
  await browser.close();
  return {load, summary};
}

const runs = [];
while (runs.length < 3) runs.push({report: report(), ...await inPage()});
const median = (key) => Math.round(runs.map((run) => run[key]).sort((a, b) => a - b)[1]);
console.log(`${path.basename(file)}: report ${median('report')} ms; the page loads in ${median('load')} ms, and has its summary at ${median('summary')} ms`);
