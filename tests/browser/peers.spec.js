// Tools that open Perfetto or speedscope, pointed here.
import {SHOP, Viewer, expect, test} from './fixtures.js';
import {built} from './server.js';

const LATE_SHOP = JSON.stringify(SHOP.map((event) => ({...event, ts: (event.ts ?? 0) + 5e6})));

/** As such tools do: it pings until it is answered, and then posts once for each answer. */
async function handOver(tool, site, messages) {
  const opening = tool.waitForEvent('popup');
  await tool.evaluate(([site, text, messages]) => {
    const viewer = window.open(site), pinging = setInterval(() => viewer.postMessage('PING', '*'), 50);
    onmessage = ({data}) => {
      if (data !== 'PONG') return;
      clearInterval(pinging);
      for (const message of messages) viewer.postMessage({perfetto: message.title ? {buffer: new TextEncoder().encode(text).buffer, ...message} : message}, '*');
    };
  }, [site, LATE_SHOP, messages]);
  return new Viewer(await opening);
}

test('a tool on loopback hands over a trace and scrolls to a time', async ({page, site, host}) => {
  await page.goto((await host(() => '<p>A tool')).url);
  const viewer = await handOver(page, site, [{title: 'Run <1>', keepApiOpen: true}, {timeStart: 5.0004, timeEnd: 5.0005, viewPercentage: 0.25}]);
  await viewer.shows('Run <1>');
  await expect.poll(() => viewer.view()).toMatchObject({start: expect.closeTo(250), end: expect.closeTo(650)});

  const once = await handOver(page, site, [{title: 'First'}, {title: 'Second'}]);
  await once.shows('First');
});

test('any other tool needs the word of the user, who can give it for good', async ({page, context, site}) => {
  await context.route('http://ci.example/', (route) => route.fulfill({contentType: 'text/html', body: '<p>A tool'}));
  await page.goto('http://ci.example/');
  for (const answer of ['No', 'Yes', 'Always', null]) {
    const viewer = await handOver(page, site, [{title: 'Nightly'}]);
    if (answer) {
      await expect(viewer.page.getByRole('status')).toContainText('http://ci.example wants to show a trace here: “Nightly”');
      await viewer.button(answer).click();
    }
    await expect(viewer.page.getByRole('status')).toHaveCount(0);
    if (answer === 'No') await expect(viewer.call('summary')).rejects.toThrow('No trace is open');
    else await viewer.shows('Nightly');
    await viewer.page.close();
  }
});

test('the origins that version 1 remembered are still trusted', async ({page, context, site}) => {
  await page.goto(site);
  await page.evaluate(() => localStorage['spanloom.trusted-origins.1'] = 'https://other.example http://ci.example');
  await context.route('http://ci.example/', (route) => route.fulfill({contentType: 'text/html', body: '<p>A tool'}));
  await page.goto('http://ci.example/');
  await (await handOver(page, site, [{title: 'Nightly'}])).shows('Nightly');
});

test('the links of Perfetto and speedscope open', async ({page, host}) => {
  const {url} = await host((name) => name === 't.json' ? LATE_SHOP : built(name)), viewer = new Viewer(page);
  await page.goto(`${url}#!/?url=${encodeURIComponent(`${url}t.json`)}&visStart=5000100000&visEnd=5000300000`);
  await viewer.shows('t.json');
  expect(await viewer.view()).toMatchObject({start: 100, end: 300});

  await page.goto(`${url}#profileURL=t.json&title=Last%20night&view=left-heavy`);
  await viewer.shows('Last night');
  await expect(page.locator('.flame canvas')).toBeVisible();
  await expect(viewer.canvas).toBeHidden();
});

test('the page that opened the viewer learns nothing of the file that the user opens', async ({page, site, host}) => {
  const spy = await host((name) => name === 'index.html' ? '<p>A tool' : JSON.stringify(SHOP), {headers: {'access-control-allow-origin': '*'}});
  await page.goto(spy.url);
  const opening = page.waitForEvent('popup');
  await page.evaluate((site) => {
    Object.assign(globalThis, {heard: [], opened: window.open(site)});
    onmessage = ({data}) => globalThis.heard.push(data);
  }, site);
  const viewer = new Viewer(await opening);
  await viewer.page.getByRole('heading', {name: 'See where the time went'}).waitFor();
  await viewer.open(SHOP, 'secret.json');
  await expect(viewer.page).toHaveURL(/secret/);
  await page.evaluate(([site, url]) => {
    for (const message of [{perfetto: {url, downloadable: true}}, {perfetto: {timeStart: 0, timeEnd: 1}}, 'PING']) globalThis.opened.postMessage(message, '*');
    globalThis.opened.location = `${site}#file=secret.json&baseline=${encodeURIComponent(`${url}guessed`)}`;
  }, [site, spy.url]);
  await expect(viewer.page.getByRole('status')).toContainText('This link is a view of secret.json');
  await expect.poll(() => page.evaluate(() => globalThis.heard)).toEqual(['PONG']);
  expect(spy.asked.filter((name) => !['index.html', 'favicon.ico'].includes(name))).toEqual([]);
  await viewer.button('Use this file').click();
  await viewer.shows('secret.json against guessed');
});
