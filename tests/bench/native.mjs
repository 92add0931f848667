#!/usr/bin/env node
// Times dist/ from choosing some files until it has their table of functions, with the peak memory above the start page's.
import fs from 'node:fs';
import path from 'node:path';
import {openPage} from './page.mjs';
import {processTree} from './processes.mjs';

const files = (process.argv.at(-1) ?? '').split(',');
const {browser, page} = await openPage();
const chooser = page.waitForEvent('filechooser');
await page.getByRole('button', {name: 'Choose a file'}).click();
// Finding the file takes a user longer than this.
await page.waitForTimeout(4000);
await page.locator('spanloom-viewer').evaluate((viewer) => {
  globalThis.table = new Promise((done, fail) => {
    viewer.addEventListener('spanloom-load', () => done(viewer.table({limit: 1})));
    viewer.addEventListener('spanloom-error', ({detail}) => fail(new Error(JSON.stringify(detail))));
  });
});
const tree = processTree(), sizes = [tree.sample().mb], sampling = setInterval(() => sizes.push(tree.sample().mb), 50);
const start = performance.now();
await (await chooser).setFiles(files);
const [top] = await page.evaluate(() => globalThis.table);
const seconds = (performance.now() - start) / 1000;
clearInterval(sampling);
console.log(`${path.basename(files[0])}, ${(fs.statSync(files[0]).size / 1e6).toFixed(1)} MB, top row ${top.name}`);
console.log(`  spanloom: ${seconds.toFixed(2)} s, ${Math.round(Math.max(...sizes) - sizes[0])} MB`);
await browser.close();
