import {expect, test} from './fixtures.js';

test.beforeEach(({viewer}) => viewer.open());

test('Ctrl+wheel zooms about the pointer, down to nanoseconds and back', async ({page, viewer}) => {
  const [x, y] = await viewer.at('main', 0, 250);
  await page.mouse.move(x, y);
  await page.keyboard.down('Control');
  for (let i = 0; i < 35; i++) await page.mouse.wheel(0, -100);
  await expect(page.locator('.span-shown')).toHaveText('4 ns in view');
  expect(Math.abs((await viewer.view()).start - 250)).toBeLessThan(1.5);
  for (let i = 0; i < 35; i++) await page.mouse.wheel(0, 100);
  await expect.poll(() => viewer.view()).toMatchObject({start: 0, end: 1000});
});

test('W, A, S and D move for as long as they are held, and 0 shows all', async ({page, viewer}) => {
  const hold = async (key, until) => {
    await page.keyboard.down(key);
    await expect.poll(async () => until(await viewer.view()), {intervals: [10]}).toBe(true);
    await page.keyboard.up(key);
  };
  await hold('w', ({span}) => span < 400);
  await viewer.show(400, 600);
  await hold('d', ({end}) => end === 1000);
  await hold('a', ({start}) => start === 0);
  await hold('s', ({span}) => span > 400);
  await viewer.show(400, 600);
  await page.keyboard.press('0');
  expect(await viewer.view()).toMatchObject({start: 0, end: 1000});
});

test('Shift with a drag or the wheel pans', async ({page, viewer}) => {
  await viewer.show(400, 600);
  await page.keyboard.down('Shift');
  await viewer.drag(await viewer.at('main', 0, 550), await viewer.at('main', 0, 450));
  expect((await viewer.view()).start).toBeCloseTo(500, 0);
  await page.mouse.wheel(0, -200);
  await expect.poll(async () => (await viewer.view()).start).toBeLessThan(480);
});

test.describe(() => {
  test.use({hasTouch: true});

  test('a pinch zooms', async ({page, viewer}) => {
    const [x, y] = await viewer.at('main', 0, 500);
    const session = await page.context().newCDPSession(page);
    const touch = (type, gap) => session.send('Input.dispatchTouchEvent', {
      type, touchPoints: gap ? [{id: 0, x: x - gap, y}, {id: 1, x: x + gap, y}] : [],
    });
    await touch('touchStart', 50);
    for (const gap of [80, 120, 160, 200]) await touch('touchMove', gap);
    await touch('touchEnd');
    await expect.poll(async () => Math.round((await viewer.view()).span)).toBe(250);
    expect(Math.abs((await viewer.view()).start - 375)).toBeLessThan(5);
  });
});

test("the overview's window is drawn, moved and resized by dragging", async ({page, viewer}) => {
  const box = await page.locator('.overview').boundingBox();
  const at = (time) => [box.x + box.width * time / 1000, box.y + 25];
  const rounded = async () => Object.values(await viewer.view()).slice(0, 2).map((time) => Math.round(time / 10) * 10);
  await viewer.drag(at(200), at(400));
  expect(await rounded()).toEqual([200, 400]);
  await viewer.drag(at(300), at(600));
  expect(await rounded()).toEqual([500, 700]);
  await viewer.drag(at(700), at(900));
  expect(await rounded()).toEqual([500, 900]);
});

test('groups collapse, and tracks fold, filter and pin', async ({page, viewer}) => {
  const names = page.locator('.entry .name');
  await page.getByRole('button', {name: /^shop/}).click();
  await expect(names).toHaveText(['shop', 'store', 'disk']);
  await page.getByRole('button', {name: 'Expand all'}).click();
  await page.getByRole('button', {name: 'Show only the first rows'}).click();
  await expect(viewer.track('main')).toContainText('2 of 3 rows');

  await viewer.track('disk').hover();
  await viewer.track('disk').getByRole('button', {name: 'Pin to the top'}).click();
  await page.getByLabel('Filter tracks').fill('work');
  await expect(names).toHaveText(['disk', 'shop', 'worker']);
  await viewer.click('disk', 0, 150);
  await expect(viewer.selected).toHaveText('flush');
});

test('a long list scrolls, and a match far down is brought into view', async ({page, viewer}) => {
  await viewer.open(Array.from({length: 300}, (_, n) => ({ph: 'X', name: `job ${n}`, pid: 1, tid: n, ts: n, dur: 50})), 'many.json');
  await page.mouse.move(700, 300);
  await page.mouse.wheel(0, 26 * 100);
  await expect(viewer.track('Thread 105')).toBeVisible();
  await viewer.click('Thread 105', 0, 130);
  await expect(viewer.selected).toHaveText('job 105');
  await page.getByLabel('Search', {exact: true}).fill('job 280');
  await page.keyboard.press('Enter');
  await expect(viewer.track('Thread 280')).toBeInViewport();
  await page.keyboard.press('Escape');
  await page.keyboard.press('Home');
  await expect(viewer.track('Thread 0')).toBeInViewport();
});

test('? lists the keys, and Esc closes the list', async ({page}) => {
  await page.keyboard.press('?');
  await expect(page.getByRole('dialog')).toContainText('Follow a flow');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();
});
