// Every change to the view can be taken back.
import {SHOP, expect, test} from './fixtures.js';

const slice = (name, ts, dur, rest) => ({ph: 'X', name, pid: 1, tid: 1, ts, dur, ...rest});
const thread = (name) => ({ph: 'M', name: 'thread_name', pid: 1, tid: 1, args: {name}});
const upload = (name, contents) => ({name, mimeType: 'text/plain', buffer: Buffer.from(JSON.stringify(contents))});
const asUrl = (events) => `data:,${encodeURIComponent(JSON.stringify(events))}`;
const back = (viewer) => viewer.button('Undo (Ctrl+Z)').click();
const forward = (viewer) => viewer.button('Redo (Ctrl+Shift+Z)').click();

async function setState(viewer, state) {
  await viewer.element.evaluate((element, text) => element.state = text, state);
  await viewer.idle();
}

async function settledState(viewer) {
  await viewer.idle();
  return viewer.state();
}

async function expectUndoable(viewer, change) {
  const before = await settledState(viewer);
  await change();
  await expect.poll(() => settledState(viewer)).not.toBe(before);
  const after = await settledState(viewer);
  await back(viewer);
  await expect.poll(() => settledState(viewer)).toBe(before);
  await forward(viewer);
  await expect.poll(() => settledState(viewer)).toBe(after);
}

test('a note comes back however it was deleted', async ({page, viewer}) => {
  await viewer.open();
  await viewer.click('main', 1, 400);
  const mark = viewer.selection.getByRole('button', {name: 'Mark'}), note = page.getByRole('textbox', {name: 'Note on the mark'});
  await mark.click();
  await note.pressSequentially('slow');
  await page.keyboard.press('Enter');
  const erase = () => note.fill('').then(() => page.keyboard.press('Enter'));
  for (const remove of [...['m', 'Shift+M', 'Backspace'].map((key) => () => page.keyboard.press(key)), () => mark.click(), erase]) {
    await remove();
    await expect.poll(() => viewer.state()).not.toContain('slow');
    await page.keyboard.press('Control+z');
    await expect(note).toHaveValue('slow');
  }
});

test('pins, the track filter, the search, groupings and named views are undone and redone', async ({page, viewer}) => {
  await viewer.openTable();
  await expectUndoable(viewer, async () => {
    await viewer.track('worker').hover();
    await viewer.track('worker').getByRole('button', {name: 'Pin to the top'}).click();
  });
  await expectUndoable(viewer, () => page.getByRole('textbox', {name: 'Filter tracks'}).fill('main'));
  await expectUndoable(viewer, () => page.getByRole('textbox', {name: 'Search'}).fill('pa'));
  await expectUndoable(viewer, () => page.getByLabel('Group by', {exact: true}).selectOption('thread'));
  await setState(viewer, '2~mark_1_2_precious~number_1~name_Mine~another~panel_flame');
  await expectUndoable(viewer, async () => {
    await viewer.button('Mine').click();
    await viewer.button('Delete').click();
    await page.keyboard.press('Escape');
  });
});

test('a swap of two ranges is undone whole, and leaves a note on a range alone', async ({viewer}) => {
  await viewer.open();
  await setState(viewer, '2~range_0_600000~mark_0_600000_warm');
  await viewer.button('Use as baseline').click();
  await viewer.set('selection', '700us..1000us');
  await expectUndoable(viewer, () => viewer.button('Swap').click());
  expect(await viewer.state()).toMatch(/side_700000_1000000~range_0_600000~mark_0_600000_warm/);
});

test('a removed file comes back with its pins, and so does a baseline that was replaced', async ({page, viewer}) => {
  const [a, b] = ['a', 'b'].map((name) => [thread(name), slice(name, 0, 100)]);
  await page.locator('input[type=file]').setInputFiles([upload('a.json', a), upload('b.json', b)]);
  await viewer.shows('a.json and 1 more');
  await viewer.track('a').hover();
  await viewer.track('a').getByRole('button', {name: 'Pin to the top'}).click();
  await viewer.tab('Files');
  const pinned = await settledState(viewer);
  await expectUndoable(viewer, () => page.getByRole('row', {name: 'a.json'}).getByRole('button', {name: 'Remove'}).click());
  expect(await viewer.call('summary')).toMatchObject({slices: 1});
  await back(viewer);
  await viewer.shows('a.json and 1 more');
  for (let times = 0; times < 2; times++) {
    await page.getByRole('checkbox', {name: 'a.json'}).click();
    await expect(viewer.track('a')).toHaveCount(times);
  }
  expect(await settledState(viewer)).toBe(pinned);

  const baselineOfA = async () => (await viewer.call('table')).find((row) => row.name === 'a').baseline?.self;
  for (const dur of [7, 9]) await viewer.call('compare', asUrl([slice('a', 0, dur)]));
  for (const [go, expected] of [[back, 7000], [back, undefined], [forward, 7000], [forward, 9000]]) {
    await go(viewer);
    expect(await baselineOfA()).toBe(expected);
  }
});

test('a view of 6,000 files outlives a swap, and fits in its address', async ({page, viewer}) => {
  await viewer.element.evaluate(async (element) => {
    const file = (name) => new File(['[{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":9}]'], name);
    await element.open(Array.from({length: 6000}, (_, number) => file(`${number}.json`)));
    await element.compare(file('old.json'));
    element.state = '2~mark_1_2_kept~panel_changes';
  });
  await viewer.button('Swap').click();
  await viewer.shows('old.json against 0.json and 5,999 more');
  await expect(page).toHaveURL(/state=2~files_1_0_0_on~file_old.2ejson_0_1_0_on~mark_1_2_kept~panel_changes$/);
  await expect(viewer.alert).toHaveCount(0);
});

test('transforms outlive a comparison, and the page refuses one that its link could not hold', async ({page, viewer}) => {
  const focusOnRender = async () => {
    await page.mouse.click(...await viewer.at('main', 1, 400), {button: 'right'});
    await viewer.button('Focus on function').click();
  };
  await viewer.open();
  await setState(viewer, `2${'~merge_b'.repeat(500)}`);
  await focusOnRender();
  await expect(viewer.alert).toContainText('500 transforms');
  await viewer.call('compare', asUrl(SHOP));
  expect((await viewer.state()).match(/~(merge|focus)_/g)).toEqual(Array(500).fill('~merge_'));
});

test('the view that a page starts its trace with is where Back ends', async ({viewer}) => {
  await viewer.call('open', asUrl(SHOP));
  await viewer.call('compare', asUrl(SHOP));
  await setState(viewer, '2~mark_1_2_first');
  await expect(viewer.button('Undo (Ctrl+Z)')).toBeDisabled();
  await expectUndoable(viewer, () => setState(viewer, '2~mark_1_2_second'));
});

test('an unticked formula stays on offer, also in a link', async ({page, viewer}) => {
  await viewer.open();
  await setState(viewer, '2~panel_table~measures_wall_wall-.2f-2');
  await viewer.button('Columns').click();
  await page.getByRole('checkbox', {name: 'wall / 2'}).uncheck();
  await page.keyboard.press('Escape');
  const state = await viewer.state();
  await viewer.open(SHOP, 'again.json');
  await setState(viewer, state);
  await viewer.button('Columns').click();
  await page.getByRole('checkbox', {name: 'wall / 2'}).check();
  expect(await viewer.state()).toBe('2~panel_table~measures_wall_wall-.2f-2');
});

test('a rank narrows the filter, and takes the place of the rank before', async ({page, viewer}) => {
  const rank = (number) => upload(`${number}.json`, {distributedInfo: {rank: number}, traceEvents: [slice(`gemm${number}`, 0, 50, {cat: 'kernel'}), slice('tiny', 60, 1, {cat: 'kernel'})]});
  await page.locator('input[type=file]').setInputFiles([rank(0), rank(1)]);
  await viewer.shows('0.json and 1 more');
  await viewer.filter('dur > 5us || dur < 0us');
  for (const number of [0, 1]) {
    await viewer.tab('GPUs');
    await viewer.panel('GPUs').getByRole('button', {name: `Rank ${number}`}).first().click();
    await expect(viewer.filterBox).toHaveValue(/^\(dur > 5us \|\| dur < 0us\) && [^&]*$/);
    await expect(viewer.row(`gemm${number}`)).toBeVisible();
  }
});

test('a row of a build narrows the filter', async ({page, viewer}) => {
  await page.getByRole('button', {name: 'Clang compiling'}).click();
  await viewer.tab('Build');
  await expect(viewer.rows.first()).toContainText('patterns.h');
  await viewer.filter('dur > 1ms');
  await viewer.idle();
  await viewer.button('By file').click();
  await expect(viewer.filterBox).toHaveValue(/^dur > 1ms && .*patterns\.h/);
  await expect(viewer.rows.filter({hasText: '.cpp.json'})).toHaveCount(3);
});

test('after a search step, F and M act on the match and not on the range before', async ({page, viewer}) => {
  await viewer.open();
  await setState(viewer, '2~range_700000_900000~panel_flame');
  await page.getByRole('textbox', {name: 'Search'}).fill('paint');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('search')).toContainText('1 of 1');
  for (const key of ['Escape', 'm', 'f', 'f']) await page.keyboard.press(key);
  expect(await viewer.state()).toContain('range_700000_900000~passing_250000_300000');
  expect((await viewer.view()).end).toBeLessThan(400);
});

test('Ctrl+Z in the filter box undoes an applied filter, and only the text of one that is being typed', async ({viewer, page}) => {
  await viewer.openTable();
  await viewer.filter('dur > 250us');
  await expect(viewer.row('parse')).toHaveCount(0);
  await page.keyboard.type(' &&');
  await page.keyboard.press('Control+z');
  await expect(viewer.filterBox).toHaveValue(/^dur > 250us ?$/);
  await expect(viewer.row('parse')).toHaveCount(0);
  await page.keyboard.press('Enter');
  await viewer.idle();
  await page.keyboard.press('Control+z');
  await expect(viewer.filterBox).toHaveValue('');
  await expect(viewer.row('parse')).toBeVisible();
});

test('the palette finds undo, and names the track of each track command', async ({viewer, page}) => {
  await viewer.open();
  await viewer.filter('dur > 250us');
  await page.keyboard.press('Control+k');
  const palette = page.getByRole('dialog', {name: 'Commands'}), typed = palette.getByPlaceholder('Type a command');
  await typed.fill('worker limit');
  await expect(palette.getByRole('option')).toHaveText([/^worker: Limit the analysis/]);
  await typed.fill('undo');
  await expect(palette.getByRole('option')).toHaveCount(1);
  await page.keyboard.press('Enter');
  await expect(viewer.filterBox).toHaveValue('');
});
