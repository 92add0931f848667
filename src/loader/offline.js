// Has the browser keep the standalone page for use offline. That fetches all its files, so it waits for a quiet moment.

/** In milliseconds, after a first picture and after the page has come with none. */
const [AFTER_PICTURE, AFTER_IDLING] = [2000, 8000];

const viewer = document.getElementsByTagName('spanloom-viewer')[0];

function register() {
  if (viewer.busy) setTimeout(register, AFTER_PICTURE);
  else navigator.serviceWorker?.register('service-worker.js').catch(() => {});
}

viewer.addEventListener('spanloom-load', () => setTimeout(register, AFTER_PICTURE), {once: true});
setTimeout(register, AFTER_IDLING);
