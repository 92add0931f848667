// The main flows in Firefox. Playwright drives only its own build of it, so Puppeteer drives the system's.
import fs from 'node:fs';
import puppeteer from 'puppeteer-core';
import {SHOP, expect, test as base} from './fixtures.js';

// No name resolves but the test's own address, and Firefox makes none of its own calls home.
const PREFERENCES = {'network.dns.forceResolve': '127.0.0.1', 'network.proxy.type': 0, 'network.connectivity-service.enabled': false};

class Tab {
  constructor(page) {
    this.page = page;
  }

  run(action, ...args) {
    return this.page.$eval('spanloom-viewer', action, ...args);
  }

  /** Of all that are shown. */
  text(selector) {
    const read = (element, selector) => [...element.shadowRoot?.querySelectorAll(selector) ?? []].filter((it) => it.checkVisibility()).map((it) => it.textContent);
    return expect.poll(async () => (await this.run(read, selector)).join('\n'));
  }

  async click(selector, text) {
    await this.text(selector).toContain(text);
    const [x, y] = await this.run((element, selector, text) => {
      const found = [...element.shadowRoot.querySelectorAll(selector)].find((it) => it.checkVisibility() && it.textContent.includes(text));
      const box = found.getBoundingClientRect();
      return [box.x + Math.min(box.width / 2, 60), box.y + box.height / 2];
    }, selector, text);
    await this.page.mouse.click(x, y);
  }

  async open(address) {
    await this.run((element, address) => element.open(address).then(() => {}), address);
  }
}

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  firefox: [async ({}, use) => {
    const browser = await puppeteer.launch({browser: 'firefox', executablePath: process.env.FIREFOX, extraPrefsFirefox: PREFERENCES, timeout: 90_000});
    await use(browser);
    await browser.close();
  }, {scope: 'worker', timeout: 120_000}],

  tab: async ({firefox, site}, use) => {
    const page = await firefox.newPage(), tab = new Tab(page), faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    await page.setViewport({width: 1280, height: 800});
    await page.goto(site);
    await tab.text('h1').toContain('See where');
    await use(tab);
    await page.close();
    expect(faults).toEqual([]);
  },
});

test('a file is chosen, drawn, searched, zoomed, filtered and linked to', async ({tab}) => {
  const file = test.info().outputPath('shop.json'), {keyboard} = tab.page;
  fs.writeFileSync(file, JSON.stringify(SHOP));
  await (await tab.page.$('spanloom-viewer >>> input[type=file]')).uploadFile(file);
  await tab.text('.top-functions').toContain('render');
  const colors = (element) => {
    const canvas = element.shadowRoot.querySelector('.stage canvas');
    return new Set(new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
  };
  expect(await tab.run(colors)).toBeGreaterThan(20);
  await keyboard.type('/paint\n');
  await tab.text('.selection-name').toBe('paint');
  await tab.click('[role=tab]', 'Table');
  await keyboard.type('+');
  await expect.poll(() => tab.run(({view}) => view.endNs - view.startNs)).toBeLessThan(900_000);
  for (let times = 0; times < 2; times++) await keyboard.press('Escape');
  await keyboard.type('\\dur > 250us\n');
  await tab.text('.table-body .line-name').toBe('request\nrender\n(children that are filtered out)');
  await expect.poll(() => tab.run(() => location.hash)).toContain('250us');
});

test('waits, source, parallelism and a comparison are worked out', async ({site, tab}) => {
  await tab.open(`${site}examples/service.perf.txt.gz`);
  await tab.click('.has-waits .track-title', 'tid');
  await tab.text('[role=tabpanel]').toMatch(/Running/);
  await tab.open(`${site}examples/words.tar.gz`);
  await tab.click('[role=tab]', 'Source');
  await tab.text('[role=tabpanel]').toContain('words.cpp');
  await tab.open(`${site}examples/join.monetdb.json.gz`);
  await tab.click('[role=tab]', 'Concurrency');
  await tab.text('[role=tabpanel]').toContain('algebra.');
  await tab.run(async (element) => {
    await element.open(new File(['main;parse 900\nmain;draw 300\n'], 'after.txt'));
    await element.compare(new File(['main;parse 300\nmain;draw 300\n'], 'before.txt'));
  });
  await tab.click('[role=tab]', 'Diff');
  await tab.text('[role=tabpanel]').toContain('parse');
});

test('every format opens, and so does a file that helpers share', async ({tab}) => {
  const folder = new URL('../fixtures/formats/', import.meta.url);
  for (const name of fs.readdirSync(folder)) {
    const open = async (element, bytes) => (await element.open(new File([new Uint8Array(bytes)], 'file'))).format;
    expect(await tab.run(open, [...fs.readFileSync(new URL(name, folder))])).toBe(name.split('.')[0]);
  }
  const large = (element) => element.open(new File([JSON.stringify(Array.from({length: 200_000}, (_, ts) => ({ph: 'X', name: 'tick', ts, dur: 1})))], 'large'));
  expect(await tab.run(large)).toMatchObject({slices: 200_000});
});
