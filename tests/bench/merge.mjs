#!/usr/bin/env node
// Times a gigabyte of PyTorch traces to its first exact picture: as one file, as 8, and as 1,000.
//
//   node merge.mjs FOLDER
import assert from 'node:assert';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {openPage} from './page.mjs';

const RUNS = 3;

/** The copies of one file, and how many slices they have together. */
function write(count, size) {
  const files = Array.from({length: count}, (_, number) => path.join(process.argv[2], `${size}-${number}.json`));
  execFileSync('python3', [path.join(import.meta.dirname, 'make_trace.py'), 'torch', size, files[0]]);
  files.slice(1).forEach((file) => fs.copyFileSync(files[0], file));
  return {files, slices: count * JSON.parse(fs.readFileSync(`${files[0]}.expected.json`, 'utf8')).slices, times: []};
}

async function time({files, slices}) {
  const {browser, page} = await openPage();
  await page.waitForTimeout(2000);
  await page.locator('spanloom-viewer').evaluate((viewer) => {
    const when = (target, type) => new Promise((done) => target.addEventListener(type, () => done(performance.now()), true));
    globalThis.timing = Promise.all([when(viewer.shadowRoot, 'change'), when(viewer, 'spanloom-load')]);
  });
  await page.locator('input[type=file]').setInputFiles(files);
  const [start, end] = await page.evaluate(() => globalThis.timing);
  assert.equal(await page.evaluate(async () => (await document.querySelector('spanloom-viewer').summary()).slices), slices);
  await browser.close();
  return Math.round(end - start);
}

const sets = {'1 of 1 GB': write(1, '1GB'), '8 of 125 MB': write(8, '125MB'), '1,000 of 1 MB': write(1000, '1MB')};
execFileSync('sync');
for (let run = 0; run < RUNS; run++) {
  for (const set of Object.values(sets)) set.times.push(await time(set));
}
const median = ({times}) => times.toSorted((a, b) => a - b)[RUNS >> 1];
console.table(Object.entries(sets).map(([files, set]) => (
  {files, ms: median(set), runs: set.times.join(' '), ratio: (median(set) / median(sets['1 of 1 GB'])).toFixed(2)}
)));
