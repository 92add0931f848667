// The element's own attributes, and its files when a server sends the wrong ones.
import {SHOP, Viewer, expect, test} from './fixtures.js';
import {built} from './server.js';

const pageWith = (markup) => `<!doctype html><script>
  errors = [];
  addEventListener('spanloom-error', ({detail}) => errors.push(detail.message));
  </script><script type="module" src="spanloom.js"></script>${markup}`;

for (const [name, bad, good, expected] of [
  ['theme', 'night', 'dark', 'light or dark'],
  ['chrome', 'minimal', 'full', 'full, compact or none'],
  ['height', '40 px', '30em', 'a CSS length or a number of pixels'],
]) {
  test(`a bad ${name} is reported once, and the message stays until it is corrected`, async ({page, host}) => {
    const files = {'index.html': pageWith(`<spanloom-viewer src="t.json" ${name}="${bad}"></spanloom-viewer>`), 't.json': JSON.stringify(SHOP)};
    const viewer = new Viewer(page), message = `The attribute ${name}="${bad}" should be ${expected}.`;
    await page.goto((await host((file) => files[file] ?? built(file))).url);
    await viewer.shows('t.json');
    await viewer.set('search', 'parse');
    await expect(viewer.alert).toHaveText(message);
    expect(await page.evaluate(() => window.errors)).toEqual([message]);
    await viewer.set(name, good);
    await expect(viewer.alert).toHaveCount(0);
    await viewer.set(name, bad);
    await expect(viewer.alert).toHaveText(message);
  });
}

/** Serves a cacheable sign-in page for each file that `isWrong` names. */
async function behindSignIn(host, isWrong) {
  const contents = (file) => isWrong(file) ? '\n<!doctype html><title>Sign in</title>' : built(file);
  return host(contents, {headers: {'cache-control': 'max-age=3600'}});
}

test('a part that once came as a web page is fetched again', async ({browser, host}) => {
  let isSignedIn = false;
  const server = await behindSignIn(host, (file) => !isSignedIn && /\/worker_.*\.wasm/.test(file));
  const viewer = new Viewer(await browser.newPage({serviceWorkers: 'block'})), folded = 'main;read 3\nmain;write 5\n';
  await viewer.page.goto(server.url);
  await viewer.page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  await viewer.pick(folded, 'p.folded');
  await expect(viewer.alert).toContainText('could not be loaded');
  isSignedIn = true;
  await viewer.open(folded, 'q.folded');
  await viewer.tab('Table');
  await expect(viewer.row('write')).toBeVisible();
  await viewer.page.close();
});

test('a viewer whose main file came as a web page says so, and starts at the next call', async ({page, host}) => {
  let isSignedIn = false;
  const server = await behindSignIn(host, (file) => !isSignedIn && file.endsWith('/app.wasm')), viewer = new Viewer(page);
  await page.goto(server.url);
  await expect(viewer.alert).toContainText('such as a sign-in page');
  isSignedIn = true;
  const summary = await viewer.element.evaluate((element, text) => element.open(new Blob([text])), JSON.stringify(SHOP));
  expect(summary.slices).toBe(8);
});

test('a web page is not kept for offline use in the place of a file of the viewer', async ({page, host}) => {
  const server = await behindSignIn(host, (file) => file.endsWith('/embedded.js'));
  await page.goto(server.url);
  const state = await page.evaluate(async () => {
    const {installing} = await navigator.serviceWorker.register('service-worker.js');
    return new Promise((resolve) => installing.addEventListener('statechange', () => resolve(installing.state)));
  });
  expect([state, await page.evaluate(() => caches.keys())]).toEqual(['redundant', []]);
});
