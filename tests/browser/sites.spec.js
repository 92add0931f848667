// Real sites, built by following docs/embedding.md to the letter.
import {once} from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import {expect, expectTrace, run, test as base, write} from '../package/fixtures.js';
import {follow} from '../package/manual.js';
import {ENGINES, withTab} from './engines.js';
import {Viewer} from './fixtures.js';
import {built, serve} from './server.js';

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

/** As `sphinx-quickstart` makes it. `more` is added to its first page. */
function buildSphinx(project, more) {
  run(project, 'sphinx-quickstart', '--quiet', '--project', 'Book', '--author', 'Book', 'new');
  // It refuses a folder that already has `_static`.
  fs.cpSync(path.join(project, 'new'), project, {recursive: true});
  fs.rmSync(path.join(project, 'new'), {recursive: true});
  write(project, '_static/trace.json.gz', TRACE);
  write(project, 'tour.rst', `:orphan:\n\nTour\n====\n\n${more}`);
  follow('Sphinx', project);
}

function buildDocusaurus(project, more) {
  const modules = process.env.DOCUSAURUS_MODULES;
  for (const name of fs.readdirSync(modules).filter((name) => !name.startsWith('.'))) {
    fs.symlinkSync(path.join(modules, name), path.join(project, 'node_modules', name));
  }
  run(project, 'npm', 'pkg', 'set', 'scripts.build=node node_modules/@docusaurus/core/bin/docusaurus.mjs build --no-minify');
  const config = {title: 'Book', url: 'https://docs.example', baseUrl: SUB_PATH, onBrokenLinks: 'ignore', presets: [['classic', {blog: false}]]};
  write(project, 'docusaurus.config.js', `export default ${JSON.stringify(config)};`);
  write(project, 'static/trace.json.gz', TRACE);
  write(project, 'docs/performance.mdx', '# Performance\n');
  write(project, 'docs/tour.mdx', `# Tour\n\n${more}`);
  follow('Docusaurus', project);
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

const CAPTIONS = [/^compress /, /^Table: The whole trace\.$/, /^3 of 36 calls of update catalog/];

/** Makes a tour of three steps in the full page, with the mouse alone. Saves its files in `folder`, and gives its HTML. */
async function makeTour(page, site, folder, lastCaption) {
  const server = await serve(built), viewer = new Viewer(page), menu = page.getByRole('dialog');
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(server.url);
  await page.getByRole('button', {name: 'An image pipeline'}).click();
  for (const place of [0, 1]) await viewer.button('Add to the tour').nth(place).click();
  await viewer.tab('Table');
  await viewer.button('Tour').click();
  await viewer.button('Add this view').click();
  await menu.getByRole('group', {name: 'Step 3'}).getByRole('button', {name: 'Move up'}).click();
  if (lastCaption) await menu.getByRole('textbox').last().fill(lastCaption);
  await viewer.button('Embed').click();
  await menu.getByRole('combobox', {name: 'Site'}).selectOption({label: site});
  for (const name of ['pipeline.svg', 'pipeline.json.gz']) {
    const saving = page.waitForEvent('download');
    await menu.getByRole('group', {name}).getByRole('button', {name: 'Save'}).click();
    await (await saving).saveAs(path.join(folder, (await saving).suggestedFilename()));
  }
  server.close();
  return page.evaluate(() => navigator.clipboard.readText());
}

for (const engine of Object.keys(ENGINES)) {
  test(`a tour made with the mouse works in MkDocs in ${engine}, at desktop and phone width`, async ({page, project, publish}) => {
    test.slow();
    const html = await makeTour(page, 'MkDocs', path.join(project, 'docs'));
    write(project, 'docs/tour.md', `# A tour\n\nSee [the slow calls](#pipeline-3).\n\n${html}\nThe end.\n`);
    buildMkDocs(project, 'Material for MkDocs');
    // The theme's fonts are on another host.
    const file = path.join(project, 'site/tour/index.html');
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(/<link[^>]*https:[^>]*>/g, ''));
    const url = `${publish('site')}tour/`;
    await withTab(engine, async (tab) => {
      for (const width of [1280, 390]) {
        await tab.goto(url, width);
        await tab.text('.entry').toContain('decode');
        expect(await tab.colors()).toBeGreaterThan(20);
        await tab.text('spanloom-step').toMatch(CAPTIONS[0]);
        await tab.click('button', 'Next');
        await tab.text('spanloom-step').toMatch(CAPTIONS[1]);
        await tab.text('.table-body .line-name').toContain('rebuild index');
        await tab.click('a', 'the slow calls');
        await tab.text('spanloom-step').toMatch(CAPTIONS[2]);
        await tab.text('.selection-name').toBe('update catalog');
        await tab.idle();
        const view = await tab.run(({view}) => view);
        await tab.click('.stage', '');
        await tab.page.type('0');
        await expect.poll(() => tab.run(({view}) => view.startNs)).toBe(0);
        await tab.page.escape();
        await expect.poll(() => tab.run(({shadowRoot}) => shadowRoot.querySelector('.root').matches(':focus-within'))).toBe(false);
        await tab.click('button', 'Return to the step');
        await tab.text('.selection-name').toBe('update catalog');
        expect(await tab.colors()).toBeGreaterThan(20);
        const measure = (element) => [element.view, innerWidth, document.documentElement.scrollWidth <= innerWidth, element.querySelector('img').naturalWidth > 0];
        expect(await tab.run(measure)).toEqual([view, width, true, true]);
        fs.writeFileSync(test.info().outputPath(`${width}.png`), await tab.page.screenshot());
      }
    });
  });
}

/** What Markdown, MDX, templates or HTML would take for their own. */
const AWKWARD = 'a <b> & {x} {{y}} *c* `d` __init__ [e](f) \\ ~~g~~ :tada: std::vec www.a.example "h" $i$';

for (const [site, files, build, output, pages] of [
  ['Sphinx', '_static', buildSphinx, '_build', ['index.html', 'tour.html']],
  ['Docusaurus', 'static', buildDocusaurus, 'build', ['docs/performance/', 'docs/tour/']],
]) {
  test(`${site} shows a viewer, and a tour as it was copied`, async ({page, project, publish}) => {
    test.slow();
    build(project, await makeTour(page, site, path.join(project, files), AWKWARD));
    const url = publish(output), errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => /React|hydrat/.test(message.text()) && errors.push(message.text()));
    await page.goto(url + pages[0]);
    await expectWorkingViewer(page);
    await page.goto(`${url}${pages[1]}#pipeline-3`);
    await expect(page.locator('.selection-name')).toHaveText('update catalog');
    await expect(page.locator('spanloom-step:visible')).toHaveText(AWKWARD);
    await expect(page.locator('spanloom-step p *')).toHaveCount(0);
    await page.getByRole('button', {name: 'Previous', exact: true}).click();
    await expect(page.locator('spanloom-step:visible p')).toHaveText(CAPTIONS[1]);
    expect([errors, await page.locator('spanloom-viewer > img').evaluate(({naturalWidth}) => naturalWidth > 0)]).toEqual([[], true]);
  });
}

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
