// Draws the manual's pictures from the built site. Start it with ./dev screenshots.
//
//   node make.mjs [--out DIR] [--dark] [--width PIXELS] [NAME...]
import fs from 'node:fs';
import path from 'node:path';
import {parseArgs} from 'node:util';
import {chromium} from '@playwright/test';
import {LAUNCH_OPTIONS} from '../../playwright.config.js';
import {Viewer} from '../browser/fixtures.js';
import {built, serve} from '../browser/server.js';

const {values: options, positionals: names} = parseArgs({allowPositionals: true, options: {
  out: {type: 'string', default: 'docs/images'}, dark: {type: 'boolean'}, width: {type: 'string', default: '1280'},
}});

/** Opens files of the repository, and then sets attributes of the element. */
async function open(viewer, files, attributes = {}) {
  await viewer.page.locator('input[type=file]').setInputFiles(files);
  await viewer.element.locator('.file-name').waitFor();
  await viewer.idle();
  for (const [name, value] of Object.entries(attributes)) {
    await viewer.set(name, value);
    await viewer.idle();
  }
}

const example = (viewer, name, attributes) => open(viewer, `assets/examples/${name}`, attributes);
const evidence = (viewer, name) => example(viewer, name).then(() => viewer.element.locator('.finding').first().click());
const maximise = (viewer) => viewer.button('Maximise the panel').click();
const NODE_PROFILE = 'tests/fixtures/recordings/cpuprofile.json.gz';
const runs = (side) => [1, 2, 3].map((run) => `tests/fixtures/runs/${side}${run}.cpuprofile.gz`);

/** Each sets up the page for its picture, or returns the bytes of one. */
const PICTURES = {
  'summary': (viewer) => example(viewer, 'service.perf.txt.gz'),
  'timeline': (viewer) => example(viewer, 'pipeline.json.gz', {selection: 'resize', panel: 'selection'}),
  async 'table'(viewer) {
    await example(viewer, 'pipeline.json.gz', {selection: '100ms..400ms', panel: 'table'});
    await viewer.rows.nth(1).click();
  },
  'flame-graph': (viewer) => open(viewer, NODE_PROFILE, {panel: 'flame'}).then(() => maximise(viewer)),
  'call-graph': (viewer) => open(viewer, 'tests/fixtures/recordings/callgrind.txt.gz', {panel: 'graph'}),
  'source': (viewer) => example(viewer, 'words.tar.gz', {panel: 'source'}).then(() => maximise(viewer)),
  'gprofng': (viewer) => example(viewer, 'words.tar.gz', {panel: 'overview'}).then(() => maximise(viewer)),
  async 'critical-path'(viewer) {
    await example(viewer, 'pipeline.json.gz', {selection: 'store', panel: 'selection'});
    await viewer.selection.getByRole('button', {name: 'Critical path'}).click();
  },
  'parallelism': (viewer) => example(viewer, 'join.monetdb.json.gz', {panel: 'parallelism'}),
  async 'report'(viewer) {
    await example(viewer, 'join.monetdb.json.gz');
    await viewer.button('Share').click();
    const saving = viewer.page.waitForEvent('download');
    await viewer.element.getByRole('group', {name: 'One-page report'}).getByRole('button', {name: 'PNG'}).click();
    return fs.readFileSync(await (await saving).path());
  },
  'profile': (viewer) => open(viewer, NODE_PROFILE, {panel: 'tree'}),
  async 'waits'(viewer) {
    await example(viewer, 'service.perf.txt.gz');
    await viewer.track('handler/1').first().locator('.name').click();
  },
  async 'diff'(viewer) {
    await open(viewer, runs('new'));
    const baseline = runs('base').map((file) => [path.basename(file), [...fs.readFileSync(file)]]);
    await viewer.element.evaluate((element, files) =>
      element.compare(files.map(([name, bytes]) => new File([new Uint8Array(bytes)], name))), baseline);
    await viewer.tab('Diff');
  },
  async 'sql'(viewer) {
    await example(viewer, 'page.json.gz', {panel: 'sql'});
    const editor = viewer.element.getByRole('textbox', {name: 'SQL query'});
    const run = (sql) => editor.fill(sql).then(() => editor.press('Control+Enter'));
    await run("-- Layouts\nSELECT ts, dur, name FROM slice WHERE name = 'Layout'");
    await viewer.button('Show as a track').click();
    await viewer.track('Layouts').waitFor();
    await run(fs.readFileSync('docs/sql.md', 'utf8').match(/```sql\n(.*?)\n```/s)[1]);
    await viewer.element.getByRole('columnheader', {name: 'calls'}).waitFor();
  },
  'build': (viewer) => example(viewer, 'build.tar.gz', {panel: 'build'}),
  'web': (viewer) => evidence(viewer, 'page.json.gz'),
  'pytorch': (viewer) => evidence(viewer, 'ranks.tar.gz'),
  'waterfall': (viewer) => evidence(viewer, 'shop.otlp.pb.gz'),
  async 'share'(viewer) {
    await example(viewer, 'pipeline.json.gz');
    await viewer.button('Share').click();
    await viewer.element.getByRole('dialog', {name: 'Share'}).getByText('pipeline.json').first().waitFor();
  },
};

const server = await serve(built), browser = await chromium.launch(LAUNCH_OPTIONS);
fs.mkdirSync(options.out, {recursive: true});
try {
  for (const name of names.length > 0 ? names : Object.keys(PICTURES)) {
    const page = await browser.newPage({
      viewport: {width: Number(options.width), height: 800}, colorScheme: options.dark ? 'dark' : 'light', serviceWorkers: 'block',
    });
    await page.goto(server.url);
    await page.getByRole('heading', {name: 'See where the time went'}).waitFor();
    const viewer = new Viewer(page), saved = await PICTURES[name](viewer);
    await page.mouse.move(0, 0);
    await viewer.idle();
    // `busy` covers only the timeline, and a panel fades in after its data has come.
    await viewer.element.getByText('Computing…').locator('visible=true').first().waitFor({state: 'hidden'});
    await page.waitForTimeout(500);
    fs.writeFileSync(path.join(options.out, `${name}.png`), saved ?? await page.screenshot({animations: 'disabled'}));
    await page.close();
  }
} finally {
  await browser.close();
  server.close();
}
