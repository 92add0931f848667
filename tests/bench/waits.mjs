#!/usr/bin/env node
// Times what dist/ works out from the links of a scheduler trace: from a click until the view is exact.
//
//   node waits.mjs FILE
import path from 'node:path';
import {openPage} from './page.mjs';

const file = process.argv[2];
const {browser, page} = await openPage();
await page.setInputFiles('input[type=file]', file);
await page.getByRole('tab', {name: 'Concurrency'}).click();
const threads = page.getByRole('list', {name: 'Threads'}).getByRole('button');
await threads.first().waitFor();

const results = {};
async function time(step, control) {
  await page.waitForTimeout(2000);
  results[step] = await control.evaluate(async (element) => {
    const viewer = document.querySelector('spanloom-viewer'), start = performance.now();
    element.click();
    do await new Promise(requestAnimationFrame); while (viewer.busy);
    return {ms: Math.round(performance.now() - start)};
  });
}
const button = (name) => page.getByRole('button', {name, exact: true});

await time('blame', threads.first());
await time('its flame chart', button('In time order'));
await time('its merged flame graph', button('Merged'));
await button('Tracks').click();
await time('order by links', page.getByLabel('Sort by communication'));
await time('summary', page.getByLabel('Hide idle threads'));
await page.getByLabel('Hide idle threads').click();
await page.keyboard.press('Escape');
const {x, y, width} = await page.locator('.stage canvas').boundingBox();
await page.waitForFunction(() => !document.querySelector('spanloom-viewer').busy);
await page.mouse.click(x + width - 30, y + 43);
await time('critical path', button('Critical path').first());
console.log(path.basename(file));
console.table(results);
await browser.close();
