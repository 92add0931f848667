// What pages load. The other files are in a folder named for this build, so those of two builds never meet.
import {define} from './element.js';
import {FILES} from './files.js';

/** @param {string} name */
async function read(name) {
  const url = FILES[name];
  const response = await fetch(url).catch(() => {
    throw new Error(`Spanloom could not fetch ${url}: the network is down, or its server does not allow this page (CORS).`);
  });
  if (response.ok) return response.blob();
  // This script may be a cached one whose folder a new release has replaced.
  fetch(import.meta.url, {cache: 'reload'}).catch(() => {});
  throw new Error(`Spanloom could not fetch ${url}: status ${response.status}. If the site has just changed, reload the page.`);
}

// Not a literal in `new URL`, which a bundler would take for a file to copy.
const EXAMPLES = import.meta.url.replace(/[^/]*$/, 'examples/');

if (!customElements.get('spanloom-viewer')) define({names: Object.keys(FILES), read, examples: EXAMPLES});
