// Defines <spanloom-viewer>. Only what WebAssembly cannot do is here: the class, and fetching the other files.
import init, {Element as Inner} from './app.js';

/** @typedef {File | Blob | ArrayBuffer | ArrayBufferView | URL | string} Source */
/** @typedef {{startNs: number, endNs: number}} Range */

const STYLES = ['theme', 'shell', 'timeline', 'panels', 'analysis', 'popups'];

/** @param {string} path */
async function fetchOwn(path) {
  const response = await fetch(new URL(path, import.meta.url));
  if (!response.ok) throw new Error(`Spanloom could not load ${response.url}: status ${response.status}`);
  return response;
}

const [engine, styles] = await Promise.all([
  // Not compileStreaming, which needs the host to know the type of a .wasm file.
  fetchOwn('worker_bg.wasm').then((response) => response.arrayBuffer()).then(WebAssembly.compile),
  Promise.all(STYLES.map(async (name) => new CSSStyleSheet().replace(await (await fetchOwn(`style/${name}.css`)).text()))),
  init({module_or_path: fetchOwn('app_bg.wasm')}),
]);

function startWorker() {
  const worker = new Worker(new URL('spanloom-worker.js', import.meta.url), {type: 'module'});
  worker.postMessage(engine);
  return worker;
}

class SpanloomViewer extends HTMLElement {
  static observedAttributes = ['src'];

  /** @type {Inner} */
  #inner;
  #wasRemoved = false;

  constructor() {
    super();
    const shadow = this.attachShadow({mode: 'open'});
    shadow.adoptedStyleSheets = styles;
    this.#inner = new Inner(this, shadow, startWorker, import.meta.url);
  }

  connectedCallback() {
    this.#inner.connect(this.autofocus);
    if (this.#wasRemoved) this.#openSrc();
    this.#wasRemoved = false;
  }

  disconnectedCallback() {
    // An element that is only being moved is back by then.
    queueMicrotask(() => {
      this.#wasRemoved = !this.isConnected;
      if (this.#wasRemoved) this.#inner.disconnect();
    });
  }

  attributeChangedCallback() {
    this.#openSrc();
  }

  #openSrc() {
    const url = this.getAttribute('src');
    // A failure is shown, and sent as an event.
    if (url) this.open(url).catch(() => {});
  }

  /** @param {Source | Source[]} source */
  open(source) {
    return this.#inner.open([source].flat());
  }

  summary() {
    return this.#inner.summary();
  }

  /** @param {{by?: string, metric?: string, filter?: string, range?: Range, limit?: number}} [query] */
  table(query = {}) {
    return this.#inner.table(query);
  }

  /** @returns {Range | null} */
  get view() {
    return this.#inner.view();
  }

  set view(range) {
    this.#inner.set_view(range);
  }

  /** @returns {boolean} */
  get busy() {
    return this.#inner.busy();
  }

  expandAll() {
    this.#inner.expand_all();
  }
}

if (!customElements.get('spanloom-viewer')) customElements.define('spanloom-viewer', SpanloomViewer);
