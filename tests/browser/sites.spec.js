// Real sites, built by following docs/embedding.md to the letter.
import {once} from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import {expect, expectTrace, run, test as base, write} from '../package/fixtures.js';
import {follow} from '../package/manual.js';

const [TRACE, SLICES] = [fs.readFileSync('assets/examples/pipeline.json.gz'), 854];
const SUB_PATH = '/project/';
const TYPES = {'.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml'};

const test = base.extend({
  // The test's folder, with the package installed.
  project: async ({folder, tarball}, use) => {
    fs.copyFileSync(tarball, path.join(folder, path.basename(tarball)));
    follow('Getting the package', folder);
    await use(folder);
  },

  // Serves a folder of the project from a sub-path, as GitHub Pages does.
  publish: async ({folder}, use) => {
    const server = http.createServer();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await use((output) => {
      server.on('request', (request, response) => {
        const name = new URL(request.url, 'http://host').pathname.replace(/\/$/, '/index.html');
        const file = path.join(folder, output, name.slice(SUB_PATH.length));
        if (!name.startsWith(SUB_PATH) || !fs.statSync(file, {throwIfNoEntry: false})?.isFile()) return response.writeHead(404).end();
        response.writeHead(200, {'content-type': TYPES[path.extname(file)] ?? 'application/octet-stream'}).end(fs.readFileSync(file));
      });
      return `http://127.0.0.1:${server.address().port}${SUB_PATH}`;
    });
    server.closeAllConnections();
    server.close();
  },

  // Themes fetch fonts and scripts from other hosts, which a test can do without.
  page: async ({page}, use) => {
    await page.route(({protocol, hostname}) => protocol.startsWith('http') && hostname !== '127.0.0.1', (route) => route.abort());
    await use(page);
  },
});

function buildBook(project) {
  run(project, 'mdbook', 'init', '--title', 'Book', '--ignore', 'none');
  write(project, 'src/SUMMARY.md', '[Before](before.md)\n\n- [Chapter 1](chapter_1.md)\n- [After](after.md)\n');
  write(project, 'src/trace.json.gz', TRACE);
  follow('mdBook', project);
}

function buildMkDocs(project, ...headings) {
  run(project, 'mkdocs', 'new', '.');
  for (const name of ['performance', 'reference']) write(project, `docs/${name}.md`, `# The ${name}\n`);
  write(project, 'docs/trace.json.gz', TRACE);
  for (const heading of [...headings, 'MkDocs']) follow(heading, project);
}

/** As Vite's own template makes it. Vite itself is on PATH. */
function buildVite(project) {
  run(project, 'npm', 'pkg', 'set', 'type=module', 'scripts.build=vite build --base ./');
  write(project, 'index.html', '<!doctype html>\n<body>\n<script type="module" src="/src/main.js"></script>\n</body>\n');
  write(project, 'public/trace.json.gz', TRACE);
  follow('Vite', project);
}

const span = (page) => page.locator('spanloom-viewer').evaluate(({view}) => view.endNs - view.startNs);

/** The flame graph's code is fetched on demand, so this needs more than the first files. */
async function expectWorkingViewer(page) {
  await expectTrace(page, SLICES);
  await page.getByRole('tab', {name: 'Call stacks'}).click();
  await expect(page.locator('.flame canvas')).toBeVisible();
  await expect(page.locator('spanloom-viewer').getByRole('alert')).toHaveCount(0);
}

/** By the canvas's top left corner. */
function expectShade(page, shade) {
  const measure = (canvas) => canvas.getContext('2d').getImageData(0, 0, 1, 1).data[1] < 128 ? 'dark' : 'light';
  return expect.poll(() => page.locator('.stage canvas').evaluate(measure)).toBe(shade);
}

/** Types and navigates with keys that the sites have their own use for. A site's shortcut would leave the page, or take the focus. */
async function useKeysInViewer(page) {
  const element = page.locator('spanloom-viewer'), root = element.locator('.root'), departures = [];
  page.on('request', (request) => request.isNavigationRequest() && departures.push(request.url()));
  await expectTrace(page, SLICES);
  const filter = element.getByRole('combobox', {name: 'Filter', exact: true});
  await filter.click();
  await page.keyboard.type('snp?/f,.');
  for (const key of ['ArrowLeft', 'ArrowLeft', 'ArrowRight', 'x']) await page.keyboard.press(key);
  await expect(filter).toHaveValue('snp?/f,x.');
  await filter.clear();

  await root.focus();
  const whole = await span(page);
  await page.keyboard.press('+');
  await expect.poll(() => span(page)).toBeLessThan(whole);
  const near = await span(page);
  for (const key of ['ArrowRight', 'ArrowLeft', 'n', 'p', 's']) await page.keyboard.press(key);
  await expect.poll(() => span(page)).toBeGreaterThan(near + 1);
  await expect(root).toBeFocused();
  await page.keyboard.press('?');
  await expect(element.getByRole('dialog')).toBeVisible();
  expect(departures).toEqual([]);
}

/** Shows that the site's shortcuts do work, so that their silence meant something. */
async function expectShortcutOutside(page, key, destination) {
  await page.reload();
  await page.keyboard.press(key);
  await expect(page).toHaveURL(destination);
}

test('mdBook shows a viewer that follows its theme', async ({page, project, publish}) => {
  buildBook(project);
  await page.goto(`${publish('book')}chapter_1.html`);
  await expectWorkingViewer(page);
  await expectShade(page, 'light');
  for (const [name, shade] of [['Navy', 'dark'], ['Rust', 'light'], ['Coal', 'dark']]) {
    if (!await page.getByRole('menuitem', {name}).isVisible()) await page.getByRole('button', {name: 'Change theme'}).click();
    await page.getByRole('menuitem', {name}).click();
    await expectShade(page, shade);
  }
});

test('mdBook\'s shortcuts leave the viewer\'s keys alone', async ({page, project, publish}) => {
  buildBook(project);
  await page.goto(`${publish('book')}chapter_1.html`);
  await useKeysInViewer(page);
  await expect(page.getByText('Keyboard shortcuts', {exact: true})).toBeHidden();
  await expectShortcutOutside(page, 'ArrowRight', /after\.html$/);
});

test('MkDocs shows a viewer', async ({page, project, publish}) => {
  buildMkDocs(project);
  await page.goto(`${publish('site')}performance/`);
  await expectWorkingViewer(page);
});

test('Material for MkDocs shows a viewer that follows its palette', async ({page, project, publish}) => {
  buildMkDocs(project, 'Material for MkDocs');
  await page.goto(`${publish('site')}performance/`);
  await expectWorkingViewer(page);
  await expectShade(page, 'light');
  await page.getByTitle('Switch to dark mode').click();
  await expectShade(page, 'dark');
});

for (const [theme, headings] of [['MkDocs', []], ['Material', ['Material for MkDocs']]]) {
  test(`${theme}'s shortcuts leave the viewer's keys alone`, async ({page, project, publish}) => {
    buildMkDocs(project, ...headings);
    await page.goto(`${publish('site')}performance/`);
    await useKeysInViewer(page);
    await expect(page.locator('.modal.show')).toHaveCount(0);
    await expectShortcutOutside(page, 'n', /reference\/$/);
  });
}

/** The export reads every one of the viewer's files, as the bundler has left them. */
async function expectWorkingExport(page, folder) {
  const saving = page.waitForEvent('download'), file = path.join(folder, 'export.html');
  await page.getByRole('button', {name: 'Share'}).click();
  await page.getByRole('button', {name: /HTML/}).click();
  await (await saving).saveAs(file);
  await page.goto(pathToFileURL(file).href);
  await expectWorkingViewer(page);
}

test('a Vite build shows a viewer', async ({page, project, publish}) => {
  buildVite(project);
  const assets = path.join(project, 'dist/assets');
  for (const name of fs.readdirSync(assets)) expect(fs.readFileSync(path.join(assets, name), 'latin1')).not.toContain('data:application/wasm');
  await page.goto(publish('dist'));
  await expectWorkingViewer(page);
  await expectWorkingExport(page, project);
});

test('Vite\'s dev server shows a viewer', async ({page, project, startServer}) => {
  buildVite(project);
  await page.goto((await startServer('vite', ['--host', '127.0.0.1', '--port', '0'])).url);
  await expectWorkingViewer(page);
  await expectWorkingExport(page, project);
});

test('the import gives TypeScript the element and its events', async ({project}) => {
  write(project, 'main.mts', `import 'spanloom';
    import type {Summary} from 'spanloom';
    const viewer = document.createElement('spanloom-viewer');
    const summary: Summary = await viewer.open('trace.json');
    viewer.addEventListener('spanloom-load', ({detail}) => detail.slices === summary.slices);
    // @ts-expect-error
    viewer.view = 'all';`);
  for (const module of ['preserve', 'nodenext']) expect(run(project, 'tsc', '--strict', '--noEmit', '--module', module, 'main.mts')).toBe('');
});
