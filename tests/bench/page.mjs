// A viewer in a browser of its own, for the benchmarks that time one step at a time.
import fs from 'node:fs';
import path from 'node:path';
import {chromium} from '@playwright/test';

/**
 * @param {string} root The folder of its site.
 * @returns {Promise<{browser: import('@playwright/test').Browser, page: import('@playwright/test').Page, origin: string}>}
 */
export async function openPage(root = 'dist') {
  const browser = await chromium.launch({executablePath: process.env.CHROMIUM, args: ['--disable-gpu']});
  const page = await browser.newPage({viewport: {width: 1600, height: 900}, serviceWorkers: 'block'});
  page.setDefaultTimeout(300_000);
  await page.context().route('**', (route) => {
    const served = path.join(root, new URL(route.request().url()).pathname.replace(/\/$/, '/index.html'));
    return fs.existsSync(served) ? route.fulfill({path: served}) : route.abort();
  });
  const origin = 'http://localhost';
  await page.goto(`${origin}/index.html`);
  return {browser, page, origin};
}
