// dist/ in a browser of its own, for the benchmarks that time one step at a time.
import fs from 'node:fs';
import path from 'node:path';
import {chromium} from '@playwright/test';

/** @returns {Promise<{browser: import('@playwright/test').Browser, page: import('@playwright/test').Page}>} */
export async function openPage() {
  const browser = await chromium.launch({executablePath: process.env.CHROMIUM, args: ['--disable-gpu']});
  const page = await browser.newPage({viewport: {width: 1600, height: 900}, serviceWorkers: 'block'});
  page.setDefaultTimeout(0);
  await page.context().route('**', (route) => {
    const served = path.join('dist', new URL(route.request().url()).pathname);
    return fs.existsSync(served) ? route.fulfill({path: served}) : route.abort();
  });
  await page.goto('http://localhost/index.html');
  return {browser, page};
}
