// The viewer as a guest in a page of another origin, under a strict policy.
import {SHOP, Viewer, expect, test as base} from './fixtures.js';
import {test} from './guest.js';
import {built} from './server.js';

const ONE = '<spanloom-viewer src="t.json"></spanloom-viewer>', GAP = '<div class="gap"></div>';

test('two viewers work side by side, and leave the address and the title alone', async ({page, guest}) => {
  const [trace, profile] = await guest.visit(`<spanloom-viewer src="t.json" height="480"></spanloom-viewer>
    <spanloom-viewer src="p.folded" height="20em" panel="table"></spanloom-viewer>`);
  await trace.shows('t.json');
  await trace.click('main', 1, 400);
  await expect(trace.selected).toHaveText('render');
  await expect(profile.row('write')).toContainText('62.5%');
  expect([(await trace.element.boundingBox()).height, (await profile.element.boundingBox()).height]).toEqual([480, 320]);
  await expect(trace.button('Share')).toHaveCSS('font-size', '13px');
  expect((await trace.save('PNG', 'Timeline')).bytes.subarray(1, 4).toString()).toBe('PNG');
  expect((await trace.save('One HTML file')).bytes.toString()).toContain('data-name="t.json"');
  expect([page.url(), await page.title()]).toEqual([guest.docs.url, 'Docs']);
});

test('nothing loads until a viewer nears the viewport, and ten share one download and one compilation', async ({page, guest}) => {
  await page.addInitScript(() => {
    const {compile} = WebAssembly;
    window.compilations = 0;
    WebAssembly.compile = (bytes) => (window.compilations++, compile(bytes));
  });
  const viewers = await guest.visit(GAP + ONE.repeat(10));
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  expect([guest.assets.asked.sort(), page.workers()]).toEqual([['host.css', 'spanloom.js'], []]);
  expect(guest.docs.asked).not.toContain('t.json');
  for (const viewer of viewers) {
    await viewer.element.scrollIntoViewIfNeeded();
    await expect(viewer.panel('Findings')).toContainText('request');
  }
  const binaries = guest.assets.asked.filter((name) => name.endsWith('.wasm'));
  expect([new Set(binaries).size, await page.evaluate(() => window.compilations)]).toEqual([binaries.length, binaries.length]);
  expect(page.workers()).toHaveLength(10);
  await page.evaluate(() => document.body.replaceChildren());
  await expect.poll(() => page.workers().length).toBe(0);
});

test('attributes choose the view, and it follows their changes', async ({guest}) => {
  const [viewer] = await guest.visit(
    '<spanloom-viewer src="t.json" range="100us..0.6ms" selection="render" panel="selection" tracks="shop main, disk"></spanloom-viewer>');
  await expect(viewer.selected).toHaveText('render');
  expect(await viewer.view()).toMatchObject({start: 100, end: 600});
  await expect(viewer.element.locator('.entry .name')).toHaveText(['shop', 'main', 'store', 'disk']);

  for (const [name, value] of Object.entries({range: null, selection: '0..300us', panel: 'table', filter: 'name ~ "^pa"'})) {
    await viewer.set(name, value);
  }
  await expect(viewer.rows.locator('.line-name')).toHaveText(['parse', 'paint']);
  await expect(viewer.crumbs.first()).toHaveText('Range of 300 µs');
  expect(await viewer.view()).toMatchObject({start: 0, end: 1000});

  for (const [name, value, message] of [['range', 'soon', 'two times'], ['filter', 'dur >', 'Bad filter'], ['selection', 'x', '“x”']]) {
    await viewer.set(name, value);
    await expect(viewer.alert).toContainText(message);
  }
  await viewer.element.evaluate((element) => ['filter', 'range', 'selection', 'tracks'].forEach((name) => element.removeAttribute(name)));
  await viewer.set('src', 'p.folded');
  await expect(viewer.row('write')).toBeVisible();
  await expect(viewer.alert).toHaveCount(0);
});

test('chrome goes down to a bare figure, and full screen brings it all back', async ({page, guest}) => {
  const [viewer] = await guest.visit('<spanloom-viewer src="t.json" chrome="compact"></spanloom-viewer>');
  const shown = () => Promise.all(['.toolbar', '.tabs', '.stage'].map((part) => viewer.element.locator(part).isVisible()));
  await expect(viewer.panel('Findings')).toBeVisible();
  expect(await shown()).toEqual([false, true, true]);
  await viewer.set('chrome', 'none');
  await expect.poll(shown).toEqual([false, false, true]);
  await viewer.button('Full screen').click();
  await expect.poll(shown).toEqual([true, true, true]);
  expect(await page.evaluate(() => document.fullscreenElement.localName)).toBe('spanloom-viewer');
  await viewer.button('Leave full screen').click();
  await viewer.set('panel', 'flame');
  await expect.poll(shown).toEqual([false, false, false]);
  await expect(viewer.element.locator('.flame canvas')).toBeVisible();
});

test('the palette works with no toolbar, in the viewer that has the focus', async ({page, guest}) => {
  const [first, second] = await guest.visit('<spanloom-viewer src="t.json" chrome="compact" height="320"></spanloom-viewer>'.repeat(2));
  await second.shows('t.json');
  await second.click('main', 1, 400);
  await page.keyboard.press('Control+k');
  await second.element.getByRole('combobox', {name: 'Command'}).fill('busy threads');
  await second.element.getByRole('option', {name: 'Tracks: Busy threads'}).click();
  await expect(second.track('Busy threads')).toBeVisible();
  await expect(first.track('Busy threads')).toHaveCount(0);
});

test('it follows the page into the dark, and takes its colours', async ({page, guest}) => {
  await page.emulateMedia({colorScheme: 'dark'});
  const [viewer] = await guest.visit(ONE);
  await viewer.shows('t.json');
  const background = async () => (await viewer.pixel(await viewer.at('main', 2, 650))).slice(0, 3);
  const dress = (name) => page.evaluate((name) => document.body.className = name, name);
  expect(await background()).toEqual([255, 255, 255]);
  await dress('dark');
  await expect.poll(background).toEqual([20, 22, 28]);
  await viewer.set('theme', 'light');
  await expect.poll(background).toEqual([255, 255, 255]);
  await dress('branded');
  await expect.poll(background).toEqual([255, 250, 230]);
  await expect(viewer.element.getByRole('tab', {selected: true})).toHaveCSS('box-shadow', /rgb\(200, 0, 100\)/);
});

test('the wheel and the keys stay with the page until the viewer is clicked, and its keys stay with it then', async ({page, guest}) => {
  const [viewer] = await guest.visit(`<spanloom-viewer src="t.json" height="330"></spanloom-viewer>${GAP}`);
  await viewer.shows('t.json');
  await page.evaluate(() => addEventListener('keydown', ({key}) => window.heard = (window.heard ?? '') + key));
  const scrolled = async () => [await page.evaluate(() => scrollY > 0), (await viewer.state()).includes('~top')];
  await page.mouse.move(...await viewer.at('main', 0, 650));
  await page.keyboard.press('w');
  await page.mouse.wheel(0, 20);
  await expect.poll(scrolled).toEqual([true, false]);
  expect((await viewer.view()).span).toBe(1000);

  await viewer.click('main', 0, 650);
  await page.keyboard.press('w');
  expect((await viewer.view()).span).toBeLessThan(1000);
  await page.keyboard.press('ArrowDown');
  await expect.poll(scrolled).toEqual([true, true]);
  await page.keyboard.type('/snp');
  await expect(viewer.element.getByRole('textbox', {name: 'Search'})).toHaveValue('snp');
  expect(await page.evaluate(() => window.heard)).toBe('w');
});

test.describe(() => {
  test.use({hasTouch: true, isMobile: true, viewport: {width: 360, height: 700}});

  test('on a phone, a finger pans the timeline and scrolls the page, and after a tap the tracks', async ({page, guest}) => {
    const [viewer] = await guest.visit(`<spanloom-viewer src="t.json" range="0..500us"></spanloom-viewer>${GAP}`);
    await viewer.shows('t.json');
    const browser = await page.context().newCDPSession(page);
    const swipe = async ([x, y], across, down) => {
      for (let step = 0; step <= 8; step++) {
        const touchPoints = [{x: x + across * Math.min(step, 6) / 6, y: y + down * Math.min(step, 6) / 6}];
        await browser.send('Input.dispatchTouchEvent', {type: step ? 'touchMove' : 'touchStart', touchPoints});
      }
      await browser.send('Input.dispatchTouchEvent', {type: 'touchEnd', touchPoints: []});
    };
    for (const name of ['Share', 'Full screen', 'Hide the panel (Q)']) await expect(viewer.button(name)).toBeInViewport({ratio: 1});
    await swipe(await viewer.at('main', 0, 400), -80, 0);
    await expect.poll(async () => (await viewer.view()).start).toBeGreaterThan(100);
    await swipe(await viewer.at('main', 0, 400), 0, -60);
    await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
    // A tap that ends a fling is no click.
    await expect(async () => {
      await page.touchscreen.tap(...await viewer.at('main', 1, 400));
      await expect(viewer.element.locator('.root')).toBeFocused({timeout: 500});
    }).toPass();
    await expect(viewer.selected).toHaveText('render');
    await swipe(await viewer.at('main', 0, 400), 0, -60);
    await expect.poll(() => viewer.element.locator('.track-list').last().evaluate(({scrollTop}) => scrollTop)).toBeGreaterThan(0);
  });
});

test('selections and changes of view are events, and state carries a view to another viewer', async ({page, guest}) => {
  const [first, second] = await guest.visit(ONE + ONE);
  await first.shows('t.json');
  await page.evaluate(() => {
    const [first, second] = document.querySelectorAll('spanloom-viewer');
    window.selections = [];
    first.addEventListener('spanloom-select', ({detail}) => window.selections.push(detail));
    first.addEventListener('spanloom-view', () => second.state = first.state);
  });
  await first.show(100, 700);
  await first.click('main', 0, 550);
  await expect(second.selected).toHaveText('request');
  expect(await second.view()).toMatchObject({start: 100, end: 700});
  await page.keyboard.press('r');
  await expect(second.crumbs).toHaveText('Range of 600 µs');
  await page.keyboard.press('Escape');
  await expect.poll(() => page.evaluate(() => window.selections)).toEqual([
    {kind: 'event', name: 'request', category: 'http', track: expect.stringContaining('main'), startNs: 0, endNs: 6e5},
    {kind: 'range', startNs: 0, endNs: 6e5}, null,
  ]);
});

test('a part of the viewer that cannot be fetched is said to be so, and tried again', async ({guest}) => {
  guest.withheld.add('app.wasm').add('formats.wasm');
  const [viewer] = await guest.visit(ONE);
  await expect(viewer.alert).toContainText('app.wasm: status 404');
  guest.withheld.delete('app.wasm');
  await viewer.call('open', 't.json');
  await expect(viewer.call('open', 'p.folded')).rejects.toThrow('A Spanloom module could not be loaded');
  guest.withheld.clear();
  expect((await viewer.call('open', 'p.folded')).samples).toBe(8);
});

test('without the code for an analysis, its panel says so and the timeline goes on drawing', async ({guest}) => {
  guest.withheld.add('analyses.wasm');
  const [viewer] = await guest.visit('<spanloom-viewer src="t.json" panel="legend"></spanloom-viewer>');
  await expect(viewer.alert).toContainText('A Spanloom module could not be loaded');
  const whole = await viewer.picture();
  await viewer.show(100, 300);
  expect(await viewer.picture()).not.toBe(whole);
});

test('two viewers can copy each other\'s state', async ({page, guest}) => {
  const [first, second] = await guest.visit('<spanloom-viewer src="t.json" height="380"></spanloom-viewer>'.repeat(2));
  await Promise.all([first.shows('t.json'), second.shows('t.json')]);
  await page.evaluate(() => {
    const all = [...document.querySelectorAll('spanloom-viewer')];
    window.changes = 0;
    all.forEach((one, index) => one.addEventListener('spanloom-view', () => {
      window.changes++;
      all[1 - index].state = one.state;
    }));
  });
  await first.click('main', 1, 400);
  await expect(second.selected).toHaveText('render');
  await Promise.all([first.idle(), second.idle()]);
  expect(await page.evaluate(() => window.changes)).toBeLessThan(10);
});

test('a removed viewer is freed, and no question wakes it', async ({page, guest}) => {
  await page.addInitScript(() => {
    const wait = setTimeout;
    window.setTimeout = (run, delay) => wait(run, Math.min(delay, 1000));
  });
  const [, other] = await guest.visit('<spanloom-viewer src="t.json" height="380"></spanloom-viewer>'.repeat(2));
  await other.shows('t.json');
  const refusal = await page.evaluate(async () => {
    const element = document.querySelector('spanloom-viewer');
    await element.summary();
    window.removed = new WeakRef(element);
    element.remove();
    await null;
    return element.summary().catch(({message}) => message);
  });
  expect(refusal).toBe('No trace is open.');
  await expect.poll(() => page.requestGC().then(() => page.evaluate(() => window.removed.deref() === undefined))).toBe(true);
  const left = new Viewer(page);
  await left.click('main', 1, 400);
  await expect(left.selected).toHaveText('render');
});

test('it fills a flex or a centring parent, and takes clicks under a scaled one', async ({page, guest}) => {
  const [viewer] = await guest.visit(`<div>${ONE}</div>`);
  await viewer.shows('t.json');
  const dress = (style) => page.locator('body > div').evaluate((parent, style) => Object.assign(parent.style, style), style);
  for (const style of [{display: 'flex'}, {flexDirection: 'column', alignItems: 'center'}, {display: 'grid', placeItems: 'center'}]) {
    await dress({width: '800px', ...style});
    await expect(viewer.element).toHaveJSProperty('offsetWidth', 800);
  }
  const [point, corner] = [await viewer.at('main', 2, 275), await viewer.element.boundingBox()];
  await dress({transform: 'scale(0.5)', transformOrigin: '0 0'});
  await page.mouse.click((corner.x + point[0]) / 2, (corner.y + point[1]) / 2);
  await expect(viewer.selected).toHaveText('paint');
});

test('what is set beside a new src holds for that trace, in any order', async ({page, guest}) => {
  await guest.visit('<body>');
  await page.evaluate(async () => {
    await customElements.whenDefined('spanloom-viewer');
    document.body.append(Object.assign(document.createElement('spanloom-viewer'), {src: 't.json', view: {startNs: 1e5, endNs: 3e5}}));
  });
  const viewer = new Viewer(page);
  await viewer.shows('t.json');
  expect(await viewer.view()).toMatchObject({start: 100, end: 300});

  await viewer.element.evaluate((element) => {
    element.setAttribute('metric', 'samples');
    Object.assign(element, {state: '2~panel_tree', src: 'p.folded'});
  });
  await viewer.shows('p.folded');
  expect(await viewer.state()).toBe('2~panel_tree');
  await expect(viewer.alert).toHaveCount(0);
});

base('a trace that cannot be fetched says why', async ({page, host}) => {
  const elsewhere = await host(() => JSON.stringify(SHOP));
  const docs = await host((name) => name !== 'index.html' ? built(name) : `<script type="module" src="spanloom.js"></script>
    <spanloom-viewer src="gone.json" height="200"></spanloom-viewer><spanloom-viewer src="${elsewhere.url}t.json"></spanloom-viewer>`);
  await page.goto(docs.url);
  await expect(page.getByRole('alert')).toHaveText([/gone.json.*status 404/, /t.json.*CORS/]);
});
