// What pages load. The other files are in a folder named for this build, so those of two builds never meet.
import {define} from './element.js';
import {FILES} from './files.js';
import {isIntact} from './intact.js';

/** @type {Set<string>} The files that came wrong, and that the browser's cache may therefore hold wrong. */
const failed = new Set();

/** @param {string} name */
async function read(name) {
  const url = FILES[name];
  const response = await fetch(url, {cache: failed.has(name) ? 'reload' : 'default'}).catch(() => {
    throw new Error(`Spanloom could not fetch ${url}: the network is down, or its server does not allow this page (CORS).`);
  });
  const contents = await response.blob();
  if (response.ok && await isIntact(name, contents)) return contents;
  failed.add(name);
  // This script may be a cached one whose folder a new release has replaced.
  fetch(import.meta.url, {cache: 'reload'}).catch(() => {});
  const cause = response.ok ? 'the server sent something else, such as a sign-in page' : `status ${response.status}`;
  throw new Error(`Spanloom could not fetch ${url}: ${cause}. If the site has just changed, reload the page.`);
}

// Not a literal in `new URL`, which a bundler would take for a file to copy.
const EXAMPLES = import.meta.url.replace(/[^/]*$/, 'examples/');

if (!customElements.get('spanloom-viewer')) define({names: Object.keys(FILES), read, examples: EXAMPLES});
