import {SHOP, expect, test} from './fixtures.js';

const TEXT = JSON.stringify(SHOP);

test('open takes every kind of source, and resolves with the summary once drawn', async ({viewer}) => {
  const results = await viewer.element.evaluate(async (element, text) => {
    const bytes = new TextEncoder().encode(text), url = URL.createObjectURL(new Blob([text])), results = [];
    for (const source of [new File([text], 'a'), new Blob([text]), bytes, bytes.buffer, new DataView(bytes.buffer), url, new URL(url), [bytes]]) {
      const opening = element.open(source), before = element.busy;
      results.push([before, (await opening).slices, element.busy]);
    }
    return results;
  }, TEXT);
  expect(results).toEqual(Array(8).fill([true, 8, false]));
  expect(await viewer.call('summary')).toEqual({
    format: 'chrome-json', durationNs: 1e6, slices: 8, sliceNs: 1.85e6, instants: 1, counterSamples: 2, flows: 1,
    switches: 0, samples: 0, tracks: ['main tid 1', 'worker tid 2', 'queue', 'disk tid 1'], metrics: {wall: 1.4e6},
    notes: [{kind: 'unfinished', count: 1, message: expect.stringMatching(/never end.*At byte \d+: stuck/)}],
  });
});

test('loads and errors are events that leave the element', async ({page, viewer}) => {
  const heard = await page.evaluate(async (text) => {
    const element = document.querySelector('spanloom-viewer'), heard = [];
    document.addEventListener('spanloom-load', ({detail}) => heard.push(detail.slices));
    document.addEventListener('spanloom-error', ({detail}) => heard.push(detail.message));
    await element.open(new Blob([text]));
    for (const bad of [new File([''], 'void'), 'missing.json', 42]) await element.open(bad).catch((error) => heard.push(error.message));
    return heard;
  }, TEXT);
  const messages = [/void.*empty/, /missing.json.*status 404/, /Expected a File/];
  expect(heard).toEqual([8, ...messages.flatMap((message) => Array(2).fill(expect.stringMatching(message)))]);
  expect((await viewer.call('summary')).slices).toBe(8);
});

test('a newer open overtakes an older one', async ({viewer}) => {
  const outcomes = await viewer.element.evaluate((element, text) => Promise.all([
    element.open(new Blob([text])).catch((error) => error.message),
    element.open(new Blob(['[{"ph":"X","ts":0,"dur":1}]'])).then(({slices}) => slices),
  ]), TEXT);
  expect(outcomes).toEqual(['Loading was cancelled.', 1]);
});

test('table takes a grouping, a filter, a range and a limit, and rejects what it cannot do', async ({viewer}) => {
  await expect(viewer.call('table')).rejects.toThrow('No trace is open');
  await viewer.open();
  expect(await viewer.call('table', {by: 'name', limit: 1})).toEqual([{name: 'request', count: 2, self: 500_000, total: 900_000}]);
  expect(await viewer.call('table', {metric: 'wall', range: {startNs: 0, endNs: 60_000}})).toEqual([
    {name: 'request', count: 1, self: 50_000, total: 60_000}, {name: 'parse', count: 1, self: 10_000, total: 10_000},
  ]);
  expect(await viewer.call('table', {by: 'thread', filter: 'pid == 2'})).toEqual([
    {name: 'disk', detail: 'tid 1 · store · pid 2', count: 1, self: 100_000, total: 100_000},
  ]);
  expect(await viewer.call('table', {by: 'args.url', filter: 'cat == "http"', limit: 1})).toEqual([
    {name: '/cart', count: 1, self: 200_000, total: 600_000},
  ]);
  for (const [query, message] of [
    [{by: 'colour'}, 'Bad grouping. Column 1: There is no field “colour”'], [{metric: 'cpu'}, 'no metric “cpu”. It has: wall.'],
    [{filter: 'dur >'}, 'Bad filter. Column 6: Something is missing at the end.'], [{range: {startNs: 2, endNs: 1}}, 'smaller first'],
  ]) await expect(viewer.call('table', query)).rejects.toThrow(message);
});

test('view reads back at once, clamped, and busy lasts until it is drawn', async ({viewer}) => {
  await expect(viewer.element).toHaveJSProperty('view', null);
  await viewer.open();
  const set = (view) => viewer.element.evaluate((element, view) => {
    element.view = view;
    return [element.view, element.busy];
  }, view);
  expect(await set({startNs: 1000.5, endNs: 9000})).toEqual([{startNs: 1000.5, endNs: 9000}, true]);
  await viewer.idle();
  expect(await set({startNs: -100, endNs: 400})).toEqual([{startNs: 0, endNs: 500}, true]);
  await expect(set({startNs: 'a'})).rejects.toThrow('two numbers');
});

test('expandAll opens every group', async ({page, viewer}) => {
  await viewer.open();
  await page.getByRole('button', {name: 'Collapse all'}).click();
  await expect(page.locator('.entry')).toHaveCount(2);
  await viewer.call('expandAll');
  await expect(page.locator('.entry')).toHaveCount(6);
});

test('a second viewer shares nothing with the first, works unseen, and ends its workers when removed', async ({page, viewer}) => {
  await viewer.open();
  const counts = await page.evaluate(async () => {
    const [first, second] = [document.querySelector('spanloom-viewer'), document.createElement('spanloom-viewer')];
    second.hidden = true;
    document.body.append(second);
    second.setAttribute('src', 'examples/pipeline.json.gz');
    const {slices} = await second.summary();
    second.remove();
    return [(await first.summary()).slices, slices > 500];
  });
  expect(counts).toEqual([8, true]);
  // A worker that was started by mistake takes a moment to be listed.
  await page.waitForTimeout(500);
  await expect.poll(() => page.workers().length).toBe(1);
});

test('a viewer made in a load listener outlives what the first does next, and reopens its src when put back', async ({page, viewer}) => {
  await viewer.element.evaluate((first) => first.addEventListener('spanloom-load', () => {
    window.second = document.createElement('spanloom-viewer');
  }, {once: true}));
  await viewer.open();
  await viewer.show(100, 200);
  const slices = await page.evaluate(async () => {
    const {second} = window;
    second.setAttribute('src', 'examples/pipeline.json.gz');
    document.body.append(second);
    const before = (await second.summary()).slices;
    second.remove();
    await new Promise((resolve) => setTimeout(resolve));
    document.body.append(second);
    return [before, (await second.summary()).slices];
  });
  expect(slices).toEqual([854, 854]);
});
