// Tours: making one, passing it on, and following one in a page.
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';
import {gunzipSync} from 'node:zlib';
import {writeProject} from './exported.js';
import {Viewer, expect, unpacked} from './fixtures.js';
import {test} from './guest.js';

const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 1"><rect width="4" height="1" fill="red"/></svg>';
const TOUR = `<p>See <a href="#paint">the paint</a>, or <a href="#later">what comes later</a>.</p>
  <spanloom-viewer src="t.json" search="re">Some fallback text
    <img src="picture.svg" alt="The shop">
    <spanloom-step id="all"><p>It has <em>two</em> requests.</p></spanloom-step>
    <spanloom-step id="paint" range="200us..400us" selection="paint" search=""><p>The paint is short.</p></spanloom-step>
    <spanloom-step id="table" state="2~window_700000_1000000~panel_table"><p>The table.</p></spanloom-step>
  </spanloom-viewer><a id="later" href="#all">Again</a>`;

const caption = (viewer) => viewer.element.locator('.tour-caption:visible');
const shownSteps = (page) => page.locator('spanloom-step:visible');

async function visitTour(guest) {
  guest.files['picture.svg'] = PICTURE;
  const [viewer] = await guest.visit(TOUR);
  await viewer.shows('t.json');
  return viewer;
}

async function inMenu(viewer, use) {
  await viewer.button('Tour').click();
  await use(viewer.element.getByRole('dialog', {name: 'Tour'}));
  await viewer.page.keyboard.press('Escape');
}

const addView = (viewer) => inMenu(viewer, (menu) => menu.getByRole('button', {name: 'Add this view'}).click());

test('a reader goes through the steps, explores and returns', async ({page, guest}) => {
  const viewer = await visitTour(guest), [next, back] = [viewer.button('Next'), viewer.button('Return to the step')];
  const search = viewer.element.getByRole('search').locator('input');
  await expect(shownSteps(page)).toHaveText('It has two requests.');
  await expect(page.getByAltText('The shop')).toBeHidden();
  await expect(viewer.button('Previous')).toBeDisabled();
  await expect(search).toHaveValue('re');
  expect([(await viewer.element.boundingBox()).height, await viewer.element.innerText()]).toEqual([600, expect.not.stringContaining('fallback')]);

  await next.click();
  await expect(shownSteps(page)).toHaveText('The paint is short.');
  await expect(viewer.selected).toHaveText('paint');
  await expect(search).toHaveValue('');
  await viewer.idle();
  await expect(back).toBeHidden();
  await viewer.click('main', 1, 380);
  await page.keyboard.press('0');
  await back.click();
  await expect(viewer.selected).toHaveText('paint');
  expect(await viewer.view()).toMatchObject({start: 200, end: 400});

  await next.focus();
  await page.keyboard.press('ArrowRight');
  await expect(viewer.row('render')).toBeVisible();
  await expect(viewer.element.getByText('Step 3 of 3')).toBeVisible();
  await expect(next).toBeDisabled();
  await expect(next).toBeFocused();
  expect(await viewer.state()).toBe('2~window_700000_1000000~panel_table');

  await page.locator('#table').evaluate((step) => step.setAttribute('state', '2~panel_flame'));
  await expect.poll(() => viewer.state()).toBe('2~panel_flame');

  await viewer.open('main;read 3\n', 'mine.txt');
  await expect(next).toBeHidden();
  await viewer.element.locator('.root').press('Control+z');
  await viewer.button('Previous').click();
  await expect(viewer.selected).toHaveText('paint');
});

test('a reader\'s marks stay from step to step, and a step\'s own do not', async ({page, guest}) => {
  const viewer = await visitTour(guest);
  await page.locator('#all').evaluate((step) => step.setAttribute('state', '2~mark_1000_2000_Theirs'));
  await viewer.idle();
  await viewer.click('main', 0, 550);
  await expect(viewer.selected).toBeVisible();
  await page.keyboard.press('Shift+M');
  const marks = async () => (await viewer.state()).match(/~mark_[^~]*/g);
  await expect.poll(marks).toHaveLength(2);
  const mine = (await marks()).filter((mark) => !mark.includes('Theirs'));
  await viewer.button('Next').click();
  await expect.poll(marks).toEqual(mine);
});

test('the timeline moves smoothly, unless reduced motion is asked for', async ({page, guest}) => {
  const viewer = await visitTour(guest);
  const widthsOnClick = (name) => viewer.button(name).evaluate(async (button) => {
    const seen = new Set(), strip = button.getRootNode().querySelector('.overview-window');
    // Each frame is 50 ms later than the last, whatever the machine's speed.
    let now = 1000;
    Date.now = () => now;
    button.click();
    for (let frame = 0; frame < 20; frame++, now += 50) {
      await new Promise(requestAnimationFrame);
      seen.add(strip.style.width);
    }
    return seen.size;
  });
  expect(await widthsOnClick('Next')).toBeGreaterThan(2);
  await page.emulateMedia({reducedMotion: 'reduce'});
  expect(await widthsOnClick('Previous')).toBe(1);
});

test('a link in the prose, or to the page, goes to a step', async ({page, guest}) => {
  const viewer = await visitTour(guest);
  await page.getByRole('link', {name: 'the paint'}).click();
  await expect(viewer.selected).toHaveText('paint');
  await page.getByRole('link', {name: 'what comes later'}).click();
  await expect(page).toHaveURL(/#later$/);
  await expect(shownSteps(page)).toHaveText('The paint is short.');
  await page.evaluate(() => location.hash = 'table');
  await expect(shownSteps(page)).toHaveText('The table.');
  await page.reload();
  await expect(viewer.row('render')).toBeVisible();

  await page.evaluate(() => document.querySelector('#all').remove());
  await expect(viewer.element.getByText('Step 2 of 2')).toBeVisible();
});

test('the captions and the picture are there without scripts, until the trace is drawn, and in print', async ({browser, page, guest}) => {
  const picture = page.getByAltText('The shop');
  guest.files['picture.svg'] = PICTURE;
  guest.withheld.add('app.wasm');
  const [viewer] = await guest.visit(TOUR);
  await expect(viewer.alert).toContainText('app.wasm');
  await expect(picture).toBeVisible();
  await expect(shownSteps(page)).toHaveCount(3);

  const plain = await browser.newPage({javaScriptEnabled: false});
  await plain.goto(guest.docs.url);
  await expect(shownSteps(plain)).toHaveCount(3);
  await plain.close();

  guest.withheld.clear();
  let release;
  const released = new Promise((resolve) => release = resolve);
  await page.route('**/t.json', (route) => released.then(() => route.continue()));
  await page.reload();
  await viewer.button('Next').click();
  await expect(picture).toBeVisible();
  release();
  await expect(viewer.selected).toHaveText('paint');
  await expect(picture).toBeHidden();

  await page.emulateMedia({media: 'print'});
  await expect(picture).toBeVisible();
  await expect(shownSteps(page)).toHaveCount(3);
  await expect(viewer.canvas).toBeHidden();
  await expect(viewer.button('Next')).toBeHidden();
});

test('Esc gives the keys back to the page, and Tab goes on after the viewer', async ({page, guest}) => {
  const viewer = await visitTour(guest);
  await page.evaluate(() => addEventListener('keydown', ({key}) => window.keys = (window.keys ?? '') + (key.length === 1 ? key : '')));
  await viewer.click('main', 0, 550);
  await page.keyboard.press('x');
  await viewer.button('Share').click();
  await viewer.element.getByRole('dialog', {name: 'Share'}).press('Escape');
  await page.keyboard.press('y');
  await page.keyboard.press('Escape');
  await page.keyboard.press('n');
  expect(await page.evaluate(() => window.keys)).toBe('n');
  await page.keyboard.press('Tab');
  await expect(page.getByRole('link', {name: 'Again'})).toBeFocused();
});

test('the attribute "with" supplies a binary and its source', async ({guest}) => {
  const folder = writeProject(test.info().outputDir);
  for (const name of ['words', 'words.cpp']) guest.files[name] = fs.readFileSync(`${folder}/${name}`);
  guest.files['run.tar'] = execFileSync('tar', ['c', '-C', folder, 'words.er']);
  const [viewer] = await guest.visit('<spanloom-viewer src="run.tar" panel="source"></spanloom-viewer>');
  await viewer.shows('run.tar');
  await expect(viewer.panel('Source')).not.toContainText('for (');
  await viewer.set('with', ' words\n words.cpp ');
  await expect(viewer.panel('Source')).toContainText('for (');
  await viewer.shows('run.tar');
});

/** The fixture `viewer` would count the guest's site as an outside host. */
async function fullPage(page, site) {
  await page.goto(site);
  return new Viewer(page);
}

/** Saves what Embed offers into the guest's site, and gives the HTML for a page there. */
async function embed(viewer, guest, names, ...checks) {
  await viewer.button('Share').click();
  await viewer.button('Embed').click();
  const menu = viewer.element.getByRole('dialog');
  for (const name of checks) await menu.getByRole('checkbox', {name}).check();
  for (const name of names) {
    const saving = viewer.page.waitForEvent('download');
    await menu.getByRole('group', {name, exact: true}).getByRole('button', {name: 'Save'}).click();
    guest.files[name] = fs.readFileSync(await (await saving).path());
  }
  return (await menu.getByRole('textbox', {name: 'HTML'}).inputValue()).replace(/^<script.*/, '');
}

for (const [checks, text] of [[[], 'words.cpp'], [[/sources/], 'for (']]) {
  test(`Embed publishes of a folder only what an exported page would, ${checks.length ? 'with' : 'without'} sources`, async ({guest, page, site}) => {
    const viewer = await fullPage(page, site);
    const folder = writeProject(test.info().outputDir);
    await viewer.open(execFileSync('tar', ['c', '-C', `${folder}/..`, 'words']), 'project.tar');
    await viewer.tab('Table');
    const names = await viewer.element.locator('.table-body .line-name').first().innerText();
    const html = await embed(viewer, guest, ['project-embed.svg', 'project-embed.tar.gz'], ...checks);
    const published = gunzipSync(guest.files['project-embed.tar.gz']);
    expect(['SECRET', '\x7fELF', 'for ('].filter((text) => published.includes(text))).toEqual(checks.length ? ['for ('] : []);

    const [embedded] = await guest.visit(html);
    await expect(embedded.element.locator('.table-body .line-name').first()).toHaveText(names, {useInnerText: true});
    await embedded.element.getByRole('tab', {name: 'Source'}).click();
    await expect(embedded.panel('Source')).toContainText(text);
  });
}

test('Embed keeps the stacks that dropped binaries gave, without the binaries', async ({guest, page, site}) => {
  const viewer = await fullPage(page, site);
  const total = async (viewer) => (await viewer.call('table', {metric: 'samples'})).find(({name}) => name === 'large')?.total;
  await viewer.open(unpacked('native/dwarf.data'), 'perf.data');
  const files = ['optimized', 'optimized.debug'].map((name) => ({name, mimeType: 'application/octet-stream', buffer: unpacked(`native/${name}`)}));
  await page.locator('input[type=file]').setInputFiles([...files, {name: 'private.c', mimeType: 'text/plain', buffer: Buffer.from('SECRET')}]);
  await expect.poll(() => total(viewer)).toBe(146);
  await viewer.idle();
  const [embedded] = await guest.visit(await embed(viewer, guest, ['perf.data-embed.svg', 'perf.data-embed.tar.gz']));
  expect([await total(embedded), (await embedded.call('summary')).notes.map(({kind}) => kind)]).toEqual([146, ['missing-binary']]);
  expect(execFileSync('tar', ['tz'], {input: guest.files['perf.data-embed.tar.gz']}).toString()).toBe('perf.data\nsymbols/spanloom.symbols\n');
});

test('Embed takes several files and a baseline, with their order and their settings', async ({guest, page, site}) => {
  const viewer = await fullPage(page, site);
  await viewer.element.evaluate(async (element) => {
    const file = (name, dur) => new File([JSON.stringify([{ph: 'X', name: 'work', pid: 1, tid: 1, ts: 0, dur}])], name);
    await element.open([file('run.json', 10), file('other.json', 20)]);
    await element.compare(file('run.json', 70));
  });
  await viewer.idle();
  await viewer.call('expandAll');
  await viewer.track('Thread 1').last().hover();
  await viewer.track('Thread 1').last().getByRole('button', {name: 'Pin to the top'}).click();
  const table = await viewer.call('table');
  const order = (await viewer.element.locator('.entry .name').allInnerTexts()).join().match(/run|other/g).join();
  const [embedded] = await guest.visit(await embed(viewer, guest, ['run-embed.svg', 'run-embed.tar.gz', 'run.json']));
  await expect.poll(() => embedded.call('table')).toEqual(table);
  await expect.poll(() => embedded.state()).toContain('~pin_');
  await expect(embedded.alert).toHaveCount(0);
  expect((await embedded.element.locator('.entry .name').allInnerTexts()).join().match(/run|other/g).join()).toBe(order);
});

test('an author adds, edits, reorders and deletes steps, and can undo that', async ({page, viewer}) => {
  await viewer.open();
  await addView(viewer);
  await viewer.show(200, 400);
  await viewer.click('main', 2, 275);
  await expect(viewer.selected).toHaveText('paint');
  await addView(viewer);
  await expect(caption(viewer)).toHaveText(/^paint on .*main.*, 50\.0 µs\.$/);
  await inMenu(viewer, async (menu) => {
    const [first, second] = [1, 2].map((number) => menu.getByRole('group', {name: `Step ${number}`}));
    await expect(first.getByRole('textbox')).toHaveValue('The whole trace.');
    await second.getByRole('textbox').fill('Short');
    await second.getByRole('button', {name: 'Move up'}).click();
    await expect(first.getByRole('textbox')).toHaveValue('Short');
    await first.getByRole('button', {name: 'Delete'}).click();
    await expect(second).toBeHidden();
    await page.keyboard.press('Control+z');
    await expect(second).toBeVisible();
  });
  await expect.poll(() => viewer.state()).toMatch(/~step_Short~window_200000_400000~event_.*~step_The-whole-trace.2e$/);

  await viewer.show(700, 1000);
  await inMenu(viewer, (menu) => menu.getByRole('group', {name: 'Step 2'}).getByRole('button', {name: 'Replace'}).click());
  await viewer.button('Previous').click();
  expect(await viewer.view()).toMatchObject({start: 200, end: 400});
  await viewer.button('Next').click();
  expect(await viewer.view()).toMatchObject({start: 700, end: 1000});
});

test('a tour travels in a link and in an exported page, and its captions stay text', async ({context, page, site, viewer}) => {
  const markup = '<img src=x onerror="document.title=1"> & </script><b>bold</b>';
  await page.goto(`${site}#url=examples/pipeline.json.gz`);
  await viewer.element.getByRole('button', {name: 'Add to the tour'}).nth(1).click();
  await viewer.show(100_000, 200_000);
  await addView(viewer);
  await inMenu(viewer, (menu) => menu.getByRole('textbox').nth(1).fill(markup));
  await expect(page).toHaveURL(/bold/);
  const {file} = await viewer.save('One HTML file');
  for (const address of [page.url(), pathToFileURL(file).href]) {
    const other = new Viewer(await context.newPage());
    await other.page.goto(address);
    await other.button('Start').click();
    await expect(caption(other)).toContainText('update catalog');
    await expect(other.selected).toHaveText('update catalog');
    await other.button('Next').click();
    await expect(caption(other)).toHaveText(markup);
    expect(await other.view()).toMatchObject({start: 100_000, end: 200_000});
  }
});

test('the full page copies the view\'s state', async ({context, page, viewer}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await viewer.open();
  await viewer.show(200, 400);
  await viewer.button('Share').click();
  await viewer.button('Copy the view\'s state').click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe('2~window_200000_400000');
});

test.describe('on a screen with many pixels', () => {
  test.use({viewport: {width: 2400, height: 1800}, deviceScaleFactor: 3});

  test('no canvas has more than iOS allows', async ({viewer}) => {
    await viewer.open();
    const area = await viewer.canvas.evaluate(({width, height}) => width * height);
    expect(area).toBeGreaterThan(14e6);
    expect(area).toBeLessThanOrEqual(4096 * 4096);
    await viewer.click('main', 2, 275);
    await expect(viewer.selected).toHaveText('paint');
  });
});
