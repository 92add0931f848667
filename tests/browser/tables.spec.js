// The tables' headings, totals and menus.
import {expect, test} from './fixtures.js';

const names = (viewer) => viewer.rows.locator('.line-name');

async function addFormula(page, formula) {
  await page.getByLabel('Formula', {exact: true}).fill(formula);
  await page.keyboard.press('Enter');
}

test('a right-click narrows a filter whose outermost operator is an or', async ({viewer}) => {
  await viewer.openTable();
  await viewer.filter('(name=="parse")or(name=="query")');
  await expect(names(viewer)).toHaveText(['query', 'parse']);
  await viewer.choose(viewer.row('parse'), 'Exclude');
  await expect(names(viewer)).toHaveText(['query']);
});

test('a popup stays inside the window as it grows and as the window shrinks', async ({page, viewer}) => {
  await page.setViewportSize({width: 1280, height: 720});
  await viewer.openTable();
  await viewer.button('Columns').click();
  const popup = page.getByRole('dialog', {name: 'Columns'});
  const overhang = () => popup.evaluate((dialog) => {
    const {left, top, right, bottom} = dialog.getBoundingClientRect();
    return Math.max(0, -left, -top, right - innerWidth, bottom - innerHeight, dialog.scrollWidth - dialog.clientWidth);
  });
  await expect(popup).toBeVisible();
  expect(await overhang()).toBe(0);
  await addFormula(page, `${'Long'.repeat(20)} = wall * 2`);
  await expect(popup.getByRole('checkbox', {name: 'Long'})).toBeChecked();
  expect(await overhang()).toBe(0);
  for (const size of [{width: 700, height: 400}, {width: 320, height: 200}]) {
    await page.setViewportSize(size);
    await expect.poll(overhang).toBe(0);
  }
});

test('a change of columns is made, or refused with the reason', async ({page, viewer}) => {
  await viewer.openTable();
  await viewer.button('Columns').click();
  const popup = page.getByRole('dialog', {name: 'Columns'}), wall = popup.getByRole('checkbox', {name: 'wall', exact: true});
  await wall.click();
  await expect(popup.getByRole('alert')).toHaveText('At least one metric must stay checked.');
  await expect(wall).toBeChecked();
  for (let number = 2; number <= 32; number++) {
    await addFormula(page, `F${number} = wall * ${number}`);
    await popup.getByRole('checkbox', {name: `F${number} =`}).waitFor();
  }
  await expect(page.getByRole('columnheader', {name: 'Self F32'})).toBeAttached();
  await addFormula(page, 'F33 = wall * 33');
  await expect(popup.getByRole('alert')).toContainText('32 metrics and formulas');
});

test('only a right-click on a row opens the menu of a row', async ({page, viewer}) => {
  await viewer.openTable();
  await viewer.row('query').click();
  const wasTaken = (target) => target.evaluate((element) => !element.dispatchEvent(new MouseEvent('contextmenu', {bubbles: true, cancelable: true, composed: true, button: 2})));
  for (const target of [page.getByRole('columnheader', {name: 'Self'}), page.locator('.totals:visible'), page.getByRole('grid')]) {
    expect(await wasTaken(target)).toBe(false);
  }
  await viewer.choose(viewer.row('parse'), 'Keep only parse');
  await expect(names(viewer).first()).toHaveText('parse');
});

test('with a search, the All row sums the rows that are listed', async ({page, viewer}) => {
  await viewer.openTable();
  await viewer.set('search', 'pa');
  await expect(names(viewer)).toHaveText(['parse', 'paint']);
  await expect(page.locator('.totals:visible')).toHaveText(/^All\s*2\s*150 µs.*150 µs/);
});

test('sorting the events shows the top of the list, though an event is selected', async ({page, viewer}) => {
  await viewer.openTable(Array.from({length: 500}, (_, index) => ({ph: 'X', name: `event ${index}`, pid: 1, tid: 1, ts: 1000 * index, dur: index + 1})));
  await viewer.tab('Events');
  await viewer.row('event 2').click();
  await expect(viewer.row('event 2')).toHaveAttribute('aria-selected', 'true');
  await viewer.idle();
  const grid = page.getByRole('grid', {name: 'Event'});
  await grid.getByRole('button', {name: 'Duration'}).click();
  await expect(grid.getByRole('columnheader', {name: 'Duration'})).toHaveAttribute('aria-sort', 'descending');
  await expect(grid).toHaveAttribute('aria-busy', 'false');
  await expect(viewer.row('event 499')).toBeInViewport();
  expect(await grid.evaluate((element) => element.scrollTop)).toBe(0);
});
