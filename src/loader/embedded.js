// The script of an exported HTML file, in which the viewer's files and the trace are elements.
import {define} from './element.js';
import {SCRIPT, TRACE} from './single-file.js';

const elements = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('[data-file]')]);

/** @param {string} name */
async function read(name) {
  const texts = elements.filter(({dataset}) => dataset.file === name).map(({textContent}) => textContent);
  if (name === SCRIPT) return new Blob(texts);
  const parts = await Promise.all(texts.map(async (text) => (await fetch(`data:;base64,${text}`)).blob()));
  return new Response(new Blob(parts).stream().pipeThrough(new DecompressionStream('gzip'))).blob();
}

define({names: [...new Set(elements.map(({dataset}) => dataset.file ?? ''))].filter((name) => name !== TRACE), read});

const viewer = document.getElementsByTagName('spanloom-viewer')[0];
// A failure to open is shown by the viewer.
read(TRACE).then(
  (trace) => viewer.open(new File([trace], viewer.dataset.name ?? TRACE)).catch(() => {}),
  () => viewer.replaceWith('The trace in this file is damaged, or too large for this browser.'),
);
