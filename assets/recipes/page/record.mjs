// Records the page with the categories of DevTools' Performance panel: node record.mjs OUT [fixed]
import fs from 'node:fs';
import http from 'node:http';
import {setTimeout as sleep} from 'node:timers/promises';
import zlib from 'node:zlib';
import {chromium} from '@playwright/test';

const [out, fixed] = process.argv.slice(2);
const products = Array.from({length: 400}, (_, index) => ({name: `Product ${index + 1}`, price: 5 + (index % 40)}));
const server = http.createServer(async (request, response) => {
  const name = new URL(request.url ?? '', 'http://localhost').pathname.slice(1) || 'index.html';
  if (name === 'products.json') return response.end(await sleep(120, JSON.stringify(products)));
  response.setHeader('content-type', name.endsWith('.js') ? 'text/javascript' : 'text/html');
  return response.end(fs.readFileSync(new URL(name, import.meta.url)));
}).listen(8123, '127.0.0.1');

const browser = await chromium.launch({executablePath: process.env.CHROMIUM});
const page = await browser.newPage({viewport: {width: 720, height: 440}});
await sleep(3000);
const optional = ['devtools.timeline', 'devtools.timeline.stack', 'v8.cpu_profiler'].map((name) => `disabled-by-default-${name}`);
await browser.startTracing(page, {screenshots: true, categories: ['-*', 'devtools.timeline', 'loading', 'blink.user_timing', 'v8.execute', ...optional]});
await page.goto(`http://localhost:8123/${fixed ? '?fixed' : ''}`);
await sleep(400);
// By position, since a selector would run scripts of Playwright's in the page.
for (const x of [60, 170]) {
  await page.mouse.click(x, 90);
  await sleep(250);
}
const {traceEvents} = JSON.parse((await browser.stopTracing()).toString());
fs.writeFileSync(out, zlib.gzipSync(JSON.stringify({traceEvents}), {level: 9}));
await browser.close();
server.close();
