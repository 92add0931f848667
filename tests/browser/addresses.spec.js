// The address and the browser's history keep a user's work.
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';
import {SHOP, Viewer, expect, test} from './fixtures.js';
import {built} from './server.js';

const OTHER = [{ph: 'X', name: 'other', pid: 1, tid: 1, ts: 0, dur: 5}];
const threads = (count) => Array.from({length: count}, (_, tid) => ({ph: 'X', name: 'run', pid: 1, tid, ts: 0, dur: 9}));

async function writeNote(viewer, note, time = 400) {
  await viewer.page.mouse.click(...await place(viewer, time));
  await viewer.selection.getByRole('button', {name: 'Mark'}).click();
  await viewer.page.getByRole('textbox', {name: 'Note on the mark'}).fill(note);
  await viewer.page.keyboard.press('Enter');
}

/** In the second row of the main thread. It does not wait until the viewer is idle, which it is not during a download. */
async function place(viewer, time) {
  const [entry, canvas] = [await viewer.track('main').boundingBox(), await viewer.canvas.boundingBox()];
  return [canvas.x + 8 + time / 1000 * (canvas.width - 28), entry.y + 31];
}

/** Serves now.json at once, and old.json when the function that it gives is called. */
async function holdBaseline(page, site) {
  let release;
  const released = new Promise((resolve) => release = resolve);
  await page.route(`${site}now.json`, (route) => route.fulfill({json: SHOP}));
  await page.route(`${site}old.json`, (route) => released.then(() => route.fulfill({json: OTHER})));
  return release;
}

test('Back returns to a local file with its notes, and then to the start page', async ({page, site, viewer}) => {
  await viewer.open(SHOP, 'shop.json');
  await writeNote(viewer, 'first');
  await viewer.open(OTHER, 'other.json');
  await viewer.open(SHOP, 'shop.json');
  await writeNote(viewer, 'second');
  await viewer.pick(SHOP, 'shop.json');
  await expect.poll(() => viewer.state()).toBe('2');
  await viewer.idle();

  await page.goBack();
  await expect.poll(() => viewer.state()).toContain('second');
  await page.goBack();
  await viewer.shows('other.json');
  await page.goBack();
  await viewer.shows('shop.json');
  expect(await viewer.state()).toContain('first');
  await page.goBack();
  await expect(page.getByRole('heading', {name: 'See where the time went'})).toBeVisible();
  await expect(page).toHaveURL(site);
  await page.goForward();
  await viewer.shows('shop.json');
  await expect(page).toHaveURL(/first/);
  await expect(viewer.button('1 mark')).toBeVisible();

  // After a reload only the addresses are left.
  await page.reload();
  await page.goForward();
  await page.goForward();
  await expect(page.getByRole('status')).toContainText('This link is a view of shop.json');
  await viewer.open(SHOP, 'shop.json');
  expect(await viewer.state()).toContain('second');
});

test('Back offers the notes on a file that its program has written again', async ({page, viewer}) => {
  const file = test.info().outputPath('run.json');
  fs.writeFileSync(file, JSON.stringify(SHOP));
  await page.locator('input[type=file]').setInputFiles(file);
  await viewer.shows('run.json');
  await writeNote(viewer, 'precious');
  fs.writeFileSync(file, JSON.stringify([...SHOP, ...OTHER]));
  await page.locator('input[type=file]').setInputFiles(file);
  await expect.poll(() => viewer.state()).toBe('2');
  await viewer.idle();
  await page.goBack();
  await expect(page.getByRole('status')).toContainText('that name but another size');
  expect(await viewer.state()).toBe('2');
  await viewer.button('Use this file').click();
  expect(await viewer.state()).toContain('precious');
});

test('a link waits when a file has its name but another size', async ({page, site, viewer}) => {
  await page.goto(`${site}#file=trace.json&size=12&state=2~mark_1_2_note`);
  await viewer.open();
  await expect(page.getByRole('status')).toContainText(/another size: [\d,]+ bytes, not 12/);
  expect(await viewer.state()).toBe('2');
});

test('a link that cannot be shown in full stays in the address, and then in the history', async ({page, site, viewer}) => {
  await holdBaseline(page, site);
  await page.clock.install();
  for (const fragment of ['url=now.json&state=3~mark_1_2_later', 'url=now.json&state=2~novel_1', 'url=gone.json&state=2~mark_1_2_note']) {
    await page.goto(`${site}#${fragment}`);
    await viewer.button('Dismiss').click();
    await viewer.idle();
    await page.clock.runFor(1000);
    expect(page.url()).toBe(`${site}#${fragment}`);
    await viewer.filter(`dur > ${fragment.length}us`);
    await expect(page).toHaveURL(/filter_dur/);
    await page.goBack();
    await viewer.button('Dismiss').click();
    expect(page.url()).toBe(`${site}#${fragment}`);
  }
});

test('notes made while the baseline of a link downloads stay when it arrives', async ({page, site, viewer}) => {
  const release = await holdBaseline(page, site);
  await page.goto(`${site}#url=now.json&baseline=old.json&state=2~form_ratio~mark_1_2_theirs~pin_Process-1__Thread-1__thread_0_old.2ejson`);
  await expect(page.getByText('Opening old.json')).toBeVisible();
  await writeNote(viewer, 'mine');
  release();
  await viewer.shows('now.json against old.json');
  expect(await viewer.state()).toMatch(/form_ratio~mark_1_2_theirs~mark_200000_500000_mine.*pin_.*old\.2ejson/);
  await page.keyboard.press('Control+z');
  await expect.poll(() => viewer.state()).not.toContain('mine');
  await viewer.shows('now.json against old.json');
});

test('cancelling the baseline of a link keeps the trace, and a later comparison keeps the view', async ({page, site, viewer}) => {
  await holdBaseline(page, site);
  await page.goto(`${site}#url=now.json&baseline=old.json&state=2~mark_1_2_theirs`);
  await expect(page.getByText('Opening old.json')).toBeVisible();
  await writeNote(viewer, 'mine');
  await viewer.button('Cancel').click();
  await viewer.shows('now.json');
  await expect(page).toHaveURL(/#url=now.json&state=.*theirs.*mine/);
  await viewer.filter('dur > 1us');
  await viewer.call('compare', `data:,${JSON.stringify(OTHER)}`);
  expect(await viewer.state()).toMatch(/theirs.*mine.*filter_dur/);
});

test('of several calls of compare, the last one counts, and only for its own trace', async ({page, site, viewer}) => {
  const release = await holdBaseline(page, site);
  const outcomes = (calls) => viewer.element.evaluate(async (element, calls) => {
    const results = await Promise.allSettled(calls.map(([method, source]) => element[method](source)));
    return [...results.map((result) => result.reason?.message ?? 'done'), 'baseline' in (await element.table())[0]];
  }, calls);
  const [open, compare, none] = [['open', 'now.json'], ['compare', 'old.json'], ['compare', null]];
  expect(await outcomes([open, compare, none])).toEqual(['done', 'done', 'done', false]);
  expect(await outcomes([compare, none])).toEqual(['done', 'done', false]);
  const hanging = outcomes([compare]);
  await page.getByText('Opening old.json').waitFor();
  await viewer.call('compare', null);
  expect(await hanging).toEqual(['done', false]);
  release();
  expect(await outcomes([none, compare])).toEqual(['done', 'done', true]);
  expect(await outcomes([open, compare, open])).toEqual(['Loading was cancelled.', 'Loading was cancelled.', 'done', false]);
  await viewer.element.evaluate((element) => ['old.json', null].forEach((url) => element.baseline = url));
  expect(await outcomes([])).toEqual([false]);
});

test('a scroll position at the end is in links and exported pages, and not in the next file', async ({page, context, host}) => {
  const {url} = await host((name) => name === 't.json' ? JSON.stringify(threads(80)) : built(name)), viewer = new Viewer(page);
  const scrollOf = (page) => page.getByRole('group', {name: 'Tracks', exact: true}).evaluate((list) => list.scrollTop);
  await page.goto(`${url}#url=t.json`);
  await viewer.shows('t.json');
  await page.keyboard.press('End');
  await expect(page).toHaveURL(/top_/);
  const [end, state] = [await scrollOf(page), await viewer.state()];
  expect(end).toBeGreaterThan(1500);
  const {file} = await viewer.save('One HTML file');
  for (const address of [page.url(), pathToFileURL(file).href]) {
    const other = new Viewer(await context.newPage());
    await other.page.goto(address);
    await other.shows('t.json');
    await expect.poll(() => scrollOf(other.page)).toBe(end);
    expect(await other.state()).toBe(state);
    await other.page.close();
  }
  await viewer.open(threads(60), 'next.json');
  await expect.poll(() => scrollOf(page)).toBe(0);
  expect(await viewer.state()).toBe('2');
  await page.mouse.move(100, 300);
  await page.mouse.wheel(0, 200);
  await expect.poll(() => viewer.state()).toContain('top_');
});

test("an embedded viewer's own Undo returns to the trace that the user replaced", async ({page, host}) => {
  const files = {'t.json': JSON.stringify(SHOP), 'index.html': '<script type="module" src="spanloom.js"></script><spanloom-viewer src="t.json"></spanloom-viewer>'};
  const {url} = await host((name) => files[name] ?? built(name)), viewer = new Viewer(page);
  await page.goto(url);
  await viewer.shows('t.json');
  await writeNote(viewer, 'mine');
  await viewer.open(OTHER, 'other.json');
  await viewer.button('Undo (Ctrl+Z)').click();
  await viewer.shows('t.json');
  expect([await viewer.state(), page.url()]).toEqual([expect.stringContaining('mine'), url]);
  await page.keyboard.press('Control+Shift+z');
  await viewer.shows('other.json');
});
