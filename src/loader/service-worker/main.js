// Keeps one whole release of the standalone page, and answers from it when the network does not. It never sees a trace.
import {isIntact} from '../intact.js';
import {BUILD, SITE} from './site.js';

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const {scope} = worker.registration;
const [PREFIX, URLS] = [`spanloom ${scope} `, SITE.map((path) => new URL(path, scope).href)];

/** In milliseconds. A network that is there but passes nothing should not hold the page for minutes. */
const PATIENCE = 4000;

async function keepRelease() {
  const cache = await caches.open(PREFIX + BUILD);
  await cache.addAll(URLS.map((url) => new Request(url, {cache: url.includes(BUILD) ? 'default' : 'no-cache'})));
  for (const url of URLS.filter((url) => url.includes(BUILD))) {
    const response = await cache.match(url);
    if (response && await isIntact(url, await response.blob())) continue;
    // It would be served for as long as this release lasts. The browser installs again at the next visit.
    await Promise.all([caches.delete(PREFIX + BUILD), fetch(url, {cache: 'reload'})]);
    throw new Error(`${url} is not the file that was built`);
  }
}

/** A worker becomes active only once no page uses the one before. */
async function dropOlderReleases() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== PREFIX + BUILD);
  await Promise.all([worker.clients.claim(), ...older.map((name) => caches.delete(name))]);
}

/**
 * The files in the build's folder never change. The others lead to whichever release is the newest.
 * @param {string} url
 */
async function answer(url) {
  const kept = await caches.match(url, {cacheName: PREFIX + BUILD});
  if (kept && url.includes(BUILD)) return kept;
  const fresh = fetch(url, {cache: 'no-cache'});
  if (!kept) return fresh;
  const working = fresh.then((response) => response.ok && !response.redirected ? response : kept, () => kept);
  return Promise.race([working, new Promise((resolve) => setTimeout(resolve, PATIENCE, kept))]);
}

worker.addEventListener('install', (event) => event.waitUntil(keepRelease()));
worker.addEventListener('activate', (event) => event.waitUntil(dropOlderReleases()));
worker.addEventListener('fetch', (event) => {
  const url = event.request.url.replace(/[?#].*/s, '').replace(/index\.html$/, '');
  if (event.request.method === 'GET' && URLS.includes(url)) event.respondWith(answer(url));
});
