// Has the browser keep the standalone page for use offline. That fetches all its files, so it waits for a quiet moment.
import {restOf} from './rest.js';

/** In milliseconds. */
const QUIET = 5000;

const rested = restOf(document.getElementsByTagName('spanloom-viewer')[0], QUIET);
rested().then(() => navigator.serviceWorker?.register('service-worker.js')).catch(() => {});
