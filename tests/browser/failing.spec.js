// What goes wrong around the viewer ends cleanly.
import fs from 'node:fs';
import {SHOP, expect, test} from './fixtures.js';

test('when a worker dies, the page says so, has details to copy, and opens the next file', async ({context, page, viewer}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await viewer.open(SHOP, 'secret.json');
  for (const worker of page.workers()) await worker.evaluate(() => reportError(new Error('panicked at src/a.rs:7'))).catch(() => {});
  await expect(viewer.alert).toContainText('engine stopped');
  await viewer.button('Copy details').click();
  const details = await page.evaluate(() => navigator.clipboard.readText());
  expect(details).toMatch(/^Spanloom \d.*\nMozilla.*\n.*src\/a\.rs:7$/);
  for (const tab of ['Flame graph', 'Call tree', 'Events', 'Details', 'Legend', 'Parallelism']) {
    await viewer.tab(tab);
    await expect(viewer.element.getByRole('tabpanel')).toContainText('The engine has stopped');
  }
  await viewer.open(SHOP, 'next.json');
  expect(await viewer.call('table', {limit: 1})).toMatchObject([{name: 'request'}]);
});

test('fifty traces leave no more behind than ten', async ({page, viewer}) => {
  const session = await page.context().newCDPSession(page);
  const leftAfter = async (count) => {
    for (let round = 0; round < count; round++) {
      await viewer.open(SHOP, `${count}-${round}.json`);
      await viewer.tab(round % 2 ? 'Table' : 'Flame graph');
    }
    await viewer.idle();
    await session.send('HeapProfiler.collectGarbage');
    const {nodes, jsEventListeners} = await session.send('Memory.getDOMCounters');
    const {usedSize, backingStorageSize} = await session.send('Runtime.getHeapUsage');
    return {nodes, jsEventListeners, bytes: usedSize + backingStorageSize};
  };
  const [early, late] = [await leftAfter(10), await leftAfter(40)];
  expect(late.nodes).toBeLessThan(early.nodes + 40);
  expect(late.jsEventListeners).toBeLessThan(early.jsEventListeners + 40);
  expect(late.bytes).toBeLessThan(early.bytes + 2e6);
  await expect.poll(() => page.workers().length).toBeLessThanOrEqual(2);
});

test('a file that has changed on disk is refused, and the open trace stays', async ({page, viewer}) => {
  await viewer.open();
  const file = test.info().outputPath('live.json');
  fs.writeFileSync(file, JSON.stringify(SHOP));
  await page.evaluate(() => document.body.append(Object.assign(document.createElement('input'), {type: 'file', id: 'held'})));
  await page.locator('#held').setInputFiles(file);
  await page.evaluate(() => globalThis.held.files[0].text());
  fs.appendFileSync(file, 'more');
  fs.utimesSync(file, 1, 1);
  await expect(viewer.element.evaluate((element) => element.open(globalThis.held.files[0]))).rejects.toThrow('changed since it was selected');
  await viewer.shows('trace.json');
});

test('the page runs no script but its own', async ({page, viewer}) => {
  await viewer.open();
  const refused = await page.evaluate(() => new Promise((resolve) => {
    document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
    document.body.append(Object.assign(document.createElement('script'), {textContent: 'document.title = "ran"'}));
  }));
  expect([refused, await page.title()]).toEqual(['script-src-elem', expect.not.stringMatching(/^ran$/)]);
});

test('markup, formulas and control characters stay text in every panel and export', async ({page, viewer}) => {
  const text = '=1+<img class="planted" src=x></script></text>\u0007\u202e';
  const rename = (event) => event.ph === 'M' ? {...event, args: {name: text}} : {...event, name: text, cat: text, args: {[text]: event.ph === 'C' ? 1 : text}};
  await viewer.open(SHOP.map(rename), '<img class="planted">.json');
  await page.keyboard.press('.');
  await expect(viewer.selected).toContainText('<img');
  for (const panel of await viewer.panels()) {
    await viewer.tab(panel);
    await viewer.idle();
    await expect(page.locator('.planted')).toHaveCount(0);
  }
  for (const picture of ['Timeline', 'Flame graph']) {
    const svg = (await viewer.save('SVG', picture)).bytes.toString();
    const found = await page.evaluate((svg) => new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('.planted, parsererror').length, svg);
    expect([found, svg.includes('&#60;img')]).toEqual([0, true]);
  }
  const saved = await page.context().newPage();
  await saved.goto(`file://${(await viewer.save('One HTML file')).file}`);
  await expect(saved.locator('.file-name')).toContainText('planted');
  await expect(saved.locator('.planted')).toHaveCount(0);
});

test('with nothing left by the filter, each panel says so', async ({page, viewer}) => {
  await viewer.open();
  await viewer.filter('name == "none"');
  for (const tab of ['Table', 'Flame graph', 'Call tree', 'Events', 'Legend']) {
    await viewer.tab(tab);
    await expect(page.getByRole('tabpanel')).toContainText('Nothing to show.');
  }
});
