// The SQL panel, query() and tracks made from queries.
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';

import {embeddedFiles} from './exported.js';
import {SHOP, Viewer, expect, test} from './fixtures.js';

const editor = (viewer) => viewer.element.getByRole('textbox', {name: 'SQL query'});
const column = (viewer, number) => viewer.panel('SQL').locator(`[role=gridcell]:nth-child(${number}) > :first-child`);
const failure = (viewer, ...args) => viewer.element.evaluate((element, args) => element.query(...args).catch((error) => error.message), args);

async function run(viewer, sql) {
  await editor(viewer).fill(sql);
  await editor(viewer).press('Control+Enter');
}

async function openPanel(viewer) {
  await viewer.open();
  await viewer.tab('SQL');
  await expect(editor(viewer)).toHaveValue(/^SELECT/);
}

test('SQLite is fetched on first use, and query() gives exact values or a located error', async ({page, viewer}) => {
  const fetched = [];
  page.on('request', (request) => fetched.push(request.url()));
  await viewer.open();
  await viewer.call('findings');
  expect(fetched.filter((url) => url.includes('sql'))).toEqual([]);
  expect(await viewer.call('query', "SELECT name, sum(dur) AS ns, 0.5, NULL, 1 << 60 FROM slice WHERE name = 'request'"))
    .toEqual({columns: ['name', 'ns', '0.5', 'NULL', '1 << 60'], rows: [['request', 900000, 0.5, null, 1n << 60n]]});
  expect(fetched.filter((url) => url.includes('sql'))).toHaveLength(1);
  expect(await failure(viewer, 'SELECT\n  nmae FROM slice')).toBe('Line 2, column 3: no such column: nmae');
});

test('a query is completed, run, sorted and saved, and a row leads to its slice', async ({page, viewer}) => {
  await openPanel(viewer);
  await expect(viewer.panel('SQL').getByRole('group', {name: 'Tables and columns'})).toContainText(/No rows in this trace: .*sample/);
  await editor(viewer).fill('');
  await editor(viewer).pressSequentially('SELECT name, dur, id FROM thread_sl');
  await expect(viewer.element.getByRole('option', {name: /^thread_slice/})).toBeVisible();
  await editor(viewer).press('Tab');
  await editor(viewer).pressSequentially(' WHERE depth > 0 AND dur > 0');
  await expect(viewer.element.locator('.sql-text .keyword').first()).toHaveText('SELECT');
  await viewer.button('Run').click();
  await expect(column(viewer, 1)).toHaveText(['parse', 'render', 'paint']);
  await viewer.button('dur').click();
  await expect(column(viewer, 1)).toHaveText(['render', 'parse', 'paint']);

  const saving = page.waitForEvent('download');
  await viewer.button('CSV').click();
  expect(fs.readFileSync(await (await saving).path(), 'utf8')).toMatch(/^\ufeff"name","dur","id"\n"render",300000,/);

  await column(viewer, 1).last().click();
  await expect.poll(() => viewer.state()).toContain('~event_250000_300000_paint');
  await page.keyboard.press('Enter');
  await expect.poll(async () => (await viewer.view()).span).toBeLessThan(100);
});

test('an error is marked in the text, and the history outlives the page', async ({page, viewer}) => {
  await openPanel(viewer);
  await run(viewer, "SELECT '<b>é</b>' AS text");
  await expect(column(viewer, 1)).toHaveText(['<b>é</b>']);
  await run(viewer, "SELECT 'é', nmae FROM slice");
  await expect(viewer.alert).toHaveText('Line 1, column 13: no such column: nmae');
  await expect(viewer.element.locator('.sql-text .wrong')).toHaveText('nmae');
  expect(await page.evaluate(() => localStorage['spanloom.sql-history.1'])).toBe(fs.readFileSync('tests/fixtures/sql-history-1.json', 'utf8').trim());

  await page.goto(page.url().split('#')[0]);
  await openPanel(viewer);
  const history = viewer.element.getByRole('combobox', {name: 'History'});
  await history.selectOption({label: "SELECT '<b>é</b>' AS text"});
  await expect(column(viewer, 1)).toHaveText(['<b>é</b>']);
  await history.selectOption({label: 'Clear the history'});
  await expect(history.locator('option')).toHaveCount(1);
});

test('a long result is cut, and sorted as a whole', async ({viewer}) => {
  await openPanel(viewer);
  await run(viewer, 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 25000) SELECT i FROM n');
  await expect(viewer.panel('SQL').getByRole('status')).toHaveText('The first 10,000 rows');
  await viewer.button('i').click();
  await expect(column(viewer, 1).first()).toHaveText('25000');
});

test('results become a track and a counter, which travel with the view and can be undone', async ({context, page, viewer}) => {
  await openPanel(viewer);
  await run(viewer, '-- Long ones\nSELECT ts, dur, name, tid FROM thread_slice WHERE dur >= 300000 AND depth = 0');
  await viewer.button('Show as a track').click();
  await expect(viewer.track('Long ones')).toBeVisible();
  await run(viewer, 'SELECT ts, dur AS value FROM slice WHERE dur > 0');
  await viewer.button('Show as a counter').click();
  await expect(viewer.track('Query 1')).toBeVisible();
  await viewer.click('Long ones', 0, 800);
  await expect(viewer.selected).toHaveText('request');
  expect(await viewer.call('summary')).toMatchObject({slices: 8});

  const other = new Viewer(await context.newPage());
  await other.page.goto(pathToFileURL((await viewer.save(/HTML/)).file).href);
  await expect(other.track('Query 1')).toBeVisible();
  await expect(other.selected).toHaveText('request');
  await expect(other.alert).toHaveCount(0);
  await other.tab('SQL');
  await expect(column(other, 2)).toHaveCount(7);

  await viewer.track('Long ones').getByRole('button', {name: 'Remove this track'}).click();
  await expect(viewer.track('Long ones')).toHaveCount(0);
  await page.keyboard.press('Control+z');
  await expect(viewer.track('Long ones')).toBeVisible();
});

test('a runaway query stops at a limit, and the trace stays open', async ({viewer}) => {
  test.slow();
  await viewer.open(SHOP);
  const endless = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';
  expect(await failure(viewer, `${endless} SELECT count(*) FROM n`, {timeoutMs: 1000})).toContain('stopped after 1 s');
  const patient = {timeoutMs: 600000};
  expect(await failure(viewer, `${endless} SELECT i, zeroblob(1e6) FROM n ORDER BY -i`, patient)).toContain('more memory');
  expect(await failure(viewer, `${endless} SELECT printf('%1000000d', i) FROM n`, patient)).toContain('The result has over');
  const chain = Array.from({length: 3000}, (_, index) => `t${index + 1} AS (SELECT * FROM t${index})`).join();
  await failure(viewer, `WITH t0 AS (SELECT 1), ${chain} SELECT * FROM t3000`);
  expect((await viewer.call('query', 'SELECT count(*) FROM slice')).rows).toEqual([[9]]);
});

test('a query that SQLite cannot stop costs only a reload, which keeps the view', async ({viewer}) => {
  test.slow();
  await viewer.open(SHOP);
  await viewer.show(100, 300);
  const quadratic = "SELECT instr(hex(zeroblob(2e7)), hex(zeroblob(1e7)) || '1')";
  expect(await failure(viewer, quadratic, {timeoutMs: 1000})).toContain('opened again');
  await expect(viewer.alert).toContainText('opened again');
  expect(await viewer.view()).toMatchObject({start: 100, end: 300});
  expect((await viewer.call('query', 'SELECT count(*) FROM slice')).rows).toEqual([[9]]);
});

test('an Nsight export has the GPU analysis, and its exported page lacks the environment', async ({viewer}) => {
  await viewer.open(fs.readFileSync('tests/fixtures/formats/nsight.bin'), 'report.sqlite');
  await viewer.tab('GPUs');
  await expect(viewer.panel('GPUs')).toContainText('GPU 1');
  const [file] = embeddedFiles((await viewer.save(/HTML/)).bytes.toString());
  expect([file.includes('gemm'), file.includes('SECRET')]).toEqual([true, false]);
});
