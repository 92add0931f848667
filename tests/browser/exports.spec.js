// What exports hold. Each is opened again and compared with the viewer that made it.
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import {embeddedFiles, writeProject} from './exported.js';
import {SHOP, Viewer, expect, test} from './fixtures.js';

const slices = (name, dur = 100) => JSON.stringify([{ph: 'X', name, pid: 1, tid: 1, ts: 0, dur}]);
const LINE = 'same(entry->text, text)';

async function openExport(context, file, title) {
  const viewer = new Viewer(await context.newPage());
  await viewer.page.goto(pathToFileURL(file).href);
  await viewer.shows(title);
  return viewer;
}

async function chooseFolder(viewer, button, folder) {
  const chooser = viewer.page.waitForEvent('filechooser');
  await viewer.button(button).click();
  await (await chooser).setFiles(folder);
}

/** Gives the rows of the dialog's list too. */
async function saveHtml(viewer, ...ticked) {
  await viewer.button('Share').click();
  const rows = viewer.element.getByRole('list', {name: 'Included files'}).getByRole('listitem');
  await rows.first().waitFor();
  for (const kind of ticked) await viewer.element.getByRole('checkbox', {name: `Include ${kind}`}).check();
  const listed = await rows.allTextContents(), saving = viewer.page.waitForEvent('download');
  await viewer.button('One HTML file').click();
  const download = await saving, file = test.info().outputPath(`${ticked.length}-${download.suggestedFilename()}`);
  await download.saveAs(file);
  const html = fs.readFileSync(file, 'utf8');
  return {file, listed, html, contents: Buffer.concat(embeddedFiles(html)).toString('latin1')};
}

test('an export of a project folder holds the experiment, and its code only if that is ticked', async ({context, viewer}) => {
  await chooseFolder(viewer, 'Choose a folder', writeProject(test.info().outputPath()));
  await viewer.shows('words');
  await viewer.tab('Table');
  await viewer.row('words::Table::find(char const*)').click();
  await viewer.tab('Source');
  await expect(viewer.element.getByText(LINE)).toBeVisible();
  const [table, state] = [await viewer.call('table'), await viewer.state()];

  const bare = await saveHtml(viewer);
  expect(bare.listed).toEqual(['words/words.er/288 kB']);
  expect(['SECRET', '.env', '\x7fELF', LINE].filter((text) => bare.contents.includes(text))).toEqual([]);
  const copy = await openExport(context, bare.file, 'words');
  expect([await copy.call('table'), await copy.state()]).toEqual([table, state]);
  await expect(copy.element.locator('.remark')).toContainText('Drop words.cpp');

  const full = await saveHtml(viewer, 'binaries', 'sources');
  expect(full.listed).toEqual(['words/words.er/288 kB', 'words/words25.0 kB', 'words/words.cpp2.11 kB']);
  expect(['SECRET', '\x7fELF'].filter((text) => full.contents.includes(text))).toEqual(['\x7fELF']);
  await expect((await openExport(context, full.file, 'words')).element.getByText(LINE)).toBeVisible();
});

test('a binary and a source that were added later reach an export in the same way', async ({context, viewer}) => {
  const folder = writeProject(test.info().outputPath());
  fs.rmSync(path.join(folder, 'words.er'), {recursive: true});
  await viewer.open('words 7 1.000000: 1000 cycles:\n\t1231 words::Table::find+0x49 (/opt/words)\n\n'.repeat(3), 'perf.txt');
  await viewer.tab('Source');
  await chooseFolder(viewer, 'Add a folder', folder);
  await expect(viewer.element.getByText(LINE)).toBeVisible();

  const bare = await saveHtml(viewer);
  expect(['SECRET', '\x7fELF', LINE].filter((text) => bare.contents.includes(text))).toEqual([]);
  await expect((await openExport(context, bare.file, 'perf.txt')).element.locator('.code-place')).toHaveText(['40']);
  const withSource = await saveHtml(viewer, 'sources');
  expect(withSource.contents).not.toContain('\x7fELF');
  await expect((await openExport(context, withSource.file, 'perf.txt')).element.getByText(LINE)).toBeVisible();
});

test('an export holds neither the rest of an archive nor a file that is switched off', async ({context, viewer}) => {
  const folder = test.info().outputPath('runs'), archive = test.info().outputPath('runs.v1.2.tar.gz');
  fs.mkdirSync(folder, {recursive: true});
  const files = {'a.json': slices('first'), 'b.json': slices('second'), 'secret.json': slices('secret'), '.env': 'secret=1'};
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  execFileSync('tar', ['czf', archive, '-C', folder, '.']);
  await viewer.open(fs.readFileSync(archive), 'runs.v1.2.tar.gz');
  await viewer.tab('Files');
  // What is being typed must survive the change to another file.
  await viewer.element.getByLabel(/Shift of .*b.json/).fill('2ms');
  await viewer.element.getByRole('row', {name: 'secret.json'}).getByRole('checkbox').dispatchEvent('click');
  await expect(viewer.element.getByText('2 files on')).toBeVisible();
  await viewer.page.keyboard.press('Enter');
  await expect.poll(async () => (await viewer.call('summary')).durationNs).toBe(2.1e6);
  await viewer.tab('Table');
  await viewer.show(50, 2050);

  const {file, listed, html, contents} = await saveHtml(viewer);
  expect(path.basename(file)).toBe('0-runs.v1.2.html');
  expect(listed).toEqual(['runs.v1.2.tar.gz/a.json60 B', 'runs.v1.2.tar.gz/b.json61 B']);
  expect(contents + html.slice(0, html.indexOf('<script'))).not.toMatch(/secret|\.env/);
  const copy = await openExport(context, file, 'runs.v1.2.tar.gz');
  await expect.poll(() => copy.view()).toEqual(await viewer.view());
  expect(await copy.call('table')).toEqual(await viewer.call('table'));
  await expect(copy.alert).toHaveCount(0);
});

test('an export of layout 1 opens with this viewer, and new ones have that layout', async ({context, viewer}) => {
  // The fixture is a page of the first release, without its viewer's code.
  const fixture = fs.readFileSync('tests/fixtures/export-1.html', 'utf8'), file = test.info().outputPath('old.html');
  await viewer.open();
  const {html} = await saveHtml(viewer), scriptsOf = (page) => page.match(/<script .*?<\/script>\n/gs);
  const isTrace = (script) => script.includes('data-file="trace'), headOf = (page) => page.slice(0, page.indexOf('<script'));
  expect(html.split('\n', 2)).toEqual(fixture.split('\n', 2));
  expect([embeddedFiles(html).map(String), embeddedFiles(fixture).map(String)]).toEqual([[JSON.stringify(SHOP)], [slices('sort', 120), slices('sort', 20)]]);

  fs.writeFileSync(file, [headOf(fixture), ...scriptsOf(fixture).filter(isTrace), ...scriptsOf(html).filter((script) => !isTrace(script.slice(0, 60)))].join(''));
  const old = await openExport(context, file, 'after.json against before.json');
  await expect(old.row('sort')).toContainText('×6.000');
  await expect(old.button('1 mark')).toBeVisible();
});

test('a smaller trace holds only what the filter keeps, and its dialog says so', async ({viewer}) => {
  await viewer.open(SHOP, 'shop.v1.2.json');
  await viewer.filter('name == "render" || name == "query"');
  await viewer.button('Share').click();
  await expect(viewer.element.getByRole('dialog')).toContainText('only the events that are not filtered out');
  await viewer.page.keyboard.press('Escape');
  const {file, bytes} = await viewer.save('Export range');
  expect(path.basename(file)).toBe('shop.v1.2-part.json');
  expect(bytes.toString()).not.toMatch(/request|cart|paint|queue|job|wake|store|disk/);
  await viewer.open(bytes, 'part.json');
  expect((await viewer.call('table')).map(({name, total}) => [name, total])).toEqual([['render', 300e3], ['query', 200e3]]);
});

test('a filter that applies while the Share menu is open is in the smaller trace', async ({page, viewer}) => {
  await viewer.open();
  await viewer.button('Share').click();
  const menu = viewer.element.getByRole('dialog', {name: 'Share'});
  await expect(menu).toContainText('as Trace Event JSON');
  await viewer.set('filter', 'name == "render"');
  await expect(menu).toContainText('only the events that are not filtered out');
  const saving = page.waitForEvent('download');
  await menu.getByRole('button', {name: 'Export range'}).click();
  const events = JSON.parse(fs.readFileSync(await (await saving).path())).traceEvents;
  expect(events.filter(({ph}) => ph === 'X').map(({name}) => name)).toEqual(['render']);
});

test('a smaller trace and a picture of merged files keep their offsets and labels', async ({viewer}) => {
  const asUrl = (text) => `data:application/json,${encodeURIComponent(text)}`;
  await viewer.call('open', [asUrl(slices('first')), asUrl(slices('second'))]);
  await viewer.call('compare', asUrl(slices('first', 50)));
  await viewer.tab('Files');
  await viewer.element.getByLabel('Shift of trace 2').fill('2ms');
  await viewer.page.keyboard.press('Enter');
  await expect.poll(async () => (await viewer.view()).end).toBe(2100);
  const labels = ['Baseline · trace 3 · Process 1', 'Current · trace · Process 1', 'Current · trace 2 · Process 1'];
  const svg = (await viewer.save('SVG', 'Timeline')).bytes.toString();
  expect([...labels, 'trace and 1 more against trace 3'].filter((label) => !svg.includes(`>${label}<`))).toEqual([]);

  await viewer.open((await viewer.save('Export range')).bytes, 'part.json');
  expect(await viewer.call('summary')).toMatchObject({durationNs: 2.1e6, slices: 3});
  await expect(viewer.element.locator('.group-header .name')).toHaveText(labels);
});

test('no export is named after a file that is switched off, or names a function of it', async ({page, viewer}) => {
  const file = (name, slice) => ({name, mimeType: 'application/json', buffer: Buffer.from(slices(slice))});
  await page.locator('input[type=file]').setInputFiles([file('a-secret.json', 'secretive'), file('b.json', 'open')]);
  await viewer.shows('a-secret.json and 1 more');
  await viewer.tab('Table');
  await viewer.row('secretive').click();
  await viewer.tab('Files');
  await viewer.element.getByRole('row', {name: 'a-secret.json'}).getByRole('checkbox').uncheck();
  await expect.poll(async () => (await viewer.call('summary')).slices).toBe(1);
  for (const choice of [['One HTML file'], ['Export range'], ['SVG', 'Timeline']]) {
    const saved = await viewer.save(...choice);
    expect(path.basename(saved.file) + saved.bytes.toString().split('<script')[0]).not.toContain('secret');
  }
});
