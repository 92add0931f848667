// The script of an exported HTML file, in which the viewer's files and the trace are elements.
import {ADD_PROGRAM_FILES, define} from './element.js';
import {SCRIPT, isTraceFile, traceFile} from './single-file.js';

function openPage() {
  const elements = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('[data-file]')]);

  /** @param {string} name */
  async function read(name) {
    const texts = elements.filter(({dataset}) => dataset.file === name).map(({textContent}) => textContent);
    if (name === SCRIPT) return new Blob(texts);
    const parts = await Promise.all(texts.map(async (text) => (await fetch(`data:;base64,${text}`)).blob()));
    return new Response(new Blob(parts).stream().pipeThrough(new DecompressionStream('gzip'))).blob();
  }

  define({names: [...new Set(elements.map(({dataset}) => dataset.file ?? ''))].filter((name) => !isTraceFile(name)), read});

  const viewer = document.getElementsByTagName('spanloom-viewer')[0];
  /** @type {{own: string[], baseline: string[], program?: string[]}} */
  const {own, baseline, program = []} = JSON.parse(viewer.dataset.traces ?? '');
  // One file goes by the title that it had.
  if (own.length === 1) own[0] = viewer.dataset.name ?? own[0];
  const state = viewer.getAttribute('state') ?? '';

  /** @param {File[]} files */
  async function show(files) {
    // The view may name what only the later files have.
    const hasLaterFiles = files.length > own.length;
    if (hasLaterFiles) viewer.removeAttribute('state');
    await viewer.open(files.splice(0, own.length));
    if (baseline.length > 0) await viewer.compare(files.splice(0, baseline.length));
    if (program.length > 0) await Reflect.get(viewer, ADD_PROGRAM_FILES).call(viewer, files);
    if (hasLaterFiles) viewer.state = state;
  }

  // A failure to open is shown by the viewer.
  Promise.all([...own, ...baseline, ...program].map(async (name, number) => new File([await read(traceFile(number))], name))).then(
    (files) => show(files).catch(() => {}),
    () => viewer.replaceWith('The trace in this file is damaged, or too large for this browser.'),
  );
}

openPage();
