import fs from 'node:fs';
import zlib from 'node:zlib';
import {SHOP, expect, test} from './fixtures.js';

/** About 12 MB: pairs and flows that cross any cut, and args that look like events. */
function busyTrace() {
  const decoys = Array(3).fill({ph: 'X', name: 'decoy', ts: 1, dur: 1});
  const events = [{ph: 'B', name: 'all', pid: 1, tid: 1, ts: 0}, {ph: 's', name: 'far', id: 1, pid: 1, tid: 1, ts: 0}];
  for (let n = 0; n < 50_000; n++) events.push({ph: 'X', name: `step ${n % 50}`, pid: 1, tid: 1, ts: 1 + n * 2, dur: 1, args: {n, decoys}});
  events.push({ph: 'f', name: 'far', id: 1, bp: 'e', pid: 1, tid: 1, ts: 99_999}, {ph: 'E', pid: 1, tid: 1, ts: 100_001});
  return Buffer.from(JSON.stringify({traceEvents: events}));
}

/** Starts to open a file of `repeats` times the same megabyte of slices, which costs only that megabyte. */
function openRepeated(viewer, repeats) {
  return viewer.element.evaluate((element, repeats) => {
    const part = new Blob(Array.from({length: 20_000}, (_, n) => `{"ph":"X","name":"big","ts":${1e6 + n},"dur":0.5,"tid":${n % 4}},`));
    return element.open(new File(['[', ...Array(repeats).fill(part)], 'big.json')).catch((error) => error.message);
  }, repeats);
}

test('helpers read a large file, plain or packed, and end when it is read', async ({page, viewer}) => {
  const plain = busyTrace(), started = [];
  page.on('worker', (worker) => started.push(worker));
  const members = [plain.subarray(0, 5e6), plain.subarray(5e6)].map((part) => zlib.gzipSync(part, {level: 0}));
  for (const [name, bytes] of [['plain', plain], ['members.gz', Buffer.concat(members)]]) {
    await viewer.open(bytes, name);
    expect(await viewer.call('summary')).toMatchObject({slices: 50_001, sliceNs: 150_001_000, flows: 1, notes: []});
    await expect.poll(() => page.workers().length).toBe(1);
  }
  const cores = await page.evaluate(() => navigator.hardwareConcurrency);
  expect(started.length).toBeGreaterThanOrEqual(cores > 1 ? 3 : 1);
});

test('a preview shows while a file loads, and Cancel brings back the trace and its view', async ({page, viewer}) => {
  await viewer.open();
  await viewer.show(100, 400);
  await viewer.click('main', 1, 300);
  await expect(viewer.selected).toHaveText('render');
  const outcome = openRepeated(viewer, 8000);
  await expect(page.locator('.file')).toHaveText('big.jsonpreview');
  await expect(viewer.track('Thread 0')).toBeVisible();
  await expect(page.locator('.notice')).toContainText(/[MG]B of 8.80 GB · [\d.]+ [MG]B\/s · \d+ (s|min) left/);
  await expect(viewer.element).toHaveJSProperty('busy', true);

  await page.getByRole('button', {name: 'Cancel'}).click();
  expect(await outcome).toBe('Loading was cancelled.');
  await expect(page.locator('.notice')).toHaveCount(0);
  await expect(viewer.selected).toHaveText('render');
  expect(await viewer.view()).toMatchObject({start: 100, end: 400});
  await expect.poll(() => page.workers().length).toBe(1);
  expect((await viewer.call('table')).length).toBe(7);
});

test('a mark made in the preview stays as the preview fills in', async ({page, viewer}) => {
  const outcome = openRepeated(viewer, 8000);
  await expect(page.locator('.file')).toHaveText('big.jsonpreview');
  for (const key of ['r', 'Shift+M']) await page.locator('.root').press(key);
  const entry = await viewer.track('Thread 0').elementHandle();
  await page.waitForFunction((entry) => !entry.isConnected, entry);
  await expect(page.locator('.marks')).toHaveText('1 mark');
  await page.getByRole('button', {name: 'Cancel'}).click();
  await outcome;
});

test('a file that is dropped in the middle of a load takes its place, and leaves no worker behind', async ({page, viewer}) => {
  const outcome = openRepeated(viewer, 8000);
  await expect(page.locator('.file')).toHaveText('big.jsonpreview');
  await page.locator('.root').evaluate((root, text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], 'second.json'));
    root.dispatchEvent(new DragEvent('drop', {dataTransfer, cancelable: true}));
  }, JSON.stringify(SHOP));
  expect(await outcome).toBe('Loading was cancelled.');
  await viewer.shows('second.json');
  await expect(page.locator('.notice')).toHaveCount(0);
  expect(await viewer.call('summary')).toMatchObject({slices: 8});
  await expect.poll(() => page.workers().length).toBe(1);
});

test('args outlive the file that they came from', async ({page, viewer}, {outputDir}) => {
  const file = `${outputDir}.json`;
  fs.mkdirSync(outputDir, {recursive: true});
  fs.writeFileSync(file, busyTrace());
  await page.locator('input[type=file]').setInputFiles(file);
  await expect(page.locator('.file')).toContainText('50,001 slices');
  fs.writeFileSync(file, 'overwritten');
  await viewer.show(80_000, 80_010);
  await viewer.click('Thread 1', 1, 80_001.5);
  await expect(viewer.selection.locator('.args li').first()).toHaveText('n40000');
});

test('a trace that fills over 2 GiB of wasm memory works', async ({page, viewer}) => {
  test.setTimeout(300_000);
  const summary = await viewer.element.evaluate((element) => {
    // Random letters do not compress, so 2,400 copies of these take 2.4 GB.
    let seed = 1;
    const letter = () => 97 + (seed = seed * 48271 % 2147483647) % 26;
    const filler = new Blob([Uint8Array.from({length: 1e6}, letter).map((code) => code - (letter() % 2) * 32)]);
    const event = (n) => [`{"ph":"X","name":"s${n}","pid":1,"tid":1,"ts":${n},"dur":1,"args":{"n":${n},"filler":"`, filler, '"}},\n'];
    return element.open(new File(['[', ...Array.from({length: 2400}, (_, n) => event(n)).flat(), '{}]'], 'heavy.json'));
  });
  expect(summary).toMatchObject({slices: 2400, notes: []});
  // The glue is given the engine's bytes through views of its memory.
  const [engine] = page.workers();
  await engine.evaluate(() => {
    const {subarray} = Uint8Array.prototype;
    Uint8Array.prototype.subarray = function (...range) {
      self.heap = Math.max(self.heap ?? 0, this.length);
      return subarray.apply(this, range);
    };
  });
  await viewer.show(2390, 2400);
  await viewer.click('Thread 1', 0, 2398.5);
  await expect(viewer.selection.locator('.args li').first()).toHaveText('n2398');
  expect((await viewer.call('table')).length).toBe(2400);
  expect(await engine.evaluate(() => self.heap)).toBeGreaterThan(2 ** 31);
});
