// The manual as it is published beside the viewer.
import fs from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import {Viewer, expect, test} from './fixtures.js';

const withoutCode = (name) => fs.readFileSync(`docs/${name}`, 'utf8').replace(/^```.*?^```|`.*?`/gms, '');
const GUIDES = fs.readdirSync('docs').filter((name) => name.endsWith('.md') && withoutCode(name).includes('<spanloom-step'));

test('the start page leads to the manual, which can be searched and leads back', async ({page, viewer}) => {
  expect(GUIDES.length).toBeGreaterThan(4);
  await viewer.element.getByRole('link', {name: 'manual'}).click();
  await expect(page.locator('.md-search-result__meta')).toHaveText('Type to start searching');
  await page.getByRole('textbox', {name: 'Search'}).pressSequentially('wakeup', {delay: 100});
  await page.locator('.md-search-result').getByRole('heading', {name: 'Why a thread waited'}).first().click();
  await page.getByRole('link', {name: 'Open the viewer'}).first().click();
  await expect(page.getByRole('heading', {name: 'See where the time went'})).toBeVisible();
});

test('axe finds no fault in a tour', async ({page, site}) => {
  await page.goto(`${site}manual/docs/tours.html`);
  await page.getByRole('button', {name: 'Next', exact: true}).click();
  await page.locator('.table-body [role=row]').first().waitFor();
  await new Viewer(page).idle();
  const {violations} = await new AxeBuilder({page}).include('spanloom-viewer').setLegacyMode().analyze();
  expect(violations.flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`))).toEqual([]);
});

for (const name of GUIDES) {
  test(`each step in ${name} fits its recording and shows something new`, async ({page, site}) => {
    await page.goto(`${site}manual/docs/${name.replace(/md$/, 'html')}`);
    for (const element of await page.locator('spanloom-viewer').all()) {
      const viewer = new Viewer(page, element), states = new Set(), steps = await element.locator('spanloom-step').count();
      await element.scrollIntoViewIfNeeded();
      await element.locator('.file-name').waitFor({state: 'attached'});
      for (let step = 0; step < steps; step++) {
        if (step > 0) await viewer.button('Next').click();
        await viewer.idle();
        await expect(viewer.alert).toHaveCount(0);
        await expect(element.locator('.placeholder:visible')).toHaveCount(0);
        states.add(await viewer.state());
      }
      expect([states.size, await element.locator(':scope > img').evaluate(({naturalWidth}) => naturalWidth > 0)]).toEqual([steps, true]);
    }
  });
}
