// A CSV names its columns and rows as the table on the screen does.
import fs from 'node:fs';
import {SHOP, expect, test} from './fixtures.js';

/** Fields of these tables hold no line breaks. */
function parse(text) {
  const fields = (line) => [...line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g)].map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare);
  const [titles, ...rows] = text.slice(1).trimEnd().split('\n').map(fields);
  return rows.map((row) => Object.fromEntries(titles.map((title, place) => [title.replace(/ \((ns|bytes)\)$/, ''), row[place]])));
}

/** Gives the rows of the CSV. */
async function expectCsvAsShown(viewer) {
  const table = viewer.element.locator('.table:visible').first();
  await expect(table).toHaveAttribute('aria-busy', 'false');
  const shown = await table.locator('.table-body [role=row]').evaluateAll((rows) => rows.map((row) => {
    const text = (selector) => [...row.querySelectorAll(selector)].map((part) => part.textContent).join(', ');
    return {Name: text('.line-name'), Detail: text('.line-detail'), Tags: text('.tag')};
  }));
  const [download] = await Promise.all([viewer.page.waitForEvent('download'), viewer.button('CSV').click()]);
  const rows = parse(fs.readFileSync(await download.path(), 'utf8'));
  expect(rows.map(({Name, Detail, Tags = ''}) => ({Name, Detail, Tags}))).toEqual(shown);
  const titles = await table.getByRole('columnheader').allInnerTexts();
  expect(Object.keys(rows[0]).filter((title) => !['Depth', 'Name', 'Detail', 'Tags'].includes(title))).toEqual(titles.slice(1));
  return rows;
}

test('the CSVs of events, buckets and the call tree equal the screen', async ({viewer}) => {
  await viewer.openTable();
  await viewer.element.getByRole('combobox', {name: 'Group by'}).selectOption('duration');
  await expect(viewer.rows.first()).toContainText(' to ');
  await expectCsvAsShown(viewer);
  await viewer.tab('Call tree');
  await expect(viewer.row('request')).toBeVisible();
  await expectCsvAsShown(viewer);
  await viewer.tab('Events');
  await expect(viewer.row('wake')).toBeVisible();
  expect((await expectCsvAsShown(viewer))[0].Detail).toContain('/cart');
});

test('the CSV of a comparison says per call, new and gone', async ({viewer}) => {
  await viewer.openTable();
  const before = SHOP.map((event) => event.name === 'paint' ? {...event, name: 'draw'} : event);
  await viewer.call('compare', `data:application/json,${encodeURIComponent(JSON.stringify(before))}`);
  await viewer.element.evaluate((element) => element.state = '2~scale_call~panel_table');
  await expect(viewer.element.getByRole('columnheader', {name: 'Self per call, baseline'})).toBeVisible();
  const tags = Object.fromEntries((await expectCsvAsShown(viewer)).map(({Name, Tags}) => [Name, Tags]));
  expect(tags).toMatchObject({paint: 'new', draw: 'gone', render: ''});
});
