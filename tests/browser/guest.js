// A page of another origin than the viewer's files, under a strict policy.
import {SHOP, Viewer, expect, test as base} from './fixtures.js';
import {built} from './server.js';

const STYLES = `.gap { height: 3000px } .dark { color: #ddd; background: #111 } button, span, div { font-size: 40px !important }
  .branded { --spanloom-background: rgb(255, 250, 230); --spanloom-accent: rgb(200, 0, 100) }`;

export const test = base.extend({
  // `visit` shows some markup, and gives its viewers. Every test also checks that the policy is not violated.
  guest: async ({page, host}, use) => {
    const faults = [], files = {'t.json': JSON.stringify(SHOP), 'p.folded': 'main;read 3\nmain;write 5\n'}, withheld = new Set();
    const isWithheld = (name) => [...withheld].some((ending) => name.endsWith(ending));
    const assets = await host((name) => name === 'host.css' ? STYLES : isWithheld(name) ? undefined : built(name), {
      headers: {'access-control-allow-origin': '*'},
    });
    const A = assets.origin;
    const docs = await host((name) => files[name], {
      headers: {
        'content-security-policy': `default-src 'none'; script-src ${A} 'wasm-unsafe-eval'; worker-src blob: ${A}; ` +
          `connect-src 'self' ${A}; style-src ${A}; img-src 'self' data: blob: ${A}; font-src ${A}`,
      },
    });
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    const visit = async (markup) => {
      files['index.html'] = `<!doctype html><meta name="viewport" content="width=device-width"><title>Docs</title>
        <link rel="stylesheet" href="${A}/host.css"><script type="module" src="${A}/spanloom.js"></script>${markup}`;
      await page.goto(docs.url);
      return (await page.locator('spanloom-viewer').all()).map((element) => new Viewer(page, element));
    };
    await use({visit, assets, docs, withheld, files});
    expect(faults).toEqual([]);
  },
});
