import {expect, test} from './fixtures.js';

for (const deviceScaleFactor of [1, 1.25, 2]) {
  test.describe(() => {
    test.use({deviceScaleFactor});

    test(`edges are sharp at a pixel ratio of ${deviceScaleFactor}`, async ({viewer}) => {
      await viewer.open();
      const [x, y] = await viewer.at('main', 2, 295);
      const {scale, colors} = await viewer.canvas.evaluate((canvas, [x, y]) => {
        const box = canvas.getBoundingClientRect(), scale = canvas.width / box.width;
        const corner = canvas.getContext('2d').getImageData((x - box.x) * scale, (y - box.y + 6) * scale, 20, 5 * scale);
        return {scale, colors: [...new Set(new Uint32Array(corner.data.buffer))]};
      }, [x, y]);
      expect(scale).toBeCloseTo(deviceScaleFactor, 3);
      // Beside the white background and a pale line of the grid, there is the slice's colour and no blend of it.
      expect(colors.filter((color) => (color & 0xe0e0e0) !== 0xe0e0e0)).toHaveLength(1);
      expect(colors.length).toBeLessThanOrEqual(3);
    });
  });
}

test('a name has the same colour in every file', async ({viewer}) => {
  await viewer.open();
  const color = await viewer.pixel(await viewer.at('main', 1, 450));
  await viewer.open([{ph: 'X', name: 'render', pid: 9, tid: 9, ts: 0, dur: 10}], 'other.json');
  expect(await viewer.pixel(await viewer.at('Thread 9', 0, 5))).toEqual(color);
});

test('the theme follows the system, and the button', async ({page, viewer}) => {
  await viewer.open();
  const brightness = async () => (await viewer.pixel(await viewer.at('main', 1, 450))).slice(0, 3).reduce((a, b) => a + b);
  const light = await brightness();
  await page.emulateMedia({colorScheme: 'dark'});
  await expect.poll(brightness).toBeLessThan(light - 100);
  await expect(page.locator('.root')).toHaveCSS('color-scheme', 'dark');
  await page.getByRole('button', {name: 'Light theme'}).click();
  expect(await brightness()).toBe(light);
});

test('nothing is pushed off a narrow screen', async ({page, viewer}) => {
  await page.setViewportSize({width: 360, height: 700});
  await viewer.open();
  await viewer.click('main', 0, 20);
  await expect(viewer.selected).toHaveText('request');
  for (const name of ['Open a file', 'Tracks', '1 diagnostic', 'Dark theme', 'Mark', 'Hide the panel']) {
    await expect(page.getByRole('button', {name}).first()).toBeInViewport({ratio: 1});
  }
  await viewer.button('Tracks').click();
  await expect(page.getByRole('checkbox', {name: 'All arrows'})).toBeInViewport({ratio: 1});
});
