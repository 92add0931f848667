import {expect, test} from './fixtures.js';

test.beforeEach(({viewer}) => viewer.open());

test('hovering names what is under the pointer', async ({page, viewer}) => {
  for (const [track, row, time, text] of [
    ['main', 1, 400, 'render300 µs self 250 µs'], ['worker', 0, 280, 'wake at 280 µs'],
    ['worker', 1, 900, 'stuckat least 200 µs unfinished'], ['queue', 0, 700, 'queue9 at 500 µs'],
  ]) {
    await page.mouse.move(...await viewer.at(track, row, time));
    await expect(page.getByRole('tooltip')).toHaveText(text);
  }
  await page.mouse.move(...await viewer.at('main', 0, 650));
  await expect(page.getByRole('tooltip')).toBeHidden();
});

test('a click shows times, args, children and parent', async ({viewer}) => {
  const {selection} = viewer;
  await viewer.click('main', 0, 20);
  await expect(selection).toContainText('Duration600 µsSelf time200 µs (33.3%)Start0 nsEnd600 µsCategoryhttp');
  await expect(selection.locator('.args li')).toHaveText(['url/cart', 'user', 'id7', 'tags["new"]']);
  await selection.getByRole('button', {name: 'user'}).click();
  await expect(selection.locator('.args li')).toHaveCount(2);
  await selection.getByRole('list', {name: 'Children'}).getByRole('button', {name: 'render'}).click();
  await expect(viewer.selected).toHaveText('render');
  await expect(selection.getByRole('list', {name: 'Parent'})).toHaveText('request600 µs');
});

test('keys step along a row and along flows, and Esc deselects', async ({page, viewer}) => {
  await viewer.click('main', 1, 400);
  await expect(viewer.selected).toHaveText('render');
  for (const [key, name] of [[',', 'parse'], [']', 'query'], ['.', 'stuck'], [',', 'query'], ['[', 'parse']]) {
    await page.keyboard.press(key);
    await expect(viewer.selected).toHaveText(name);
  }
  await expect(viewer.selection.getByRole('list', {name: 'Flows out'})).toContainText('query');
  await page.keyboard.press('Escape');
  await expect(viewer.selected).toHaveCount(0);
});

test('F centres the selection and then fits it; M marks it', async ({page, viewer}) => {
  await viewer.show(200, 600);
  await viewer.click('main', 2, 275);
  await expect(viewer.selected).toHaveText('paint');
  await page.keyboard.press('f');
  expect(await viewer.view()).toMatchObject({start: 75, end: 475});
  await page.keyboard.press('f');
  expect(await viewer.view()).toMatchObject({start: 245, end: 305});

  const unmarked = await viewer.picture();
  await page.keyboard.press('m');
  await expect(page.locator('.overview-mark')).toHaveCount(1);
  expect(await viewer.picture()).not.toBe(unmarked);
  await page.keyboard.press('m');
  await expect(page.locator('.overview-mark')).toHaveCount(0);
});

test('a drag measures a range, and the table is clipped to it', async ({page, viewer}) => {
  await viewer.tab('Table');
  await viewer.drag(await viewer.at('disk', 0, 520), await viewer.at('disk', 0, 760));
  await expect(viewer.crumbs).toHaveText(/Range of (239|240)/);
  await expect(viewer.rows).toHaveText([/^request21(39|40|41) µs/]);
  await viewer.drag(await viewer.at('disk', 0, 760), await viewer.at('disk', 0, 900));
  await expect(viewer.crumbs).toHaveText(/Range of (379|380)/);
  await page.keyboard.press('Escape');
  await expect(viewer.rows).toHaveCount(7);
});

test('the table sorts, and a click on a name lights its slices', async ({page, viewer}) => {
  await viewer.tab('Table');
  await expect(viewer.rows.first()).toContainText(/^request2900 µs.*500 µs/);
  await page.getByRole('button', {name: 'Name'}).click();
  await expect(viewer.rows.first()).toContainText('flush');
  await page.getByRole('button', {name: 'Name'}).click();
  await expect(viewer.rows.first()).toContainText('stuck');
  await viewer.rows.filter({hasText: 'request'}).click();
  expect(await viewer.isDimmed('main', 1, 450)).toBe(true);
  expect(await viewer.isDimmed('main', 0, 550)).toBe(false);
});

test('search counts, steps, and dims the rest', async ({page, viewer}) => {
  await page.keyboard.press('/');
  await page.keyboard.type('PA');
  await expect(page.getByRole('search')).toContainText('2 matches');
  expect(await viewer.isDimmed('main', 1, 140)).toBe(false);
  expect(await viewer.isDimmed('main', 1, 450)).toBe(true);
  for (const [key, tally, name] of [['Enter', '1 of 2', 'parse'], ['Enter', '2 of 2', 'paint'], ['Shift+Enter', '1 of 2', 'parse']]) {
    await page.keyboard.press(key);
    await expect(page.getByRole('search')).toContainText(tally);
    await expect(viewer.selected).toHaveText(name);
  }
  await page.getByLabel('Search', {exact: true}).fill('/cart');
  await expect(page.getByRole('search')).toContainText('No matches');
  await page.getByRole('button', {name: 'args', exact: true}).click();
  await expect(page.getByRole('search')).toContainText('1 match');
  await page.getByRole('button', {name: 'Clear the search'}).click();
  expect(await viewer.isDimmed('main', 1, 450)).toBe(false);
});

test('arrows are drawn for the selection, or for all', async ({page, viewer}) => {
  const [x, y] = await viewer.at('worker', 1, 300);
  const hasHead = async () => await viewer.ink([x - 5, y]) > 70;
  expect(await hasHead()).toBe(false);
  await viewer.click('main', 1, 70);
  await expect.poll(hasHead).toBe(true);
  await page.keyboard.press('Escape');
  expect(await hasHead()).toBe(false);
  await page.getByRole('button', {name: 'All arrows'}).click();
  expect(await hasHead()).toBe(true);
});
