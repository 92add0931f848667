// Web pages, GPUs and distributed requests, from the finding to its cause.
import fs from 'node:fs';
import {expect, test} from './fixtures.js';

async function showEvidence(viewer, site, example, title) {
  await viewer.call('open', `${site}examples/${example}`);
  await viewer.element.getByRole('list', {name: 'Findings'}).getByRole('button', {name: title}).click();
}

test('a forced layout leads to its stack, and that to the line', async ({page, site, viewer}) => {
  await showEvidence(viewer, site, 'page.json.gz', 'fitCards forces 399 layouts at shop.js:15');
  await expect(viewer.selected).toHaveText('Layout');
  await expect(viewer.selection).toContainText('Forced layout');
  await viewer.selection.getByRole('button', {name: /fitCards.*shop\.js:15/}).click();
  await page.locator('input[type=file]').last().setInputFiles('assets/recipes/page/shop.js');
  await expect(viewer.rows.filter({hasText: 'card.style.height'})).toBeInViewport();
});

test('a page comes first, under a filmstrip, and its functions have its layouts', async ({site, viewer}) => {
  await viewer.call('open', `${site}examples/page.json.gz`);
  await expect(viewer.element.locator('.entry .name').nth(1)).toHaveText('localhost:8123');
  await expect.poll(() => viewer.element.locator('.filmstrip img').first().evaluate((image) => image.naturalWidth)).toBeGreaterThan(100);
  const total = async (options) => (await viewer.call('table', options)).find((row) => row.name === 'fitCards')?.total;
  expect(await total({sampledSlices: true})).toBeGreaterThan(419e6);
  expect(await total({})).toBeUndefined();
});

test('the arg that labels a name can be chosen, and groups the table', async ({page, viewer}) => {
  await viewer.open();
  await viewer.click('main', 0, 550);
  await page.getByRole('combobox', {name: 'Label of slices with this name'}).selectOption('url');
  await expect.poll(() => viewer.state()).toContain('~namearg_');
  await viewer.tab('Table');
  await page.getByRole('combobox', {name: 'Group by'}).selectOption({label: 'By name and arg'});
  await expect(viewer.rows.filter({hasText: 'request /cart'})).toContainText('600 µs');
});

test('a straggler leads to the ranks and their steps', async ({site, viewer}) => {
  await showEvidence(viewer, site, 'ranks.tar.gz', 'Rank 2 keeps the other ranks waiting');
  await expect(viewer.panel('GPUs')).toContainText('Rank 2 arrived last at 8 of 8 collectives');
  await viewer.element.getByRole('table', {name: 'Step'}).getByRole('button', {name: 'ProfilerStep#4'}).click();
  await expect(viewer.crumbs).toHaveText(['Range of 69.4 ms']);
});

test('a GPU that waits for its host says what that ran, and its kernels go under their operator', async ({viewer}) => {
  const event = (name, cat, ts, dur, args) => ({ph: 'X', name, cat, ts, dur, args, ...cat === 'kernel' ? {pid: 0, tid: 7} : {pid: 9, tid: 9}});
  const step = (n, at = n * 1e5) => [
    event(`ProfilerStep#${n}`, 'user_annotation', at, 1e5), event('load_batch', 'user_annotation', at, 8e4),
    event('aten::mm', 'cpu_op', at + 8e4, 100), event('cudaLaunchKernel', 'cuda_runtime', at + 80_010, 10, {correlation: n + 1}),
    event('gemm', 'kernel', at + 80_030, 19_000, {correlation: n + 1, device: 0, stream: 7}),
  ];
  await viewer.open([0, 1, 2, 3, 4, 5].flatMap((n) => step(n)));
  await viewer.element.locator('.finding', {hasText: 'load_batch'}).first().click();
  await expect(viewer.element.getByRole('table', {name: 'Why it was idle'})).toContainText('the host ran: load_batch 400 ms');
  await viewer.button('GPU time by operator').click();
  await expect(viewer.row('aten::mm')).toContainText('114 ms');
  await expect(viewer.row('load_batch')).toHaveCount(0);
});

test('repeated calls lead to the waterfall of one request, which folds', async ({page, site, viewer}) => {
  await showEvidence(viewer, site, 'shop.otlp.pb.gz', 'list_orders makes 24 calls');
  await expect(viewer.panel('Waterfall')).toContainText('28 spans');
  await expect(page.getByRole('complementary', {name: 'Span'})).toContainText('order_id');
  await viewer.rows.filter({hasText: 'list_orders'}).click();
  await page.keyboard.press('ArrowLeft');
  await expect(viewer.rows).toHaveCount(3);

  await viewer.button('All requests').click();
  await page.locator('.request-list .table-body [role=row]').first().click();
  await expect(viewer.panel('Waterfall')).toContainText('rebuild_cache');
  await expect(page.getByRole('complementary', {name: 'Span'})).toHaveCount(0);
});

test('the histogram leads to the slow requests, and one is compared with another, also by a link', async ({page, site, viewer}) => {
  await viewer.call('open', `${site}examples/shop.otlp.pb.gz`);
  await viewer.button('All requests').click();
  const requests = page.locator('.request-list .table-body [role=row]');
  await page.locator('.endpoints .table-body [role=row]', {hasText: 'GET /search'}).click();
  await expect(viewer.panel('Requests')).toContainText('72 requests');
  await page.getByRole('group', {name: 'Latency'}).getByRole('button').last().click();
  await expect(requests).toHaveCount(2);
  const slowest = await requests.first().textContent();
  await requests.first().click();
  await expect(viewer.panel('Waterfall')).toContainText('rebuild_cache');

  await viewer.button('All requests').click();
  await viewer.element.getByRole('checkbox', {name: /^Compare with/}).check();
  await page.getByRole('group', {name: 'Latency'}).getByRole('button').first().click();
  await expect(requests.first()).not.toHaveText(slowest);
  await requests.first().click();
  const title = viewer.panel('Waterfall').getByRole('heading', {level: 2});
  await expect(title).toHaveText(/^Requests #\d+ and #\d+$/);
  const [text, state] = [await title.textContent(), await viewer.state()];
  await viewer.call('open', `${site}examples/shop.otlp.pb.gz`);
  await viewer.element.evaluate((element, state) => element.state = state, state);
  await expect(title).toHaveText(text);
});

test('the times of spans can be dates, and a service is called one', async ({page, viewer}) => {
  await viewer.open(fs.readFileSync('tests/fixtures/formats/otel.otlp.pb'), 'spans');
  await viewer.set('selection', 'reserve');
  await viewer.tab('Selection');
  await viewer.button('Tracks').click();
  await page.getByRole('checkbox', {name: 'Dates and times of day'}).check();
  await page.keyboard.press('Escape');
  await expect(viewer.selection).toContainText('2027-01-15 08:00:00.000010 UTC');
  await expect(viewer.selection).toContainText('Service');
  await viewer.tab('Requests');
  await expect(page.locator('.request-list')).toContainText('08:00:00.0');
});
