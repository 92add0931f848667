// Links, marks and exported files.
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';
import {SHOP, Viewer, expect, test} from './fixtures.js';
import {built} from './server.js';

const HOSTILE = '</script><!--<script>alert(1)</script>"&';
const HOSTILE_SHOP = SHOP.map((event) => event.name === 'render' ? {...event, name: HOSTILE} : event);

/** Leaves a zoom, a pin, a filter, a mark with a note, and a selection. */
async function lookAround(viewer, note = 'Why so slow? #1 & 100%') {
  await viewer.track('worker').hover();
  await viewer.track('worker').getByRole('button', {name: 'Pin to the top'}).click();
  await viewer.filter('dur > 60us');
  await viewer.show(100, 700);
  await viewer.click('main', 1, 400);
  await viewer.selection.getByRole('button', {name: 'Mark'}).click();
  await viewer.page.getByRole('textbox', {name: 'Note on the mark'}).fill(note);
  await viewer.page.keyboard.press('Enter');
  await viewer.page.mouse.move(0, 0);
}

async function expectSameView(viewer, {state, selected, picture}) {
  await expect(viewer.selected).toHaveText(selected);
  expect(await viewer.state()).toBe(state);
  await expect.poll(async () => await viewer.picture() === picture).toBe(true);
}

async function viewOf(viewer) {
  return {state: await viewer.state(), selected: await viewer.selected.textContent(), picture: await viewer.picture()};
}

test('a link to a local file asks for it, and then restores the view and the notes', async ({page, context, viewer}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await viewer.open(SHOP, 'my shop.json');
  await lookAround(viewer);
  const view = await viewOf(viewer);
  await viewer.button('Share').click();
  await viewer.button('Copy a link').click();
  await expect(page.getByText('Copied.')).toBeVisible();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await expect(page).toHaveURL(link);

  const other = new Viewer(await context.newPage());
  await other.page.goto(link);
  await expect(other.page.getByRole('status')).toContainText('This link is a view of my shop.json');
  await other.open(SHOP, 'renamed.json');
  await expectSameView(other, view);
  await other.button('1 mark').click();
  await expect(other.page.getByRole('dialog').getByRole('textbox')).toHaveValue('Why so slow? #1 & 100%');

  await other.page.goto('about:blank');
  await other.page.goto(link);
  await other.page.getByRole('status').waitFor();
  await other.open(SHOP.slice(0, 7), 'another.json');
  await expect(other.page.getByRole('status')).toContainText('The open file is another.json');
  expect(await other.state()).toBe('2');
  await other.open(SHOP, 'my shop.json');
  await expectSameView(other, view);

  await other.page.goto(link.replace('my%20shop.json&size=', 'yesterday.json&size=1'));
  await other.button('Use this file').click();
  await expect(other.page).toHaveURL(link);
});

test('the address of a fetched trace restores its view on a reload', async ({page, host}) => {
  const {url} = await host((name) => name === 't.json' ? JSON.stringify(SHOP) : built(name)), viewer = new Viewer(page);
  await page.goto(`${url}#url=t.json`);
  await viewer.shows('t.json');
  await lookAround(viewer);
  const view = await viewOf(viewer);
  await expect(page).toHaveURL(`${url}#url=t.json&state=${view.state}`);
  await page.reload();
  await expectSameView(viewer, view);
  await expect(page).toHaveTitle('t.json · Spanloom');
});

test('a link of version 1 opens with nothing left out', async ({page, site, viewer}) => {
  await page.goto(`${site}#file=trace.json&state=${fs.readFileSync('tests/fixtures/view-1.txt', 'utf8').trim()}`);
  await page.getByRole('status').waitFor();
  await viewer.open();
  await expect(page.getByRole('tabpanel', {name: 'Call tree'})).toBeVisible();
  await expect(viewer.button('Slow cart')).toBeVisible();
  await expect(viewer.button('2 marks')).toBeVisible();
  await expect(viewer.alert).toHaveCount(0);
});

test('one HTML file opens from disk with no network, keeps markup as text, and can be exported again', async ({context, viewer}) => {
  await viewer.open(HOSTILE_SHOP, `${HOSTILE}.json`);
  await lookAround(viewer, HOSTILE);
  const view = await viewOf(viewer), requests = [];
  let exporter = viewer;
  for (let generation = 0; generation < 2; generation++) {
    const {file} = await exporter.save('One HTML file');
    await context.setOffline(true);
    exporter = new Viewer(await context.newPage());
    exporter.page.on('request', (request) => /^(file|blob|data):/.test(request.url()) || requests.push(request.url()));
    exporter.page.on('dialog', (dialog) => requests.push(dialog.message()));
    await exporter.page.goto(pathToFileURL(file).href);
    await exporter.shows(`${HOSTILE}.json`);
    await expectSameView(exporter, view);
    await exporter.tab('Table');
    await expect(exporter.row(HOSTILE)).toBeVisible();
    await exporter.tab('Selection');
  }
  await exporter.pick(fs.readFileSync(new URL(exporter.page.url().split('#')[0])), 'again.html');
  await expect(exporter.alert).toContainText('has a viewer of its own');
  expect(requests).toEqual([]);
});

test('the timeline and the flame graph are saved as SVG and PNG', async ({page, viewer}) => {
  await viewer.open(HOSTILE_SHOP);
  const color = await viewer.pixel(await viewer.at('main', 0, 550));
  for (const [group, name] of [['Timeline', 'worker'], ['Flame graph', 'all']]) {
    const [svg, png] = [await viewer.save('SVG', group), await viewer.save('PNG', group)];
    const found = await page.evaluate(async ([text, bytes, color]) => {
      const svg = new DOMParser().parseFromString(text, 'image/svg+xml'), image = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
      context.drawImage(image, 0, 0);
      const pixels = new Uint32Array(context.getImageData(0, 0, image.width, image.height).data.buffer);
      return {
        faults: svg.querySelectorAll('parsererror, script').length, texts: [...svg.querySelectorAll('text')].map((it) => it.textContent),
        scale: image.width / svg.documentElement.getAttribute('width'), hasColor: pixels.includes(new Uint32Array(Uint8Array.from(color).buffer)[0]),
      };
    }, [svg.bytes.toString(), [...png.bytes], color]);
    expect(found).toEqual({faults: 0, texts: expect.arrayContaining(['trace.json', 'request', HOSTILE, name]), scale: 2, hasColor: true});
  }
});

test('the selected range of the listed tracks is saved as a smaller trace', async ({page, viewer}) => {
  await viewer.open();
  await page.getByRole('textbox', {name: 'Filter tracks'}).fill('main');
  await viewer.click('main', 1, 400);
  await expect(viewer.selected).toHaveText('render');
  await page.keyboard.press('r');
  await viewer.open((await viewer.save('Export range')).bytes, 'part.json');
  expect(await viewer.call('summary')).toMatchObject({durationNs: 3e5, slices: 3, tracks: ['main tid 1'], notes: []});
});
