import {LAUNCH_OPTIONS} from '../../playwright.config.js';
import {expect, test} from './fixtures.js';

// 64 MiB of wasm memory, as on a small device.
test.use({launchOptions: {...LAUNCH_OPTIONS, args: [...LAUNCH_OPTIONS.args, '--js-flags=--wasm-max-mem-pages=1024']}});

test('when memory runs out, the start of the file opens, with a note', async ({page, viewer}) => {
  const summary = await viewer.element.evaluate((element) => {
    const part = new Blob(Array.from({length: 20_000}, (_, n) => `{"ph":"i","name":"tick","ts":${n}},`));
    return element.open(new File(['[', ...Array(600).fill(part)], 'too large.json'));
  });
  expect(summary.notes.map(({kind}) => kind)).toEqual(['out-of-memory']);
  expect(summary.instants).toBeGreaterThan(100_000);
  expect(summary.instants).toBeLessThan(600 * 20_000);
  await expect(page.getByRole('tabpanel', {name: 'Import log'})).toContainText('too large for the memory');
});

test('a baseline that is too large leaves the trace open, as it was shown', async ({viewer}) => {
  await viewer.open();
  await viewer.filter('dur > 100us');
  const adding = viewer.element.evaluate((element) => {
    const part = new Blob(Array.from({length: 20_000}, (_, n) => `{"ph":"i","name":"tick","ts":${n}},`));
    return element.compare(new File(['[', ...Array(600).fill(part)], 'too large.json'));
  });
  await expect(adding).rejects.toThrow('Could not add too large.json');
  await viewer.shows('trace.json');
  await expect(viewer.filterBox).toHaveValue('dur > 100us');
  expect(await viewer.call('table', {limit: 1})).toMatchObject([{name: 'request'}]);
});
