// gprofng experiments, as folders on disk.
import {execFileSync} from 'node:child_process';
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
  await viewer.tab('Table');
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
  await expect(viewer.alert).toContainText(/Could not open archives.*This is not a trace/);
  await expectExperiment(viewer);
});

/** A real experiment in words.er, beside its binary and its source. */
function unpackWords() {
  fs.mkdirSync(test.info().outputDir, {recursive: true});
  execFileSync('tar', ['xzf', 'assets/examples/words.tar.gz', '-C', test.info().outputDir]);
  return test.info().outputPath('words');
}

const FIND = 'words::Table::find(char const*)';
const atCursor = (viewer) => viewer.element.locator('.listing [aria-selected=true]');

test('a picked folder leads to the hot line, and on to its instructions', async ({viewer, page}) => {
  const chooser = page.waitForEvent('filechooser');
  await viewer.button('Choose a folder').click();
  await (await chooser).setFiles(unpackWords());
  await viewer.tab('Table');
  await viewer.row(FIND).click();
  await viewer.tab('Source');
  await expect(atCursor(viewer)).toContainText(/40\s+if \(same\(entry->text, text\)\) return entry;19\.8 s/);
  await viewer.button('Next hot line').click();
  await expect(atCursor(viewer).locator('.code-place')).toHaveText('66');
  await expect(viewer.element.getByRole('tabpanel').getByRole('heading')).not.toContainText('find');
  await viewer.button('Previous hot line').click();
  await atCursor(viewer).dblclick();
  await expect(atCursor(viewer)).toContainText(/1231.*jne\s+0x1215.*10\.8 s/);
  await viewer.element.getByRole('checkbox', {name: 'Bytes'}).check();
  await expect(atCursor(viewer).locator('.code-bytes')).toHaveText('75 e2');
});

test('the binary and the source are asked for, and taken when they are dropped', async ({viewer, page}) => {
  const folder = unpackWords(), remark = viewer.element.locator('.remark');
  await drop(page, path.join(folder, 'words.er'));
  await viewer.shows('words.er');
  await viewer.tab('Source');
  await expect(remark).toContainText('Drop the binary words');
  await drop(page, path.join(folder, 'words'));
  await expect(remark).toContainText('Drop words.cpp');
  await drop(page, path.join(folder, 'words.cpp'));
  await expect(atCursor(viewer)).toContainText('same(entry->text, text)');
  await expect(remark).toHaveCount(0);
  await viewer.shows('words.er');
});

test('the overview leads to the stack of a leak, and that to its line', async ({viewer, page}) => {
  await drop(page, unpackWords());
  await viewer.shows('words');
  await viewer.tab('Details');
  await expect(viewer.element.getByRole('region', {name: 'Peak of the heap'})).toContainText('45,568 B');
  await viewer.element.getByRole('region', {name: 'Leaks · 16'}).getByRole('button', {name: 'By stack'}).click();
  await expect(viewer.rows).toHaveCount(1);
  await viewer.rows.click();
  await viewer.element.getByRole('complementary', {name: 'Stack'}).getByRole('button', {name: 'Table::save'}).click();
  await expect(atCursor(viewer)).toContainText('malloc(2048)');
});

test('names can be short or mangled, and a view keeps the choice', async ({viewer, page}) => {
  await drop(page, unpackWords());
  await viewer.tab('Table');
  await viewer.button('Frames').click();
  await viewer.element.getByRole('combobox', {name: 'Names'}).selectOption('Mangled');
  await expect(viewer.row('_ZN5words5Table4findEPKc')).toContainText('20.5 s');
  await page.keyboard.press('Escape');
  const state = await viewer.state();
  await viewer.element.evaluate((element, text) => element.state = text, state.replace('mangled', 'short'));
  await expect(viewer.row('words::Table::find')).toContainText('20.5 s');
});
