// The first screen: findings, their evidence, and the controls around them.
import fs from 'node:fs';
import {expect, test} from './fixtures.js';

const slice = (name, tid, ts, dur) => ({ph: 'X', name, pid: 1, tid, ts, dur});
/** Forty threads work side by side, and then the thirtieth works alone. */
const MAP_REDUCE = [...Array.from({length: 40}, (_, n) => slice('map', n + 1, 0, 5e5)), slice('reduce', 30, 5e5, 5e5)];
const finding = (viewer, text) => viewer.element.getByRole('list', {name: 'Findings'}).getByRole('button', {name: text});
const recording = (name) => fs.readFileSync(`tests/fixtures/findings/${name}.gz`);

test('a finding leads to its evidence, on a track that was off screen, and Back returns', async ({viewer}) => {
  await viewer.open(MAP_REDUCE);
  await expect(viewer.track('Thread 30')).toHaveCount(0);
  for (const back of ['‹ Back', 'Undo (Ctrl+Z)']) {
    await finding(viewer, 'Only one thread was busy for 500 ms, in reduce').click();
    await expect(viewer.panel('Parallelism')).toContainText('reduce');
    await expect(viewer.track('Thread 30')).toBeInViewport();
    expect((await viewer.view()).start).toBe(4e5);
    await viewer.button(back).click();
    await expect(viewer.panel('Findings')).toBeVisible();
    await expect.poll(() => viewer.state()).toBe('2');
  }
});

test('Back from the evidence keeps a mark that was made there', async ({page, viewer}) => {
  await viewer.open(MAP_REDUCE);
  await finding(viewer, 'in reduce').click();
  await viewer.click('Thread 30', 0, 7e5);
  await expect(viewer.selected).toHaveText('reduce');
  await page.keyboard.press('Shift+M');
  await viewer.tab('Parallelism');
  await viewer.button('‹ Back').click();
  await expect(viewer.panel('Findings')).toBeVisible();
  expect(await viewer.state()).toContain('~mark_');
});

test('a serial interval in the panel scrolls to its thread too', async ({viewer}) => {
  await viewer.open(MAP_REDUCE);
  await viewer.tab('Parallelism');
  await viewer.element.getByRole('list', {name: 'Serial intervals'}).getByRole('button').click();
  await expect(viewer.track('Thread 30')).toBeInViewport();
});

test('the panel follows a range, and findings() does not', async ({viewer}) => {
  await viewer.open(MAP_REDUCE);
  await viewer.set('selection', '600ms..900ms');
  await expect(finding(viewer, 'reduce takes 300 ms')).toBeVisible();
  const serial = (await viewer.call('findings')).find(({rule}) => rule === 'serial-stretch');
  expect(serial).toEqual({
    rule: 'serial-stretch', title: 'Only one thread was busy for 500 ms, in reduce', text: expect.stringContaining('40 threads'),
    costNs: 487_500_000, state: expect.stringContaining('panel_parallelism'),
  });
  await viewer.element.evaluate((element, state) => element.state = state, serial.state);
  await expect(viewer.track('Thread 30')).toBeInViewport();
});

test('a slow call is selected as the evidence for an outlier', async ({viewer}) => {
  await viewer.open(recording('outlier.json'));
  await finding(viewer, '3 of 100 calls').click();
  await expect(viewer.selected).toContainText('handle_request');
  await expect(viewer.selection).toContainText(/Duration\d{3}\.[\d\s]+ms/);
});

test('a healthy trace says what was checked, and the summary is copied with a confirmation', async ({context, page, viewer}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await viewer.open(recording('hot-fixed.perf.txt'));
  await expect(viewer.panel('Findings')).toContainText('None of the checks found a problem.');
  await expect(viewer.element.getByText('perf sched record')).toBeVisible();
  await viewer.button('Copy as Markdown').click();
  await expect(viewer.element.getByText('Copied')).toBeVisible();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(/Not checked:\s*- Lock[^]*` read_header demo `/);
});

test('a profile without times has its flame graph beside the summary, and no panel that needs times', async ({viewer}) => {
  await viewer.open('main;parse 700\nmain;draw 300\n', 'a.folded');
  await expect(finding(viewer, 'parse accounts for 70%')).toBeVisible();
  await expect(viewer.panel('Flame graph').locator('canvas')).toBeVisible();
  expect(await viewer.panels()).toEqual(['Findings', 'Details', 'Table', 'SQL', 'Flame graph', 'Call tree', 'Callers', 'Call graph']);
});

test('every value of the attribute shows its panel, under at most seven tabs', async ({viewer}) => {
  await viewer.open();
  const names = 'summary selection waits path table flame tree callers events source overview queries legend parallelism changes ranks build files notes';
  for (const name of names.split(' ')) {
    await viewer.set('panel', name);
    await expect(viewer.element.locator('.panel-list')).toHaveValue(name);
    await expect(viewer.element.getByRole('tab', {selected: true})).toBeVisible();
    await expect(viewer.element.getByRole('tabpanel').locator('*').first()).toBeAttached();
  }
  await expect(viewer.element.getByRole('tab', {includeHidden: true})).toHaveCount(7);
});

test('near-idle tracks are one line until it is clicked', async ({viewer}) => {
  await viewer.open([...Array.from({length: 9}, (_, n) => slice('tick', n + 1, 0, 1)), slice('work', 10, 0, 9000)]);
  await expect(viewer.element.locator('.entry')).toHaveText([/Process/, /Thread 10/, '9 near-idle tracks']);
  await viewer.button('9 near-idle tracks').click();
  await expect(viewer.track('Thread 3')).toBeVisible();
});

test('the table counts the tracks that are shown and says so, and a filter can hide', async ({viewer}) => {
  await viewer.openTable();
  const tracks = viewer.element.getByRole('textbox', {name: 'Filter tracks'});
  await tracks.fill('disk');
  await expect(viewer.crumbs).toHaveText('Tracks: disk');
  await expect(viewer.row('request')).toHaveCount(0);
  await viewer.crumbs.getByRole('button').click();
  await expect(viewer.row('request')).toBeVisible();
  await expect(viewer.button('With hidden tracks')).toBeVisible();
  await tracks.fill('');
  await viewer.filter('name == "render"');
  await viewer.button('hide').click();
  await expect(viewer.track('worker')).toHaveCount(0);
  expect(await viewer.pixel(await viewer.at('main', 0, 565))).toEqual(await viewer.pixel(await viewer.at('main', 2, 565)));
  expect(await viewer.isDimmed('main', 1, 450)).toBe(false);
});

test('the theme outlasts a reload', async ({page, viewer}) => {
  await viewer.button('Dark theme').click();
  await page.reload();
  await expect(viewer.element.locator('.root')).toHaveClass(/dark/);
  await viewer.button('Light theme').click();
  expect(await page.evaluate(() => localStorage.length)).toBe(0);
});

test('a long note is shown whole', async ({page, viewer}) => {
  await viewer.open();
  await viewer.click('main', 1, 400);
  await expect(viewer.selected).toHaveText('render');
  await viewer.button('Mark').click();
  await page.getByRole('textbox', {name: 'Note on the mark'}).fill('A long note. '.repeat(30));
  await viewer.button('1 mark').click();
  const note = page.getByRole('dialog').getByRole('textbox');
  expect(await note.evaluate((box) => [box.scrollHeight <= box.clientHeight + 1, box.clientHeight > 60])).toEqual([true, true]);
});

for (const [width, height] of [[860, 560], [390, 700]]) {
  test(`Source and Callers have rows at ${width} by ${height}`, async ({page, site, viewer}) => {
    await page.setViewportSize({width, height});
    await viewer.call('open', `${site}examples/words.tar.gz`);
    await finding(viewer, 'words::Table::find').click();
    await viewer.tab('Source');
    await expect(viewer.rows.filter({hasText: 'if (same('})).toBeInViewport({ratio: 0.9});
    await viewer.tab('Callers');
    await expect(viewer.row('main')).toBeInViewport({ratio: 0.9});
    await expect(viewer.row('words::hash(char const*)')).toBeInViewport({ratio: 0.9});
  });
}
