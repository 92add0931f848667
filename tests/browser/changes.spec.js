// What changed, and the controls of a comparison.
import fs from 'node:fs';
import {expect, test} from './fixtures.js';

const asUrl = (bytes) => `data:;base64,${Buffer.from(bytes).toString('base64')}`;
/** A trace of one slice for each name and duration, one after another. */
const traceOf = (...slices) => asUrl(JSON.stringify(slices.map(([name, dur], index) => ({ph: 'X', name, pid: 1, tid: 1, ts: 1000 * index, dur}))));
const changes = (viewer) => viewer.element.getByRole('table', {name: 'Diff'});

async function compare(viewer, before, after) {
  await viewer.call('open', after);
  await viewer.call('compare', before);
  await viewer.tab('Diff');
}

test('slower functions come first, and a heading sorts', async ({page, viewer}) => {
  await compare(viewer, traceOf(['a', 10], ['b', 100], ['c', 50], ['step#1', 9]), traceOf(['a', 30], ['b', 10], ['c', 80], ['step#2', 4]));
  const names = changes(viewer).getByRole('rowheader'), heading = changes(viewer).getByRole('columnheader', {name: 'Change'});
  await expect(names).toHaveText(['c', 'a', 'b', 'step#…']);
  await heading.getByRole('button').click();
  await expect(names).toHaveText(['c', 'a', 'step#…', 'b']);
  await heading.getByRole('button').click();
  await expect(heading).toHaveAttribute('aria-sort', 'ascending');
  await expect(names).toHaveText(['b', 'step#…', 'a', 'c']);

  const sorted = await viewer.state(), restore = (state) => viewer.element.evaluate((element, text) => element.state = text, state);
  await restore('1~panel_changes');
  await expect(names).toHaveText(['b', 'c', 'a', 'step#…']);
  await restore(sorted);
  await expect(names).toHaveText(['b', 'step#…', 'a', 'c']);
  await expect(page.getByText('One run per side is too few')).toBeVisible();
});

test('three noisy runs that double are too few to tell, and not noise', async ({viewer}) => {
  const runs = (side) => [1, 2, 3].map((run) => asUrl(fs.readFileSync(`tests/fixtures/runs/${side}${run}.cpuprofile.gz`)));
  await compare(viewer, runs('base'), runs('new'));
  await expect(changes(viewer).locator('tbody tr').first()).toContainText(/u.*\+97%.*too few runs to tell/);
  await expect(viewer.element.locator('.headline')).toContainText('too few runs to tell');
});

test('every panel shows Per call, and follows it or says that it cannot', async ({page, viewer}) => {
  await compare(viewer, traceOf(['f', 10], ['f', 10]), traceOf(['f', 30], ['f', 30]));
  const scale = page.getByRole('combobox', {name: 'Normalise'});
  await scale.selectOption('Per call');
  await expect(changes(viewer).locator('tbody tr')).toContainText([/10\.0 µs\s*30\.0 µs/]);
  await changes(viewer).getByRole('rowheader').click();
  await viewer.set('panel', 'callers');
  await expect(scale).toHaveValue('Per call');
  await expect(viewer.row('(self)')).toContainText(/10\.0 µs\s*\+20\.0 µs/);
  await viewer.set('panel', 'flame');
  await expect(scale).toHaveValue('Per call');
  await expect(page.getByText('does not apply here').filter({visible: true})).toHaveCount(1);
});

test('a shift may have a decimal comma, and an ambiguous one is refused', async ({page, viewer}) => {
  await compare(viewer, traceOf(['f', 10]), traceOf(['f', 30]));
  await viewer.tab('Files');
  const shift = viewer.element.getByLabel('Shift of').first();
  await shift.fill('1,5ms');
  await page.keyboard.press('Enter');
  await expect(shift).toHaveValue('1.5 ms');
  await shift.fill('1,500ms');
  await page.keyboard.press('Enter');
  await expect(viewer.alert).toContainText('without commas');
});

test('a metric that is called bytes is not named after its amount', async ({viewer}) => {
  const profiles = [{type: 'sampled', name: 'heap', unit: 'bytes', startValue: 0, endValue: 38.5e6, samples: [[0]], weights: [38.5e6]}];
  await viewer.open(JSON.stringify({$schema: 'https://www.speedscope.app/file-format-schema.json', shared: {frames: [{name: 'f'}]}, profiles}));
  await expect(viewer.element).toContainText('38.5 MB');
  await expect(viewer.element.getByText('MB bytes')).toHaveCount(0);
});
