// What Java, Go, Python and C programmers record, with its binaries and source maps.
import {pathToFileURL} from 'node:url';
import {embeddedFiles} from './exported.js';
import {Viewer, expect, test, unpacked} from './fixtures.js';

/** Each file is its name and its fixture. */
const hand = (viewer, method, ...files) => viewer.element.evaluate(
  (element, [method, files]) => element[method](files.map(([name, bytes]) => new File([new Uint8Array(bytes)], name))),
  [method, files.map(([name, fixture]) => [name, [...unpacked(fixture)]])],
);
const build = (age) => ['app.cpuprofile', 'app.js.map'].map((name) => [name, `native/${age}-${name}`]);
const firstFinding = (viewer) => viewer.element.locator('.finding').first();

test('a Java lock and a Go mutex are findings, and a goroutine says whom it waited for', async ({viewer}) => {
  await viewer.open(unpacked('recordings/jfr.jfr'), 'bank');
  const lock = viewer.element.locator('.finding', {hasText: 'Lock contention'});
  await expect(lock).toContainText('Bank.settle');
  await viewer.open(unpacked('recordings/go-trace.trace'), 'jobs');
  await expect(lock).toContainText('main.work');
  await lock.click();
  await expect(viewer.panel('Waits')).toContainText(/waiting for main\.work/);
});

test('a flame graph made from calls says so, and there is no call tree', async ({viewer}) => {
  await viewer.open(unpacked('recordings/pstats.prof'), 'calls');
  await viewer.tab('Flame graph');
  await expect(viewer.element.getByText('Estimated from calls').locator('visible=true')).toHaveCount(1);
  expect(await viewer.panels()).not.toContain('Call tree');
  await viewer.tab('Table');
  await expect(viewer.row('scan')).toContainText(/51.*286 ms|286 ms.*51/);
});

test('the call graph selects a function, and narrows to what is around it', async ({page, viewer}) => {
  await viewer.open('main;parse;lex 30\nmain;<b>draw</b> 70\n', 'stacks');
  await viewer.tab('Call graph');
  const boxes = viewer.element.getByRole('group', {name: 'Call graph'}).getByRole('button');
  await expect(boxes.locator('.function-name')).toHaveText(['main', '<b>draw</b>', /lex|parse/, /lex|parse/]);
  const parse = boxes.filter({hasText: 'parse'});
  await parse.click();
  await expect(parse).toHaveAttribute('aria-pressed', 'true');
  await page.keyboard.press('Enter');
  await expect(boxes).toHaveCount(3);
  await viewer.element.getByRole('button', {name: /^Around parse/}).click();
  await expect(boxes).toHaveCount(4);
});

test('perf.data is unwound and named by binaries that come later', async ({page, viewer}) => {
  await viewer.open(unpacked('native/dwarf.data'), 'perf.data');
  const total = async (name) => (await viewer.call('table', {metric: 'samples'})).find((row) => row.name === name)?.total;
  expect(await total('large')).toBeUndefined();
  const files = ['optimized', 'optimized.debug'].map((name) => ({name, mimeType: 'application/octet-stream', buffer: unpacked(`native/${name}`)}));
  await page.locator('input[type=file]').setInputFiles(files);
  await expect.poll(() => total('large')).toBe(146);
});

test('open() takes a binary, and refuses one of another build', async ({viewer}) => {
  await hand(viewer, 'open', ['perf.data', 'recordings/perf-data.data'], ['calls', 'native/calls']);
  await expect(firstFinding(viewer)).toContainText('scan');
  const {notes} = await hand(viewer, 'open', ['perf.data', 'recordings/perf-data.data'], ['calls', 'native/optimized']);
  expect(JSON.stringify(notes)).toContain('build id');
});

test('each build has its own map, and an exported page keeps the names but not the text', async ({context, viewer}) => {
  await hand(viewer, 'open', ...build('new'));
  await hand(viewer, 'compare', ...build('old'));
  await viewer.tab('Diff');
  await expect(viewer.panel('Diff')).toContainText('countMatches');
  await viewer.tab('Source');
  await expect(viewer.panel('Source')).toContainText('let matches = 0');

  const {file} = await viewer.save(/HTML/);
  const exported = new Viewer(await context.newPage());
  await exported.page.goto(pathToFileURL(file).href);
  await expect(exported.panel('Source')).toContainText('Drop search.ts');
  await exported.tab('Diff');
  await expect(exported.panel('Diff')).toContainText('countMatches');
});

test('an exported page lacks the environment that a JFR file has', async ({viewer}) => {
  await viewer.open(unpacked('native/secret.jfr'), 'app.jfr');
  const [file] = embeddedFiles((await viewer.save(/HTML/)).bytes.toString());
  expect([file.includes('PASSWORD'), file.includes('SECRET')]).toEqual([true, false]);
});
