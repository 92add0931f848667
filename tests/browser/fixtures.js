// Serves dist/ from a sub-path with no special headers, and drives the page as a user would.
import fs from 'node:fs';
import {gunzipSync} from 'node:zlib';
import {test as base, expect} from '@playwright/test';
import {built, serve} from './server.js';

const slice = (name, tid, ts, dur, rest) => ({ph: 'X', name, pid: 1, tid, ts, dur, ...rest});
const named = (name, pid, tid, value) => ({ph: 'M', name, pid, tid, args: {name: value}});

/** One millisecond of a shop. */
export const SHOP = [
  named('process_name', 1, 0, 'shop'), named('thread_name', 1, 1, 'main'), named('thread_name', 1, 2, 'worker'),
  named('process_name', 2, 0, 'store'), named('thread_name', 2, 1, 'disk'),
  slice('request', 1, 0, 600, {cat: 'http', args: {url: '/cart', user: {id: 7, tags: ['new']}}}),
  slice('parse', 1, 50, 100), slice('render', 1, 200, 300), slice('paint', 1, 250, 50), slice('request', 1, 700, 300),
  slice('query', 2, 300, 200), slice('flush', 1, 100, 100, {pid: 2}),
  {ph: 's', name: 'job', id: 1, pid: 1, tid: 1, ts: 100}, {ph: 'f', name: 'job', id: 1, pid: 1, tid: 2, ts: 300, bp: 'e'},
  {ph: 'i', name: 'wake', pid: 1, tid: 2, ts: 280}, {ph: 'B', name: 'stuck', pid: 1, tid: 2, ts: 800},
  {ph: 'C', name: 'queue', pid: 1, ts: 0, args: {value: 2}}, {ph: 'C', name: 'queue', pid: 1, ts: 500, args: {value: 9}},
];

export const unpacked = (name) => gunzipSync(fs.readFileSync(`tests/fixtures/${name}.gz`));

const TABS = {
  Summary: ['Findings', 'Details', 'Files', 'Import log'],
  Tables: ['Requests', 'Waterfall', 'Table', 'Build', 'Queries', 'Builds', 'Events', 'Legend', 'SQL'],
  'Call stacks': ['Flame graph', 'Call tree', 'Callers', 'Call graph'],
  Concurrency: ['Waits', 'GPUs', 'Parallelism', 'Critical path'],
};

export class Viewer {
  constructor(page, element = page.locator('spanloom-viewer')) {
    this.page = page;
    this.element = element;
    this.canvas = element.locator('.stage canvas');
    this.selection = element.getByRole('tabpanel', {name: 'Selection'});
    this.selected = element.locator('.selection-name');
    this.rows = element.locator('.table-body [role=row]:visible');
    this.crumbs = element.locator('.crumb:visible');
    this.alert = element.getByRole('alert');
    this.filterBox = element.getByRole('combobox', {name: 'Filter', exact: true});
  }

  call(method, ...args) {
    return this.element.evaluate((element, [name, rest]) => element[name](...rest), [method, args]);
  }

  idle() {
    return expect(this.element).toHaveJSProperty('busy', false);
  }

  async pick(contents, name = 'trace.json') {
    const buffer = Buffer.from(Array.isArray(contents) ? JSON.stringify(contents) : contents);
    await this.page.locator('input[type=file]').setInputFiles({name, mimeType: 'application/octet-stream', buffer});
  }

  async open(contents = SHOP, name = 'trace.json') {
    await this.pick(contents, name);
    await this.shows(name);
  }

  async shows(name) {
    await expect(this.element.locator('.file-name')).toHaveText(name);
    await this.idle();
  }

  state() {
    return this.element.evaluate((element) => element.state);
  }

  /** Null removes it. */
  set(name, value) {
    return this.element.evaluate((element, [name, value]) => {
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }, [name, value]);
  }

  /** Saves what a button of the Share menu gives, and returns its path and its bytes. */
  async save(name, group) {
    await this.button('Share').click();
    const menu = this.element.getByRole('dialog', {name: 'Share'}), saving = this.page.waitForEvent('download');
    await (group ? menu.getByRole('group', {name: group}) : menu).getByRole('button', {name}).click();
    const download = await saving, file = test.info().outputPath(download.suggestedFilename());
    await download.saveAs(file);
    return {file, bytes: fs.readFileSync(file)};
  }

  /** The window in microseconds. */
  async view() {
    const {startNs, endNs} = await this.element.evaluate((element) => element.view);
    return {start: startNs / 1000, end: endNs / 1000, span: (endNs - startNs) / 1000};
  }

  async show(start, end) {
    await this.element.evaluate((element, view) => element.view = view, {startNs: start * 1000, endNs: end * 1000});
    await this.idle();
  }

  /** Shows a panel by its tab, and by the switch beside the tabs if it has others. */
  async tab(name) {
    await this.element.locator('.panel-list option', {hasText: name}).first().waitFor({state: 'attached'});
    const list = this.element.getByRole('combobox', {name: 'Panel', exact: true});
    if (await list.isVisible()) return list.selectOption({label: name});
    const [tab] = Object.entries(TABS).find(([, panels]) => panels.includes(name)) ?? [name];
    await this.element.getByRole('tab', {name: tab, exact: true}).click();
    const panels = this.element.getByRole('group', {name: 'Panel', exact: true});
    if (await list.isVisible()) await list.selectOption({label: name});
    else if (await panels.isVisible()) await panels.getByRole('button', {name}).click();
  }

  /** The titles of all that the trace offers. */
  panels() {
    return this.element.locator('.panel-list option').allTextContents();
  }

  panel(name) {
    return this.element.getByRole('tabpanel', {name, exact: true});
  }

  async openTable(contents, name) {
    await this.open(contents, name);
    await this.tab('Table');
    await this.idle();
  }

  button(name) {
    return this.element.getByRole('button', {name, exact: true});
  }

  async filter(text) {
    await this.filterBox.fill(text);
    await this.filterBox.press('Enter');
    await this.idle();
  }

  row(name) {
    return this.rows.filter({has: this.page.locator('.line-name').getByText(name, {exact: true})});
  }

  async choose(target, item) {
    await target.click({button: 'right'});
    await this.page.getByRole('dialog', {name: 'Actions'}).getByRole('button', {name: item}).click();
  }

  track(name) {
    return this.element.locator('.entry', {has: this.page.locator('.name').getByText(name, {exact: true})});
  }

  /** Where on the page a microsecond of a track's row is. */
  async at(track, row, time) {
    await this.idle();
    const [canvas, entry, view] = [await this.canvas.boundingBox(), await this.track(track).boundingBox(), await this.view()];
    return [canvas.x + 8 + (time - view.start) / view.span * (canvas.width - 28), entry.y + 4 + 18 * row + 9];
  }

  async click(track, row, time) {
    await this.page.mouse.click(...await this.at(track, row, time));
  }

  async drag(from, to) {
    await this.page.mouse.move(...from);
    await this.page.mouse.down();
    await this.page.mouse.move(...to, {steps: 4});
    await this.page.mouse.up();
  }

  /** The canvas's red, green, blue and alpha at a point of the page. */
  async pixel([x, y]) {
    await this.idle();
    return this.canvas.evaluate((canvas, [x, y]) => {
      const box = canvas.getBoundingClientRect();
      return [...canvas.getContext('2d').getImageData((x - box.x) * devicePixelRatio, (y - box.y) * devicePixelRatio, 1, 1).data];
    }, [x, y]);
  }

  /** How far a point of the canvas is from the light theme's white, from 0 to 255. */
  async ink(point) {
    return 255 - Math.min(...(await this.pixel(point)).slice(0, 3));
  }

  async isDimmed(track, row, time) {
    return await this.ink(await this.at(track, row, time)) < 45;
  }

  async picture() {
    await this.idle();
    return this.canvas.evaluate((canvas) => canvas.toDataURL());
  }
}

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  site: [async ({}, use) => {
    const server = await serve(built, {base: '/some/where/'});
    await use(server.url);
    server.close();
  }, {scope: 'worker'}],

  // Starts servers that end with the test.
  // eslint-disable-next-line no-empty-pattern -- as above
  host: async ({}, use) => {
    const servers = [];
    await use(async (...args) => servers[servers.push(await serve(...args)) - 1]);
    servers.forEach((server) => server.close());
  },

  // No page of any test may send data, or make a request to a host that the test has not set up.
  context: async ({context}, use) => {
    const foreign = [];
    context.on('request', (request) => {
      const {protocol, hostname} = new URL(request.url());
      const isLocal = !protocol.startsWith('http') || hostname === '127.0.0.1' || hostname.endsWith('.example');
      if (!isLocal || request.method() !== 'GET') foreign.push(`${request.method()} ${request.url()}`);
    });
    await use(context);
    expect(foreign).toEqual([]);
  },

  // The standalone page must also throw nothing, and ask for nothing but its own files.
  viewer: async ({page, site}, use) => {
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('request', (request) => {
      const isOwn = request.method() === 'GET' && request.url().startsWith(site);
      if (!isOwn && !request.url().startsWith('blob:')) faults.push(request.url());
    });
    await page.goto(site);
    await page.getByRole('heading', {name: 'See where the time went'}).waitFor();
    await use(new Viewer(page));
    expect(faults).toEqual([]);
  },
});

export {expect};
