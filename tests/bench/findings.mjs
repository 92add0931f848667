#!/usr/bin/env node
// Times the summary of dist/, from the first picture of a trace to its findings.
import path from 'node:path';
import {openPage} from './page.mjs';

const file = process.argv.at(-1) ?? '';
const {browser, page} = await openPage();
await page.waitForTimeout(2000);
await page.locator('spanloom-viewer').evaluate((viewer) => {
  globalThis.timing = new Promise((done) => viewer.addEventListener('spanloom-load', async () => {
    const start = performance.now();
    while (!viewer.shadowRoot.querySelector('.summary .checked')) await new Promise(requestAnimationFrame);
    done(Math.round(performance.now() - start));
  }));
});
await page.setInputFiles('input[type=file]', file);
console.log(`${path.basename(file)}: ${await page.evaluate(() => globalThis.timing)} ms`);
await browser.close();
