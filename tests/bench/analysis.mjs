#!/usr/bin/env node
// Times the table and the flame graph of dist/ after each change that a user makes with the mouse or the keys.
//
//   node analysis.mjs [--filter EXPRESSION]... FILE
//
//   ready ms   the key or the last move of the mouse -> the panel is exact
//   all ms     -> the timeline has dimmed what is filtered out, too
//   frame ms   the longest gap between two frames meanwhile
import {parseArgs} from 'node:util';
import {openPage} from './page.mjs';

const {values: {filter: filters}, positionals: [file]} = parseArgs({allowPositionals: true, options: {
  filter: {type: 'string', multiple: true, default: ['name ~ "^parse" && dur > 5us', 'dur > 1us', 'stack ~ "hash_node"']},
}});

const {browser, page} = await openPage();
await page.setInputFiles('input[type=file]', file);
await page.getByRole('tab', {name: 'Tables'}).click();
await page.locator('.table[aria-busy=false] .table-body .table-line').first().waitFor();

/** Runs in the page. The clock starts at the next `trigger` event. */
function watch(trigger) {
  const viewer = document.querySelector('spanloom-viewer');
  const isPanelBusy = () => viewer.shadowRoot.querySelector('[role=tabpanel]:not([hidden]) [aria-busy=true]');
  window.measured = new Promise((done) => addEventListener(trigger, async () => {
    const start = performance.now();
    let last = start, longest = 0, ready, hasBegun;
    while (!ready || viewer.busy) {
      await new Promise(requestAnimationFrame);
      const now = performance.now();
      [longest, last] = [Math.max(longest, now - last), now];
      hasBegun ||= isPanelBusy() || now - start > 100;
      if (hasBegun && !isPanelBusy()) ready ??= now - start;
    }
    done({'ready ms': Math.round(ready), 'all ms': Math.round(last - start), 'frame ms': Math.round(longest)});
  }, {once: true, capture: true}));
}

const results = [];
async function time(panel, change, trigger, act) {
  await page.waitForTimeout(500);
  await page.evaluate(watch, trigger);
  await act();
  results.push({panel, change, ...await page.evaluate(() => window.measured)});
}

const box = page.getByRole('combobox', {name: 'Filter', exact: true});
for (const [round, panel] of ['Tables', 'Call stacks'].entries()) {
  await page.getByRole('tab', {name: panel}).click();
  const {x, y, width} = await page.locator('.stage canvas').boundingBox();
  await page.mouse.move(x + 20 + 10 * round, y + 12);
  await page.mouse.down();
  await time(panel, 'a range of 95%', 'pointermove', () => page.mouse.move(x + width - 45, y + 12));
  await page.mouse.up();
  await page.keyboard.press('Escape');
  for (const filter of filters) {
    // The blanks make it new to the second panel.
    await box.fill(filter.replace(' ', ' '.repeat(1 + round)));
    await time(panel, filter, 'keydown', () => box.press('Enter'));
  }
  await page.getByRole('button', {name: 'Clear the filter'}).click();
}
console.table(results);
await browser.close();
