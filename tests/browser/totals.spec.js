// What the totals leave out, and what each metric is called.
import {SHOP, expect, test} from './fixtures.js';

const VISIBLE = [{ph: 'b', name: 'visible', id: 1, pid: 1, tid: 1, ts: 0}, {ph: 'e', name: 'visible', id: 1, pid: 1, tid: 1, ts: 1000}];

test('async slices are left out, the bar says so, and one click counts them', async ({viewer, page}) => {
  await viewer.openTable([...SHOP, ...VISIBLE]);
  await expect(viewer.rows.first()).toContainText('request');
  await expect(page.locator('.counting:visible')).toHaveText(/Async slices1.00 ms in the whole trace.*Unfinished slices200 µs in the whole trace/);
  expect((await viewer.call('table'))[0].name).toBe('visible');
  await page.getByRole('checkbox', {name: 'Async slices'}).check();
  await expect(viewer.rows.first()).toContainText('visible');

  const state = await viewer.state();
  await page.getByRole('checkbox', {name: 'Async slices'}).uncheck();
  await expect(viewer.rows.first()).toContainText('request');
  await viewer.element.evaluate((element, text) => element.state = text, state);
  await expect(viewer.rows.first()).toContainText('visible');
});

test('a view of version 1 shows the totals that it showed then', async ({viewer}) => {
  await viewer.openTable([...SHOP, ...VISIBLE, {ph: 'X', name: 'sleep', pid: 1, tid: 3, ts: 0, dur: 900}]);
  await viewer.element.evaluate((element) => element.state = '1~by_name');
  await expect(viewer.rows.first()).toContainText('visible');
  await expect(viewer.row('sleep')).toContainText('900 µs');
  await expect(viewer.row('stuck')).toContainText('200 µs');
});

test('the list of metrics says what each measures, and adds up as the table does', async ({viewer, page}) => {
  const nodes = [{id: 1, callFrame: {functionName: 'run'}}];
  await viewer.openTable([
    ...VISIBLE, {ph: 'X', name: 'task', pid: 1, tid: 1, ts: 0, dur: 400, tts: 7, tdur: 90},
    {ph: 'P', name: 'Profile', id: 1, pid: 1, tid: 1, ts: 0},
    {ph: 'P', name: 'ProfileChunk', id: 1, pid: 1, tid: 1, ts: 400, args: {data: {cpuProfile: {nodes, samples: [1, 1]}, timeDeltas: [0, 200]}}},
  ]);
  const metric = page.getByLabel('Metric').locator('visible=true');
  await expect(metric.locator('option')).toHaveText([/^wall · 400 µs/, /^thread-cpu · 90.0 µs · CPU time/, /^samples/, /^sampled time · .* elapsed/]);
  await expect(page.getByText('too few samples')).toHaveCount(0);
  await metric.selectOption('thread-cpu');
  await expect(viewer.rows.first()).toHaveText(/^task1.*90.0 µs/);
  await metric.selectOption('samples');
  await expect(page.getByText('too few samples')).toBeVisible();
});
