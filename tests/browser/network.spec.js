// What the standalone page fetches, and how it does without the network.
import zlib from 'node:zlib';
import {SHOP, Viewer, expect, test} from './fixtures.js';
import {built} from './server.js';

const kept = (page) => page.evaluate(() => caches.keys());
const isControlled = (page) => page.waitForFunction(() => navigator.serviceWorker.controller);

test('a Chrome trace and its summary are shown after at most 1,500 kB gzipped', async ({browser, host}) => {
  const server = await host(built), page = await browser.newPage({serviceWorkers: 'block'});
  // The rest of the viewer is fetched once the view has rested, which it never does on a stopped clock.
  await page.addInitScript(() => performance.now = () => 0);
  await page.goto(server.url);
  await page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  const viewer = new Viewer(page);
  await viewer.open(zlib.gzipSync(JSON.stringify(SHOP)));
  await expect(viewer.panel('Findings')).toContainText('request');
  await page.close();
  expect(server.asked.filter((name) => name.endsWith('.wasm')).length).toBeGreaterThanOrEqual(2);
  expect(server.asked.reduce((sum, name) => sum + zlib.gzipSync(built(name)).length, 0)).toBeLessThanOrEqual(1_500_000);
});

test('a whole visit with a local file asks for nothing but files of the viewer', async ({page, context, host}) => {
  const server = await host(built), viewer = new Viewer(page), requests = [];
  context.on('request', (request) => request.url().startsWith('blob:') || requests.push(request));
  await page.goto(server.url);
  await page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  await viewer.open();
  await viewer.click('main', 1, 400);
  await viewer.filter('dur > 1us');
  for (const tab of ['Table', 'Flame graph', 'Call tree', 'Callers', 'Events', 'Import log']) await viewer.tab(tab);
  for (const choice of [['One HTML file'], ['Export range'], ['PNG', 'Timeline'], ['SVG', 'Flame graph']]) await viewer.save(...choice);
  await isControlled(page);
  const isOwn = (request) => request.method() === 'GET' && built(request.url().replace(server.url, '').replace('?no-inline', '') || 'index.html');
  expect(requests.length).toBeGreaterThan(10);
  expect(requests.filter((request) => !isOwn(request)).map((request) => request.url())).toEqual([]);
});

test('a viewer that is in use outlives its server', async ({browser, host}) => {
  const server = await host(built), viewer = new Viewer(await browser.newPage({serviceWorkers: 'block'}));
  const files = new Set(built('spanloom.js').toString().match(/build-\w+\/[\w.]+/g));
  viewer.page.on('requestfinished', (request) => files.delete(new URL(request.url()).pathname.slice(1)));
  await viewer.page.goto(server.url);
  await viewer.page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  await viewer.open();
  await expect.poll(() => [...files].map((file) => file.split('/')[1]).sort()).toEqual(['worker_parquet.wasm', 'worker_sql.wasm']);
  server.close();
  await viewer.click('main', 1, 400);
  await expect(viewer.selected).toHaveText('render');
  expect((await viewer.save('One HTML file')).bytes.length).toBeGreaterThan(500_000);
  await viewer.page.close();
});

test('after one visit the page works offline, and it still picks up a new release', async ({page, context, host}) => {
  const [build] = /build-\w+/.exec(built('spanloom.js'));
  let release = build;
  // A later release differs in the name of its folder, and the older folder is gone.
  const server = await host((name) => {
    const file = name.startsWith('build-') && !name.startsWith(release) ? undefined : built(name.replace(release, build));
    return /^(spanloom|service-worker)\.js$/.test(name) ? file.toString().replaceAll(build, release) : file;
  }, {base: '/tools/', headers: {'cache-control': 'max-age=3600'}});
  await page.goto(server.url);
  await isControlled(page);

  release = 'build-later';
  await page.reload();
  await page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  expect(server.asked).toContain('build-later/app.wasm');
  await expect.poll(() => page.evaluate(async () => (await navigator.serviceWorker.ready).waiting !== null), {timeout: 60_000}).toBe(true);
  await page.close();

  server.close();
  const viewer = new Viewer(await context.newPage());
  await expect(async () => {
    await viewer.page.goto('about:blank');
    await viewer.page.goto(server.url);
    expect(await kept(viewer.page)).toEqual([expect.stringContaining('build-later')]);
  }).toPass();
  await viewer.page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  await viewer.open('main;read 3\nmain;write 5\n', 'p.folded');
  await viewer.tab('Table');
  await expect(viewer.row('write')).toBeVisible();
});
