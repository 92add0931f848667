import {expect, test} from './fixtures.js';

test.beforeEach(({viewer}) => viewer.openTable());

const names = (viewer) => viewer.rows.locator('.line-name');

test('a filter narrows the table and dims the timeline, and a bad one leaves it in effect', async ({page, viewer}) => {
  await viewer.filter('name ~ "^pa" && dur < 200us');
  await expect(names(viewer)).toHaveText(['parse', 'paint']);
  expect([await viewer.isDimmed('main', 1, 140), await viewer.isDimmed('main', 1, 450)]).toEqual([false, true]);
  await viewer.filter('dur = 5');
  await expect(page.getByRole('alert')).toContainText('Column 5: Use == to compare.');
  await expect(page.getByRole('alert').locator('mark')).toHaveText('=');
  await expect(names(viewer)).toHaveText(['parse', 'paint']);
  await viewer.button('Clear the filter').click();
  await expect(viewer.rows).toHaveCount(7);
});

test('completion builds a filter from the keyboard', async ({page, viewer}) => {
  await page.keyboard.press('\\');
  for (const [typed, completed] of [['thr', 'thread'], [' == "wo', 'thread == "worker"']]) {
    await page.keyboard.type(typed);
    await expect(page.getByRole('listbox').getByRole('option').first()).toContainText(completed.split(' ').at(-1));
    await page.keyboard.press('Tab');
    await expect(viewer.filterBox).toHaveValue(completed);
  }
  await page.keyboard.press('Enter');
  await expect(names(viewer)).toHaveText(['query', 'stuck']);
});

test('Tab completes the text as it stands, though the suggestions are for less of it', async ({page, viewer}) => {
  await viewer.filterBox.fill('thread == "');
  await expect(page.getByRole('listbox').getByRole('option').filter({hasText: 'main'})).toBeVisible();
  // In one task, so that no answer can come between the two.
  await viewer.filterBox.evaluate((input) => {
    input.value += 'wo';
    input.dispatchEvent(new Event('input', {bubbles: true}));
    input.dispatchEvent(new KeyboardEvent('keydown', {key: 'Tab', bubbles: true}));
  });
  await expect(viewer.filterBox).toHaveValue('thread == "worker"');
});

test('right-click builds filters from a row, a slice and an arg', async ({page, viewer}) => {
  await viewer.choose(viewer.row('query'), 'Exclude');
  await page.mouse.click(...await viewer.at('main', 0, 550), {button: 'right'});
  await page.getByRole('button', {name: 'Keep category http'}).click();
  await viewer.click('main', 0, 550);
  await viewer.choose(viewer.selection.locator('.args li', {hasText: 'id'}), 'Keep only');
  await expect(viewer.filterBox).toHaveValue('!(name == "query") && cat == "http" && args.user.id == 7');
});

test('ticking tracks limits the analysis to them', async ({viewer}) => {
  await viewer.track('disk').hover();
  await viewer.track('disk').getByRole('button', {name: 'Limit the analysis'}).click();
  await expect(names(viewer)).toHaveText(['flush']);
  await viewer.crumbs.filter({hasText: '1 track'}).getByRole('button').click();
  await expect(viewer.rows).toHaveCount(7);
});

test('back and forward step through filters, transforms and zooms', async ({page, viewer}) => {
  await viewer.filter('pid == 1');
  await viewer.choose(viewer.row('render'), 'Focus on function');
  await expect(viewer.crumbs).toHaveText(['pid == 1', 'Focus render']);
  await viewer.show(100, 400);
  await viewer.button('Undo (Ctrl+Z)').click();
  expect(await viewer.view()).toMatchObject({start: 0, end: 1000});
  await page.keyboard.press('Control+z');
  await expect(viewer.crumbs).toHaveText(['pid == 1']);
  await page.keyboard.press('Control+z');
  await expect(viewer.filterBox).toHaveValue('');
  await expect(viewer.button('Undo (Ctrl+Z)')).toBeDisabled();
  for (let step = 0; step < 3; step++) await page.keyboard.press('Control+Shift+z');
  await expect(names(viewer)).toHaveText(['render', 'paint']);
  expect(await viewer.view()).toMatchObject({start: 100, end: 400});
});

test('each named view keeps its own filter and selection', async ({page, viewer}) => {
  await viewer.filter('tid == 2');
  await viewer.row('query').click();
  await viewer.button('Views').click();
  await viewer.button('New view').click();
  await page.getByLabel('Name of this view').fill('Storage');
  await page.keyboard.press('Enter');
  await viewer.filter('pid == 2');
  await viewer.row('flush').click();
  for (const [from, to, filter, picked] of [['Storage', 'View 1', 'tid == 2', 'query'], ['View 1', 'Storage', 'pid == 2', 'flush']]) {
    await viewer.button(from).click();
    await page.getByRole('dialog').getByRole('button', {name: to}).click();
    await expect(viewer.filterBox).toHaveValue(filter);
    await expect(page.locator('.picked:visible .line-name')).toHaveText(picked);
  }
});

test('the table groups by a thread or an expression, whose name a filter can use', async ({page, viewer}) => {
  await page.getByLabel('Group by', {exact: true}).selectOption('thread');
  await expect(names(viewer)).toHaveText(['main', 'worker', 'disk']);
  await page.getByLabel('Group by', {exact: true}).selectOption({label: 'By an arg or expression…'});
  await page.getByLabel('Expression to group by').fill('Half = ts / 500us');
  await page.keyboard.press('Enter');
  await expect(viewer.rows).toHaveText([/^06/, /^11 unfinished2/]);
  await viewer.filter('Half == 1');
  await expect(viewer.rows).toHaveText([/^11 unfinished2/]);
  await viewer.button('Undo (Ctrl+Z)').click();
  await expect(viewer.rows).toHaveCount(2);
  await viewer.button('Undo (Ctrl+Z)').click();
  await expect(names(viewer)).toHaveText(['main', 'worker', 'disk']);
});
