// The main flows in Firefox and WebKit. All other tests run in Chromium.
import fs from 'node:fs';
import {withTab} from './engines.js';
import {SHOP, expect, test as base} from './fixtures.js';

function mainFlows(test) {
  test('a file is chosen, drawn, searched, zoomed, filtered and linked to', async ({tab}) => {
    const file = test.info().outputPath('shop.json');
    fs.writeFileSync(file, JSON.stringify(SHOP));
    await tab.page.upload(file);
    await tab.text('.top-functions').toContain('render');
    expect(await tab.colors()).toBeGreaterThan(20);
    await tab.page.type('/paint\n');
    await tab.text('.selection-name').toBe('paint');
    await tab.click('[role=tab]', 'Table');
    await tab.page.type('+');
    await expect.poll(() => tab.run(({view}) => view.endNs - view.startNs)).toBeLessThan(900_000);
    for (let times = 0; times < 2; times++) await tab.page.escape();
    await tab.page.type('\\dur > 250us\n');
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

  test('every panel of the examples is shown, SQL runs, and a page and a picture are saved', async ({site, tab}) => {
    for (const name of ['page.json.gz', 'service.perf.txt.gz', 'shop.otlp.pb.gz']) {
      await tab.open(`${site}examples/${name}`);
      for (const panel of await tab.run(({shadowRoot}) => [...shadowRoot.querySelectorAll('.panel-list option')].map(({value}) => value))) {
        await tab.run((element, panel) => element.setAttribute('panel', panel), panel);
        await tab.idle();
        await tab.text('[role=tabpanel]').not.toBe('');
        await tab.text('[role=alert]').toBe('');
      }
      await tab.run((element) => element.removeAttribute('panel'));
    }
    await tab.open(`${site}examples/pipeline.json.gz`);
    expect(await tab.run((element) => element.query("SELECT count(*) FROM slice WHERE name = 'compress'"))).toMatchObject({rows: [[127]]});

    // The browser's own saving is not the viewer's concern, so the files are read where it would get them.
    await tab.run(() => {
      window.saved = [];
      HTMLAnchorElement.prototype.click = function () {
        fetch(this.href).then((response) => response.text()).then((text) => window.saved.push(text.slice(0, 20)));
      };
    });
    for (const [item, start] of [['PNG', 'PNG'], ['One HTML file', '<!doctype html>']]) {
      await tab.click('button', 'Share');
      await tab.click('dialog button', item);
      await expect.poll(() => tab.run(() => window.saved.at(-1) ?? '')).toContain(start);
    }
  });
}

for (const engine of ['Firefox', 'WebKit']) {
  const test = base.extend({
    tab: ({site}, use) => withTab(engine, async (tab) => {
      await tab.goto(site);
      await tab.text('h1').toContain('See where');
      await use(tab);
    }),
  });
  test.describe(engine, () => mainFlows(test));
}
