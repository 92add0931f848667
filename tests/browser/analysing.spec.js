import fs from 'node:fs';
import {SHOP, expect, test} from './fixtures.js';

const FOLDED = 'main;load;z`inflate;z`crc 50\nmain;load 10\nmain;draw;z`inflate 20\nmain;draw;draw;=pen 20\n';

const names = (rows) => rows.locator('.line-name');

/** Where on the page a share of the way across a row of the flame graph is. */
async function inFlame(viewer, depth, share) {
  await viewer.idle();
  const box = await viewer.page.locator('.flame canvas').boundingBox();
  return [box.x + share * box.width, box.y + 19 * depth + 9];
}

async function expectBox(viewer, depth, share, text) {
  await viewer.page.mouse.move(...await inFlame(viewer, depth, share));
  await expect(viewer.page.getByRole('tooltip')).toContainText(text);
}

test('a profile without times opens on its flame graph, which zooms, inverts and searches', async ({page, viewer}) => {
  await viewer.open(FOLDED);
  await expect(viewer.canvas).toBeHidden();
  await expect(viewer.element).toHaveJSProperty('view', null);
  await expectBox(viewer, 2, 0.8, 'draw40 (40.0%) self 0');
  await page.mouse.dblclick(...await inFlame(viewer, 2, 0.8));
  await expectBox(viewer, 2, 0.1, 'draw40');
  await page.keyboard.press('Escape');
  await expectBox(viewer, 2, 0.1, 'load60');
  await viewer.button('Invert').click();
  await expectBox(viewer, 1, 0.1, 'z`crc');
  await expectBox(viewer, 3, 0.1, 'load50');
  await page.getByLabel('Search', {exact: true}).fill('INFL');
  await expect(page.getByRole('tabpanel', {name: 'Flame graph'})).toContainText('70.0% is in matches');
});

test('one selection goes from the flame graph to the table and the callers', async ({page, viewer}) => {
  await viewer.open(FOLDED);
  await page.getByRole('application', {name: 'Flame graph'}).focus();
  for (const key of ['Down', 'Down', 'Down', 'Down']) await page.keyboard.press(`Arrow${key}`);
  await viewer.tab('Table');
  await expect(names(page.locator('.picked:visible'))).toHaveText('z`inflate');
  await viewer.tab('Callers');
  const [callers, callees] = ['Callers', 'Callees'].map((name) => page.getByRole('grid', {name}).locator('.table-body [role=row]'));
  await expect(callers).toHaveText([/^load50/, /^draw20/]);
  await expect(callees).toHaveText([/^z`crcz50/, /^\(self\)20/]);
  await viewer.row('draw').click();
  await viewer.button('Add draw to the chain').click();
  await expect(callers).toHaveText([/^main20/]);
  await viewer.row('main').dblclick();
  await expect(callees).toHaveText([/^load60/, /^draw40/]);
});

test('the call tree works from the keyboard, from the roots or from the leaves', async ({page, viewer}) => {
  await viewer.openTable(FOLDED);
  await viewer.tab('Call tree');
  await expect(names(viewer.rows)).toHaveText(['main', 'load', 'z`inflate', 'z`crc', 'draw']);
  await page.getByRole('treegrid', {name: 'Call tree'}).focus();
  for (const key of ['End', 'ArrowRight']) await page.keyboard.press(key);
  await expect(viewer.rows).toHaveCount(7);
  for (const key of ['Home', 'ArrowDown', 'ArrowLeft']) await page.keyboard.press(key);
  await expect(names(viewer.rows)).toHaveText(['main', 'load', 'draw', 'draw', 'z`inflate']);
  await viewer.button('Invert').click();
  await expect(viewer.rows).toHaveCount(4);
  await viewer.button('Hot path').click();
  await expect(names(viewer.rows).nth(3)).toHaveText('main');
});

test('libraries are hidden or cut, and transforms leave a breadcrumb', async ({page, viewer}) => {
  await viewer.openTable(FOLDED);
  await viewer.tab('Table');
  await viewer.button('Libraries').click();
  await page.getByRole('dialog').getByLabel('z', {exact: true}).selectOption('API only');
  await expect(viewer.rows.first()).toHaveText(/^z`inflatez70.*70/);
  await page.getByRole('dialog').getByLabel('z', {exact: true}).selectOption('Hide');
  await page.keyboard.press('Escape');
  await viewer.choose(viewer.row('<z>'), 'Merge function');
  await viewer.choose(viewer.row('=pen'), 'Drop');
  await expect(viewer.crumbs).toHaveText(['Hide z', 'Merge <z>', 'Drop =pen']);
  await expect(viewer.rows).toHaveText([/^load60.*60/, /^draw20.*20/, /^main80/]);
  await viewer.crumbs.nth(1).getByRole('button').click();
  await expect(viewer.rows.first()).toHaveText(/^<z>z70/);
});

test('metrics and formulas stand side by side, and are saved as CSV', async ({page, viewer}) => {
  await viewer.openTable('main;=a 1 10\nmain;b 9 30\n', 'pairs.txt');
  await viewer.tab('Table');
  await viewer.button('Columns').click();
  await page.getByLabel('Total', {exact: true}).uncheck();
  await page.getByLabel('before').check();
  await page.getByLabel('Formula').fill('Gain = samples / before');
  await page.keyboard.press('Enter');
  await expect(page.getByLabel('Gain = samples / before')).toBeChecked();
  await page.mouse.click(5, 5);
  await page.getByRole('button', {name: 'Self Gain'}).click();
  await expect(names(viewer.rows)).toHaveText(['=a', 'b', 'main']);
  const [download] = await Promise.all([page.waitForEvent('download'), viewer.button('CSV').click()]);
  expect(download.suggestedFilename()).toBe('pairs-table.csv');
  expect(fs.readFileSync(await download.path(), 'utf8').split('\n').slice(0, 2)).toEqual([
    '\ufeff"Name","Detail","Self samples","Self before","Self Gain"', '"\'=a","",10,1,10',
  ]);
});

test('the histogram leads to the slowest slice, and the list of events to any', async ({page, viewer}) => {
  await viewer.openTable();
  await viewer.button('Columns').click();
  await page.getByLabel('Mean').check();
  await page.keyboard.press('Escape');
  await expect(viewer.row('request')).toHaveText(/450 µs$/);
  await viewer.row('request').click();
  await expect(page.getByLabel('Durations')).toContainText(/Min\s*300 µs.*Max\s*600 µs/);
  await viewer.button('Slowest').click();
  await expect(viewer.selection).toContainText('/cart');
  await viewer.tab('Events');
  await viewer.row('paint').click();
  await expect(names(page.getByLabel('Stack', {exact: true}))).toHaveText(['paint', 'render', 'request']);
  await expect(viewer.selected).toHaveText('paint');
});

test('samples in a trace are drawn among the slices of their thread', async ({page, viewer}) => {
  const nodes = [{id: 1, callFrame: {functionName: 'outer'}}, {id: 2, parent: 1, callFrame: {functionName: 'inner'}}];
  await viewer.openTable([
    {ph: 'X', name: 'task', pid: 1, tid: 1, ts: 0, dur: 400}, {ph: 'P', name: 'Profile', id: 1, pid: 1, tid: 1, ts: 0},
    {ph: 'P', name: 'ProfileChunk', id: 1, pid: 1, tid: 2, ts: 400, args: {data: {cpuProfile: {nodes, samples: [1, 2, 2]}, timeDeltas: [0, 100, 100]}}},
  ]);
  await expect(viewer.track('Thread 1')).toHaveText([/Thread 1$/]);
  await viewer.click('Thread 1', 2, 150);
  await expect(viewer.selected).toHaveText('inner');
  await viewer.tab('Table');
  await page.getByLabel('Metric').locator('visible=true').selectOption('cpu');
  await expect(viewer.rows).toHaveText([/^inner200 µs/, /^outer300 µs.*100 µs/]);
});

test('a list of any length reaches its last row', async ({page, viewer}) => {
  await viewer.openTable(Array.from({length: 400_000}, (_, n) => `f${n} ${n + 1}`).join('\n'));
  await viewer.tab('Table');
  await viewer.rows.first().click();
  await page.keyboard.press('End');
  await expect(viewer.row('f0')).toBeInViewport({ratio: 0.9});
  expect(await viewer.rows.count()).toBeLessThan(80);
});

test('a slice that only encloses others is left out of the sums until it is asked for', async ({viewer}) => {
  await viewer.openTable([...SHOP, {ph: 'X', cat: 'Trace', name: 'PyTorch Profiler (0)', pid: 9, tid: 9, ts: 0, dur: 1000}]);
  await expect(viewer.rows.first()).toContainText('request');
  await viewer.element.getByRole('checkbox', {name: 'Idle time'}).check();
  await expect(viewer.rows.first()).toContainText('PyTorch Profiler (0)');
});

test('a search that narrows the table can be taken off above it', async ({page, viewer}) => {
  await viewer.openTable();
  await page.getByRole('textbox', {name: 'Search'}).fill('paint');
  await expect(viewer.rows).toHaveCount(1);
  await viewer.crumbs.getByRole('button', {name: 'Remove'}).click();
  await expect(viewer.rows).toHaveCount(7);
});
