// By keyboard alone, and for screen readers.
import AxeBuilder from '@axe-core/playwright';
import {expect, test} from './fixtures.js';

const faultsOf = async (page) => {
  // Every rule still runs. This only skips the details of what passed, and a blank page that iframes would need.
  const {violations} = await new AxeBuilder({page}).options({resultTypes: ['violations']}).setLegacyMode().analyze();
  return violations.flatMap(({id, nodes}) => nodes.slice(0, 3).map((node) => `${id}: ${node.html.slice(0, 160)} ${node.any[0]?.message ?? ''}`));
};

async function command(viewer, words) {
  await viewer.page.keyboard.press('Control+k');
  await viewer.element.getByRole('combobox', {name: 'Command'}).fill(words);
  await expect(viewer.element.getByRole('listbox', {name: 'Commands'}).getByRole('option').first()).toBeVisible();
  await viewer.page.keyboard.press('Enter');
}

for (const colorScheme of ['light', 'dark']) {
  test(`axe finds no fault in any panel or menu, ${colorScheme}`, async ({page, site, viewer}) => {
    test.slow();
    await page.emulateMedia({colorScheme});
    const faults = new Set(await faultsOf(page)), seen = new Set();
    const check = async () => {
      // A panel is dimmed while it waits for an answer.
      await expect(viewer.element.locator('[aria-busy="true"]:visible')).toHaveCount(0);
      (await faultsOf(page)).forEach((fault) => faults.add(fault));
    };
    for (const example of ['service.perf.txt.gz', 'join.monetdb.json.gz', 'words.tar.gz', 'build.tar.gz', 'ranks.tar.gz', 'shop.otlp.pb.gz']) {
      await viewer.call('open', `${site}examples/${example}`);
      for (const name of await viewer.panels()) {
        if (seen.has(name)) continue;
        seen.add(name);
        await viewer.tab(name);
        await viewer.idle();
        await expect(viewer.element.getByRole('tabpanel').locator('*').first()).toBeAttached();
        await check();
      }
    }
    for (const example of ['shop.otlp.pb.gz', 'page.json.gz']) {
      await viewer.call('open', `${site}examples/${example}`);
      await viewer.element.locator('.finding').first().click();
      await expect(viewer.element.getByRole('tabpanel')).toContainText(/SELECT|fitCards/);
      await check();
    }
    await viewer.open();
    await viewer.click('main', 0, 550);
    await expect(viewer.selected).toHaveText('request');
    await check();
    await viewer.button('Tour').click();
    await viewer.button('Add this view').click();
    await check();
    await viewer.button('Embed').click();
    await viewer.button('Copy').waitFor();
    await check();
    await page.keyboard.press('Escape');
    for (const menu of ['Tracks', 'Compare', 'Share', 'Find a command (Ctrl+K)', 'Keyboard and mouse (?)']) {
      await viewer.button(menu).click();
      await expect(viewer.element.getByRole('dialog')).toBeVisible();
      await check();
      await page.keyboard.press('Escape');
    }
    expect([...faults]).toEqual([]);
  });
}

test('keys alone select in every row, and the selection is announced', async ({page, viewer}) => {
  await viewer.open();
  const spoken = viewer.element.locator('[aria-live=polite]');
  for (const [key, words] of [
    ['.', 'request, 600 µs long, at 0'], ['Shift+ArrowDown', 'parse, 100 µs long, at 50.0 µs, on main'], ['.', 'render'],
    ['Shift+ArrowDown', 'paint'], ['Shift+ArrowDown', 'wake'], ['Shift+ArrowUp', 'paint'], ['r', 'A range, 50.0 µs long'],
  ]) {
    await page.keyboard.press(key);
    await expect(spoken).toContainText(words);
  }
  await page.keyboard.press('e');
  await expect(page.getByRole('dialog', {name: 'Actions'}).getByRole('button', {name: 'Keep only paint'})).toBeVisible();
});

test('the row and the box at the cursor are announced, and E offers what a right-click does', async ({page, viewer}) => {
  await viewer.open();
  const actions = page.getByRole('dialog', {name: 'Actions'}), table = page.getByRole('grid');
  await viewer.tab('Table');
  await page.getByRole('combobox', {name: 'Group by'}).selectOption('thread');
  await expect(viewer.row('worker')).toBeVisible();
  await table.press('ArrowDown');
  await expect(table).toHaveAttribute('aria-activedescendant', await viewer.row('main').getAttribute('id'));
  await page.keyboard.press('e');
  await expect(actions.getByRole('button', {name: 'Keep only main'})).toBeVisible();
  await page.keyboard.press('Escape');

  await viewer.tab('Flame graph');
  await viewer.idle();
  for (const key of ['ArrowDown', 'ArrowDown']) await page.getByRole('application').press(key);
  await expect(page.locator('.flame [aria-live]')).toHaveText('request, 900 µs, self 500 µs, at depth 1');
  await page.keyboard.press('e');
  await expect(actions.getByRole('button', {name: 'Keep only request'})).toBeVisible();
});

test('with nothing selected, R selects the time in view', async ({page, viewer}) => {
  await viewer.open();
  await viewer.show(100, 400);
  await page.keyboard.press('r');
  await expect(viewer.crumbs).toHaveText(['Range of 300 µs']);
});

test('on a Russian layout, keys go by their place', async ({page, viewer}) => {
  await viewer.open();
  const press = (key, code, ctrlKey = false) => page.locator('.root').dispatchEvent('keydown', {key, code, ctrlKey});
  await press('ю', 'Period');
  await expect(viewer.selected).toHaveText('request');
  await press('к', 'KeyR');
  await expect(viewer.element.locator('[aria-live=polite]')).toContainText('A range');
  await press('л', 'KeyK', true);
  await expect(page.getByRole('dialog', {name: 'Commands'})).toBeVisible();
});

test('the palette reaches keys, buttons, tabs, tracks, choices and what is in menus', async ({page, viewer}) => {
  await viewer.open();
  await command(viewer, 'next slice');
  await expect(viewer.selected).toHaveText('request');
  await command(viewer, 'dark');
  await expect(page.locator('.root')).toHaveCSS('color-scheme', 'dark');
  await command(viewer, 'worker pin');
  await expect(viewer.element.getByRole('group', {name: 'Pinned tracks'})).toContainText('worker');
  await command(viewer, 'panel table');
  await expect(viewer.row('paint')).toBeVisible();
  await expect(page.getByRole('grid')).toBeFocused();
  await command(viewer, 'by thread');
  await expect(viewer.row('worker')).toBeVisible();
  const saving = page.waitForEvent('download');
  await command(viewer, 'timeline svg');
  expect((await saving).suggestedFilename()).toBe('trace-timeline.svg');
  await command(viewer, 'new view');
  await expect(viewer.button('View 2')).toBeVisible();
  await command(viewer, 'mark permanently');
  await command(viewer, 'mark go to it');
  await expect(viewer.crumbs).toHaveText(['Range of 600 µs']);
  await command(viewer, 'search');
  await expect(viewer.element.getByRole('textbox', {name: /^Search/})).toBeFocused();
});

test('the palette leads from one thread\'s waits to another\'s', async ({site, viewer}) => {
  await viewer.call('open', `${site}examples/service.perf.txt.gz`);
  for (const thread of ['handler/1', 'refresher']) {
    await command(viewer, `${thread} why`);
    await expect(viewer.element.locator('.verdict')).toContainText(new RegExp(`^${thread} `));
  }
  await viewer.tab('Legend');
  await expect(viewer.element.getByRole('tabpanel')).toContainText('uninterruptible');
});

test('nothing keeps moving for those who ask for less motion', async ({page, site, viewer}) => {
  await page.route('**/slow.json', () => {});
  viewer.call('open', `${site}slow.json`).catch(() => {});
  const bar = viewer.element.getByRole('progressbar');
  await expect(bar).toHaveCSS('animation-name', 'pulse');
  await page.emulateMedia({reducedMotion: 'reduce'});
  await expect(bar).toHaveCSS('animation-name', 'none');
});
