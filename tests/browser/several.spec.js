// Merging files, and comparing them.
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';
import {SHOP, expect, test} from './fixtures.js';

const slice = (name, ts, dur, rest) => ({ph: 'X', name, pid: 1, tid: 1, ts, dur, ...rest});
const thread = (name) => ({ph: 'M', name: 'thread_name', pid: 1, tid: 1, args: {name}});
const BEFORE = [thread('old'), slice('run', 0, 100), slice('sort', 10, 20), slice('bubble', 40, 30)];
const AFTER = [thread('new'), slice('run', 500, 200), slice('sort', 550, 120), slice('check', 680, 10)];

const upload = (name, contents) => ({name, mimeType: 'text/plain', buffer: Buffer.from(typeof contents === 'string' ? contents : JSON.stringify(contents))});
const asUrl = (events) => `data:,${encodeURIComponent(JSON.stringify(events))}`;
const reportRows = (viewer, name) => viewer.element.getByRole('table', {name}).locator('tbody tr');

async function chooseFrom(viewer, item, files) {
  await viewer.button('Compare').click();
  const chooser = viewer.page.waitForEvent('filechooser');
  await viewer.button(item).click();
  await (await chooser).setFiles(files);
}

async function openCompared(viewer) {
  await viewer.open(AFTER, 'after.json');
  await chooseFrom(viewer, 'Baseline files…', upload('before.json', BEFORE));
  await viewer.shows('after.json against before.json');
}

test('a baseline leads to what changed, and is in every table', async ({viewer, page, context}) => {
  await openCompared(viewer);
  await viewer.tab('Diff');
  await expect(reportRows(viewer, 'Diff')).toHaveText([/sort.*\+100 µs.*slower calls/, /run.*\+20/, /check.*new/, /bubble.*gone/]);
  await reportRows(viewer, 'Diff').first().click();
  await expect(viewer.element.getByRole('complementary', {name: 'Durations'}).locator('.bins')).toHaveCount(2);
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await viewer.button('Copy as Markdown').click();
  await viewer.element.getByText('Copied').waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toContain('| ` sort ` | 20.0 µs | 120 µs | +100 µs |');
  expect((await viewer.track('old').boundingBox()).y).toBeLessThan((await viewer.track('new').boundingBox()).y);

  await viewer.tab('Table');
  await expect(viewer.row('bubble')).toContainText(/gone.*−30\.0 µs/);
  await viewer.button('Ratio').click();
  await expect(viewer.row('sort')).toContainText('×6.000');
  await viewer.button('Swap').click();
  await expect(viewer.row('sort')).toContainText('×0.167');
  await viewer.button('Compare').click();
  await viewer.button('Stop comparing').click();
  await viewer.shows('after.json');
  await expect(viewer.rows).toHaveText([/sort/, /run/, /check/]);
});

test('a swap outlives a link, and a new baseline takes the place of the one that was given', async ({viewer, page}) => {
  for (const [name, events] of [['after', AFTER], ['before', BEFORE]]) await page.context().route(`**/${name}.json`, (route) => route.fulfill({json: events}));
  await page.goto(`${page.url().split('#')[0]}#url=after.json&baseline=before.json`);
  await viewer.shows('after.json against before.json');
  await viewer.tab('Diff');
  await viewer.button('Swap').click();
  await viewer.shows('before.json against after.json');
  await expect(page).toHaveURL(/file_/);
  await page.reload();
  await viewer.shows('before.json against after.json');
  await viewer.call('compare', asUrl(BEFORE));
  expect((await viewer.call('table'))[0]).toMatchObject({name: 'sort', self: 120e3, baseline: {self: 20e3}});
});

test('compare() gives rows a baseline, keeps it when the next fails, and takes it away', async ({viewer}) => {
  await expect(viewer.call('compare', asUrl(BEFORE))).rejects.toThrow('No trace is open.');
  const alone = await viewer.call('open', asUrl(AFTER));
  await viewer.call('compare', asUrl(AFTER));
  await viewer.call('compare', [asUrl(BEFORE), asUrl(BEFORE)]);
  await expect(viewer.call('compare', 'data:,nothing')).rejects.toThrow('This is not a trace');
  const rows = await viewer.call('table');
  expect(rows[0]).toEqual({name: 'sort', count: 1, self: 120e3, total: 120e3, baseline: {count: 2, self: 40e3, total: 40e3}});
  expect(rows.at(-1)).toMatchObject({name: 'bubble', self: 0, baseline: {self: 60e3}});
  expect(await viewer.call('summary')).toEqual(alone);
  await viewer.call('compare', null);
  expect((await viewer.call('table'))[0]).toEqual({name: 'sort', count: 1, self: 120e3, total: 120e3});

  await viewer.set('baseline', asUrl(BEFORE));
  await viewer.set('panel', 'table');
  await viewer.call('open', asUrl(SHOP));
  await expect(viewer.row('bubble')).toContainText('gone');
});

test('a link and an exported file carry the comparison', async ({viewer, page, site, context}) => {
  await context.route(`${site}runs/*`, (route) => route.fulfill({json: route.request().url().includes('before') ? BEFORE : AFTER}));
  await page.goto(`${site}#url=runs/after.json&baseline=runs/before.json`);
  await viewer.shows('after.json against before.json');
  await viewer.tab('Files');
  await viewer.element.getByLabel('Shift of before.json').fill('2ms');
  await page.keyboard.press('Enter');
  await expect(reportRows(viewer, 'Files').last()).toContainText('2 ms');
  await viewer.tab('Table');
  await viewer.button('Ratio').click();
  await viewer.show(1900, 2100);
  await expect(page).toHaveURL(/baseline=runs\/before\.json&state=.*file_before.*window/);
  const expectTheSame = async () => {
    await expect(viewer.row('sort')).toContainText('×6.000');
    await viewer.idle();
    expect(await viewer.view()).toMatchObject({start: 1900, end: 2100});
    await expect(viewer.alert).toHaveCount(0);
  };
  await page.reload();
  await expectTheSame();
  const {file} = await viewer.save('One HTML file');
  viewer.page = await context.newPage();
  await viewer.page.goto(pathToFileURL(file).href);
  Object.assign(viewer, new viewer.constructor(viewer.page));
  await expectTheSame();
});

test('a link to local files asks for the baseline too', async ({viewer, page}) => {
  await openCompared(viewer);
  await viewer.tab('Table');
  await viewer.button('Ratio').click();
  await expect(page).toHaveURL(/against=before\.json.*ratio/);
  await page.reload();
  await viewer.open(AFTER, 'after.json');
  await expect(viewer.element.getByRole('status')).toContainText('compares after.json with before.json');
  const chooser = page.waitForEvent('filechooser');
  await viewer.button('Choose it').click();
  await (await chooser).setFiles(upload('before.json', BEFORE));
  await expect(viewer.row('sort')).toContainText('×6.000');
});

test('two ranges of one trace are compared', async ({viewer}) => {
  await viewer.open();
  await viewer.set('selection', '0us..600us');
  await viewer.button('Use as baseline').click();
  await viewer.set('selection', '700us..1000us');
  await expect(reportRows(viewer, 'Diff').filter({hasText: 'render'})).toContainText('gone');
  await viewer.crumbs.filter({hasText: 'Baseline'}).getByRole('button').click();
  await viewer.tab('Table');
  await expect(viewer.element.getByRole('tab', {name: 'Diff'})).toBeHidden();
});

test('files are merged, lined up, switched off and removed, and a bad one is named', async ({viewer, page}) => {
  await page.locator('input[type=file]').setInputFiles([upload('a.json', BEFORE), upload('notes.txt', 'hello'), upload('b.json', AFTER)]);
  await viewer.shows('a.json and 1 more');
  await expect(viewer.alert).toContainText('Could not open notes.txt');
  await viewer.button('Dismiss').click();
  await viewer.track('new').hover();
  await viewer.track('new').getByRole('button', {name: 'Limit the analysis to this track'}).click();
  for (const [track, time, item] of [['old', 20, 'Align to this event'], ['new', 100, 'Align this event with sort']]) {
    await page.mouse.click(...await viewer.at(track, 1, time), {button: 'right'});
    await viewer.button(item).click();
  }
  await viewer.tab('Files');
  await expect(viewer.element.getByLabel('Shift of b.json')).toHaveValue('-40 µs');

  await chooseFrom(viewer, 'More files…', upload('c.folded', 'main;work 3\n'));
  await expect(reportRows(viewer, 'Files')).toHaveCount(3);
  await viewer.element.getByRole('checkbox', {name: 'a.json'}).click();
  await expect(viewer.track('old')).toHaveCount(0);
  await reportRows(viewer, 'Files').last().getByRole('button', {name: 'Remove'}).click();
  expect(await viewer.call('summary')).toMatchObject({format: 'chrome-json', slices: 3});
  await viewer.tab('Table');
  await expect(viewer.crumbs).toHaveText(['1 track']);
  await expect(viewer.rows).toHaveText([/sort/, /run/, /check/]);
});

test('many files, small and large, are read by several workers', async ({viewer}) => {
  const summary = await viewer.element.evaluate((element) => {
    const file = (count) => new Blob([JSON.stringify(Array.from({length: count}, (_, ts) => ({ph: 'X', name: 'step', pid: 1, tid: 1, ts, dur: 1})))]);
    const small = file(2000), large = file(200_000);
    return element.open([...Array(60).fill(small), large, new Blob(['a;b 3\n']), large.slice(0, large.size - 9), small.slice(0, 200)]);
  });
  expect(summary).toMatchObject({slices: 60 * 2000 + 399_999 + 3, samples: 3, notes: [{kind: 'cut-short', count: 2}]});
});

test('ranks are named, and the one that comes last is found', async ({viewer, page}) => {
  const rank = (number, start) => upload(`worker${9 - number}.json`, {
    distributedInfo: {rank: number},
    baseTimeNanoseconds: 1.7e18 + number * 1e9,
    traceEvents: [slice('gemm', 1e6 * (1 - number), start, {cat: 'kernel'}), slice('ncclKernel_AllReduce', 1e6 * (1 - number) + start, 500 - start, {cat: 'kernel'})],
  });
  await page.locator('input[type=file]').setInputFiles([rank(1, 400), rank(0, 100)]);
  await viewer.tab('GPUs');
  await expect(viewer.element.locator('.headline')).toHaveText('Rank 1 arrived last at 1 of 1 collective, and kept the others waiting for 300 µs each.');
  await expect(reportRows(viewer, 'GPUs')).toHaveText([/Rank 0.*100 µs\s*20%.*400 µs\s*80%/, /Rank 1.*400 µs\s*80%/]);
  await expect(viewer.element.locator('.group-header')).toHaveText([/Rank 0/, /Rank 1/]);
});

test('the folder of a build gives its heaviest header and the ways to it', async ({viewer, page}) => {
  fs.mkdirSync(test.info().outputDir, {recursive: true});
  execFileSync('tar', ['xzf', 'assets/examples/build.tar.gz', '-C', test.info().outputDir]);
  const chooser = page.waitForEvent('filechooser');
  await viewer.button('Choose a folder').click();
  await (await chooser).setFiles(test.info().outputPath('build'));
  await viewer.shows('build');
  await viewer.tab('Build');
  await expect(viewer.rows.first()).toContainText('patterns.h');
  await expect(viewer.element.locator('.chains .line-name')).toHaveText(['router.h', 'Directly']);
  await viewer.button('By file').click();
  await expect(viewer.rows.filter({hasText: '.cpp.json'})).toHaveCount(3);
  expect((await viewer.call('summary')).notes).toMatchObject([{kind: 'passed-over', count: 1}]);
});
