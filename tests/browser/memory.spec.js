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
  await expect(page.getByRole('tabpanel', {name: 'Notes'})).toContainText('too large for the memory');
});
