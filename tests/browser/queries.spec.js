// MonetDB traces, and the legend and the parallelism of any trace.
import {pathToFileURL} from 'node:url';
import {expect, test} from './fixtures.js';

/** A millisecond: two selections side by side, and then a join of the first alone. */
function query(tag, origin, sql) {
  const column = (side, pc) => ({[side]: 0, var: `X_${pc}`, type: 'bat[:oid]', count: 1000 * pc, size: 8000 * pc});
  const steps = [
    [1, 0, 10, 'querylog.define', [{arg: 1, var: 'C', type: 'str', value: sql}]], [2, 100, 300, 'algebra.select', [column('ret', 2)]],
    [3, 100, 250, 'algebra.select', [column('ret', 3)]], [3, 400, 900, 'algebra.join', [column('ret', 4), column('arg', 2)]],
    [1, 50, 1000, 'language.dataflow', []],
  ];
  return steps.map(([thread, start, end, operator, args], place) => JSON.stringify({
    clk: origin + end, thread, phase: 'mal_engine', pc: place + 1, tag, module: operator.split('.')[0], function: operator.split('.')[1],
    usec: end - start, algorithm: 'hash', args,
  })).join('\n') + '\n';
}
const FIRST = query(1, 0, 'select \'</text><script>\';');
const THREE = FIRST + query(2, 2000, 'select 2;') + query(3, 4000, 'select 3;');

const entry = (viewer, name) => viewer.element.getByRole('list', {name: 'Legend'}).getByRole('button', {name});

test('the example names its serial stretch in two clicks', async ({viewer, page}) => {
  await page.getByRole('button', {name: 'A database query'}).click();
  await viewer.tab('Legend');
  await expect(entry(viewer, 'algebra.join')).toContainText('4 ×683 ms');
  await page.locator('.legend-summary', {hasText: '133 instructions'}).click();
  await expect(page.getByRole('list', {name: 'Serial intervals'}).getByRole('button').first()).toContainText('algebra.');
});

test('a box tells its statement and its inputs, and the legend lights it', async ({viewer, page}) => {
  await viewer.open(FIRST);
  await viewer.tab('Legend');
  await entry(viewer, 'algebra.select').click();
  expect([await viewer.isDimmed('Thread 2', 0, 280), await viewer.isDimmed('Thread 3', 0, 850)]).toEqual([false, true]);
  await page.mouse.move(...await viewer.at('Thread 3', 0, 850));
  await expect(page.getByRole('tooltip')).toContainText(/X_4\[4000\]:bat\[:oid\] := algebra.join.*algorithm hash.*rows 4,000/);
  await viewer.click('Thread 3', 0, 850);
  await expect(page.getByRole('list', {name: 'Inputs from'})).toContainText('algebra.select');
  await viewer.selection.getByRole('button', {name: 'Critical path'}).click();
  await expect(page.getByRole('tabpanel', {name: 'Critical path'})).toContainText('algebra.select');
});

test('totals follow the chosen queries and a typed range', async ({viewer, page}) => {
  await viewer.open(THREE);
  await viewer.tab('Queries');
  await viewer.row('select 2;').click();
  await page.getByRole('checkbox', {name: 'Count number 3'}).check();
  await viewer.tab('Parallelism');
  await expect(page.locator('.formula')).toContainText('1.72 ms busy ÷ 2.00 ms elapsed = 0.86');
  await viewer.tab('Queries');
  await page.getByRole('textbox', {name: 'Range'}).fill('500-600us');
  await page.keyboard.press('Enter');
  await viewer.tab('Legend');
  await expect(entry(viewer, 'algebra.join')).toContainText('1 ×100 µs');
});

test('a one-page report keeps its SQL as text, and a report per query prints a page for each batch', async ({viewer, page, browser}) => {
  await viewer.open(THREE);
  const svg = (await viewer.save('SVG', 'One-page report')).bytes.toString();
  const text = await page.evaluate((svg) => new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement.textContent, svg);
  for (const part of ['</text><script>', 'algebra.join', 'Thread 3', '15 instructions']) expect(text).toContain(part);
  expect((await viewer.save('PNG', 'One-page report')).bytes.subarray(1, 4).toString()).toBe('PNG');

  const atlas = await browser.newPage();
  await atlas.goto(pathToFileURL((await viewer.save('HTML', 'Report per query')).file).href);
  await expect(atlas.locator('body > svg').nth(1)).toContainText('select 2;');
  await expect(atlas.locator('script')).toHaveCount(0);
  expect((await atlas.pdf({preferCSSPageSize: true})).toString('latin1').match(/\/Type \/Page\b/g)).toHaveLength(3);
  await atlas.close();
});

test('any trace takes the user\'s colours, by category too, and has its parallelism', async ({viewer, page}) => {
  await viewer.open();
  await viewer.tab('Legend');
  await page.getByRole('combobox', {name: 'Colour by'}).selectOption('category');
  await viewer.button('Custom colours').click();
  await page.getByRole('textbox', {name: 'Colour map'}).fill('ht* #102030');
  await page.keyboard.press('Escape');
  await expect.poll(async () => viewer.pixel(await viewer.at('main', 0, 550))).toEqual([16, 32, 48, 255]);
  await viewer.tab('Parallelism');
  await expect(page.locator('.verdict')).toContainText('On average 1.20 of 3 threads were busy, and at most 2: 40% parallelism.');
});
