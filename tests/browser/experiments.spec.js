// gprofng experiments, as folders on disk.
import fs from 'node:fs';
import path from 'node:path';
import {expect, test} from './fixtures.js';

const words = (...all) => Buffer.from(new BigUint64Array(all.map(BigInt)).buffer);
const field = (name, index) => `<field name="${name}" offset="${8 + 8 * index}" type="INT64"/>`;

/** Two samples in one function, among more files than a folder lists at once. */
function writeExperiment() {
  const folder = test.info().outputPath('test.1.er'), sample = (time) => words(8 << 16 | 48, time, 7, 0, 1, 1);
  const files = {
    'log.xml': ['<experiment version="12.4">', '<process>./app</process>', '<event kind="run" tstamp="0.000000000"/>',
      '<profile name="profile" ptimer="1000">', '<profpckt kind="8">', ...['TSTAMP', 'THRID', 'CPUID', 'FRINFO', 'NTICK'].map(field)].join('\n'),
    'map.xml': '<event kind="map" object="function" vaddr="0x10" size="16" name="crunch"/>',
    'data.frameinfo': words(16 * 2 ** 32 + (11 << 16 | 40), 1, 2 ** 32 + 24, 1, 0x11),
    'profile': Buffer.concat([sample(1e6), sample(2e6)]),
    [`archives/${'long'.repeat(40)}`]: 'x',
    ...Object.fromEntries(Array.from({length: 250}, (_, nth) => [`note${nth}`, 'x'.repeat(nth)])),
  };
  fs.mkdirSync(path.join(folder, 'archives'), {recursive: true});
  for (const [name, contents] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), contents);
  return folder;
}

async function drop(page, file) {
  const session = await page.context().newCDPSession(page);
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await session.send('Input.dispatchDragEvent', {type, x: 400, y: 300, data: {items: [], files: [file], dragOperationsMask: 1}});
  }
}

async function expectExperiment(viewer) {
  await viewer.shows('test.1.er');
  await expect(viewer.row('crunch')).toContainText('2.00 ms');
  expect(await viewer.call('summary')).toMatchObject({format: 'gprofng', samples: 2, notes: []});
}

test('a picked folder opens', async ({viewer, page}) => {
  const chooser = page.waitForEvent('filechooser');
  await viewer.button('Choose a folder').click();
  await (await chooser).setFiles(writeExperiment());
  await expectExperiment(viewer);
});

test('a dropped folder opens, and one with no experiment leaves it open', async ({viewer, page}) => {
  const folder = writeExperiment();
  await drop(page, folder);
  await expectExperiment(viewer);
  await drop(page, path.join(folder, 'archives'));
  await expect(viewer.alert).toContainText('holds no gprofng experiment');
  await expectExperiment(viewer);
});
