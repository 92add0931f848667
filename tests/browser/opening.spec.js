import zlib from 'node:zlib';
import {SHOP, expect, test} from './fixtures.js';

test('the empty page takes a pick', async ({page, viewer}) => {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), page.getByRole('button', {name: 'Choose a file'}).click()]);
  await chooser.setFiles({name: 'no extension', mimeType: 'text/plain', buffer: zlib.gzipSync(JSON.stringify(SHOP))});
  await expect(page.locator('.file')).toHaveText('no extension1.00 ms8 slices');
  await expect(viewer.track('main')).toBeVisible();
});

test('a dropped file opens, and the keys work at once', async ({page, viewer}) => {
  const dataTransfer = await page.evaluateHandle((text) => {
    const data = new DataTransfer();
    data.items.add(new File([text], 'dropped.json'));
    return data;
  }, JSON.stringify(SHOP));
  await page.locator('.welcome').dispatchEvent('dragenter', {dataTransfer});
  await expect(page.getByText('Drop to open')).toBeVisible();
  await page.locator('.welcome').dispatchEvent('drop', {dataTransfer});
  await expect(page.getByText('Drop to open')).toBeHidden();
  await expect(viewer.track('main')).toBeVisible();
  await page.keyboard.press('w');
  expect((await viewer.view()).span).toBeLessThan(1000);
});

for (const example of ['An image pipeline', 'A slow web page', 'Clang compiling C++']) {
  test(`the example "${example}" opens`, async ({page, viewer}) => {
    await page.getByRole('button', {name: example}).click();
    await expect(page.locator('.finding').first()).toBeVisible();
    expect((await viewer.call('summary')).slices).toBeGreaterThan(500);
  });
}

test('what is no trace gets a message, and the open trace stays', async ({page, viewer}) => {
  await viewer.open();
  await viewer.pick('Dear diary', 'diary.txt');
  await expect(page.getByRole('alert')).toContainText(/diary.txt.*“Dear diary”.*Expected Chrome Trace Event JSON/);
  await page.getByRole('button', {name: 'Dismiss'}).click();
  await viewer.click('main', 1, 100);
  await expect(viewer.selected).toHaveText('parse');
});

test('a file cut short opens, and its note gives the offset', async ({page, viewer}) => {
  const whole = '[{"ph":"X","name":"a","ts":0,"dur":5},';
  await viewer.open(`${whole}{"ph":"X","na`);
  await page.getByRole('button', {name: '1 diagnostic'}).click();
  await expect(page.getByRole('tabpanel', {name: 'Import log'})).toContainText(new RegExp(`ends in the middle.*At byte ${whole.length}`));
});

test('the note on unfinished slices leads to them', async ({page, viewer}) => {
  await viewer.openTable();
  await expect(page.locator('.table-body [role=row]', {hasText: 'stuck'})).toContainText('1 unfinished');
  await page.getByRole('button', {name: '1 diagnostic'}).click();
  await page.getByRole('button', {name: 'Show them'}).click();
  await expect(viewer.selected).toHaveText('stuck');
});

test('opening another trace starts afresh', async ({page, viewer}) => {
  await viewer.open();
  await viewer.click('main', 0, 20);
  await page.getByLabel('Filter tracks').fill('main');
  await viewer.open([{ph: 'X', name: 'other', pid: 5, tid: 6, ts: 0, dur: 40}], 'second.json');
  expect(await viewer.view()).toMatchObject({start: 0, end: 40});
  await expect(viewer.selected).toHaveCount(0);
  await expect(page.locator('.entry')).toHaveText(['Process 51 track', 'Thread 6']);
  await expect(page.locator('.top-functions li')).toHaveText([/^other/]);
});

test('markup in a trace stays text', async ({page, viewer}) => {
  const markup = '<img src=x onerror=alert(1)>';
  await viewer.open([
    {ph: 'M', name: 'thread_name', pid: 1, tid: 1, args: {name: markup}}, {ph: 'M', name: markup},
    {ph: 'X', name: markup, cat: markup, pid: 1, tid: 1, ts: 0, dur: 9, args: {[markup]: markup}},
  ], markup);
  await viewer.click(markup, 0, 4);
  await expect(viewer.selected).toHaveText(markup);
  await expect(page.getByRole('tooltip')).toContainText(markup);
  await expect(page.locator('img[src=x]')).toHaveCount(0);
});
