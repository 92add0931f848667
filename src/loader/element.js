// The class of <spanloom-viewer>. It starts the viewer when that is about to be seen or used, and passes all else on.
import {Inner} from './app/glue.js';
import {appearanceError, cssHeight} from './appearance.js';
import {followLinks, posterOf, standIn, stepAt, stepsOf} from './children.js';
import {runtimeOf} from './runtime.js';

/** @import {Range, Source, SpanloomViewer, TableQuery} from './types.js' */

const OF_THE_VIEW = ['state', 'tracks', 'metric', 'filter', 'search', 'range', 'selection', 'panel'];
const PASSED_ON = ['standalone', 'theme', 'chrome', 'baseline', ...OF_THE_VIEW];
/** How near the viewport a viewer starts. */
const NEAR = '300px';
/** In milliseconds. By then nothing is left to run for a viewer that was removed. */
const FREEING_DELAY = 30_000;

/** The name of a method for exported pages, which is no part of the public API. */
export const ADD_PROGRAM_FILES = Symbol();

/**
 * @param {string | null} height A CSS length, or a number of pixels.
 * @param {boolean} hasChildren Whether there are steps or a picture, which print at their own height.
 */
function hostStyles(height, hasChildren) {
  // A parent that shrinks to fit gets the width that it would from an iframe.
  return `:host { display: block; height: ${cssHeight(height) ?? '600px'}; width: 100%; width: stretch;
      min-width: 0; contain: inline-size; contain-intrinsic-inline-size: 300px }
    :host([standalone]) { height: 100% } :host([hidden]) { display: none }
    .stand-in { display: flex; flex-direction: column; box-sizing: border-box; height: 100%; overflow: hidden }
    .stand-in:has(*) { border: 1px solid #8885; border-radius: 8px } :host([standalone]) .stand-in { border: 0 }
    .stand-in > p { margin: auto; padding: 1em; font: 13px system-ui, sans-serif; overflow-wrap: anywhere; opacity: 0.75 }
    .stand-in > .captions { display: block; flex: none; max-height: 40%; padding: 0 1em; overflow: auto }
    .stand-in > .picture { display: block; flex: 1; min-height: 0; overflow: hidden }
    ::slotted(*) { display: block } ::slotted(img) { width: 100%; height: auto }
    @media print {
      :host { --screen-height: ${cssHeight(height) ?? '600px'} }
      ${hasChildren ? ':host { height: auto !important }' : ''}
      .stand-in > .captions { max-height: none } .stand-in > .picture { flex: none } .stand-in > slot ~ p { display: none }
    }`;
}

/** @param {import('./single-file.js').Files} files */
export function define(files) {
  const loadRuntime = runtimeOf(files);

  /** @implements {SpanloomViewer} */
  class Viewer extends HTMLElement {
    static observedAttributes = ['src', 'with', 'height', ...PASSED_ON];

    #shadow = this.attachShadow({mode: 'open', slotAssignment: 'manual'});
    #hostStyles = new CSSStyleSheet();
    #nearness = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && this.#wake().catch(() => {}), {rootMargin: NEAR});
    #childChanges = new MutationObserver(() => this.#takeChildren());
    #stepChanges = new MutationObserver((changes) => changes.forEach(({target}) => this.#inner?.refresh_step(/** @type {Element} */ (target))));
    /** @type {AbortController | undefined} Ends the listening to the page's links. */
    #links;
    /** @type {number | undefined} The step that a link has asked for before the start. */
    #owedStep;
    /** @type {HTMLElement | undefined} What is said in place of the viewer. */
    #message;
    /** @type {Inner | undefined} */
    #inner;
    /** @type {Promise<Inner> | undefined} */
    #starting;
    #isAwake = false;
    #wasRemoved = false;
    #owesFocus = false;
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    #freeing;
    /** Whether `src` is still to be opened. */
    #owesSrc = false;
    #hasFailed = false;
    /** The last that was reported. */
    #appearanceError = '';
    /** @type {{state?: string, view?: Range | null}} What was set before the start, or just before a new `src`. */
    #wishes = {};

    constructor() {
      super();
      this.#childChanges.observe(this, {childList: true});
      this.#stepChanges.observe(this, {subtree: true, attributeFilter: OF_THE_VIEW});
      this.#shadow.adoptedStyleSheets = [this.#hostStyles];
      // A property that was set before the element was defined would hide the class's own.
      for (const name of ['src', 'baseline', 'state', 'view'].filter((name) => Object.hasOwn(this, name))) {
        const value = Reflect.get(this, name);
        Reflect.deleteProperty(this, name);
        Reflect.set(this, name, value);
      }
    }

    connectedCallback() {
      [this.#wasRemoved, this.#owesFocus] = [false, this.autofocus];
      this.#takeChildren();
      this.#links = new AbortController();
      followLinks(this, (place) => this.#goToStep(place), this.#links.signal);
      if (this.autofocus || this.hasAttribute('standalone')) this.#wake().catch(() => {});
      else if (!this.#isAwake) this.#nearness.observe(this);
    }

    disconnectedCallback() {
      this.#links?.abort();
      // An element that is only being moved is back by then.
      queueMicrotask(() => {
        if (this.isConnected) return;
        this.#nearness.disconnect();
        this.#inner?.disconnect();
        [this.#isAwake, this.#wasRemoved, this.#owesSrc] = [false, true, true];
        clearTimeout(this.#freeing);
        this.#freeing = setTimeout(() => this.#free(), FREEING_DELAY);
      });
    }

    /** The wasm side holds the element, so the collector could never take either. */
    #free() {
      if (this.#isAwake) return;
      this.#inner?.free();
      [this.#inner, this.#appearanceError] = [undefined, ''];
    }

    #restyle() {
      this.#hostStyles.replaceSync(hostStyles(this.getAttribute('height'), stepsOf(this).length > 0 || !!posterOf(this)));
    }

    #takeChildren() {
      this.#restyle();
      if (this.#inner) return this.#inner.set_children(stepsOf(this), posterOf(this));
      const frame = standIn(this);
      if (this.#message) frame.append(this.#message);
      this.#shadow.replaceChildren(frame);
    }

    /** @param {number} place */
    #goToStep(place) {
      if (this.#inner) this.#inner.go_to_step(place);
      else this.#owedStep = place;
    }

    /** @type {(name: string, old: string | null, value: string | null) => void} */
    attributeChangedCallback(name, old, value) {
      if (name === 'height') {
        this.#restyle();
      } else if (name === 'src' || name === 'with' && value !== old) {
        this.#owesSrc = true;
        if (this.#isAwake) this.#wake().catch(() => {});
      } else if (value !== old) {
        this.#inner?.set_attribute(name, value);
      }
      if (value !== old) this.#reportAppearance();
    }

    #reportAppearance() {
      const message = appearanceError(this);
      if (!this.#inner || message === this.#appearanceError) return;
      this.#appearanceError = message;
      this.#inner.set_appearance_error(message);
    }

    /** @type {(textContent: string, role: string) => void} */
    #say(textContent, role) {
      this.#message = Object.assign(document.createElement('p'), {role, textContent});
      this.#takeChildren();
    }

    /** @param {Inner} inner */
    #grantWishes(inner) {
      const {state, view} = this.#wishes;
      this.#wishes = {};
      if (state) inner.set_state(state);
      try {
        if (view) inner.set_view(view);
      } catch (error) {
        reportError(error);
      }
    }

    /** @param {{state?: string, view?: Range | null}} wish */
    #remember(wish) {
      Object.assign(this.#wishes, wish);
      if (this.#inner) queueMicrotask(() => this.#wishes = {});
    }

    async #start() {
      try {
        this.#say('Loading the viewer…', 'status');
        const runtime = await loadRuntime('');
        this.#shadow.replaceChildren();
        this.#shadow.adoptedStyleSheets = [this.#hostStyles, runtime.styles];
        const inner = this.#inner = new Inner(this, this.#shadow, runtime);
        for (const name of PASSED_ON) inner.set_attribute(name, this.getAttribute(name));
        this.#reportAppearance();
        this.#takeChildren();
        inner.go_to_step(this.#owedStep ?? Math.max(0, stepAt(this, location)));
        this.#message = this.#owedStep = undefined;
        this.#resume(inner);
        this.#grantWishes(inner);
        this.addEventListener('spanloom-load', () => {
          if (this.matches(':focus-within')) runtime.fetchRest(this);
          else this.addEventListener('focusin', () => runtime.fetchRest(this), {once: true});
        }, {once: true});
        return inner;
      } catch (error) {
        const {message} = /** @type {Error} */ (error);
        this.#hasFailed = true;
        this.#say(message, 'alert');
        this.dispatchEvent(new CustomEvent('spanloom-error', {bubbles: true, composed: true, detail: {message}}));
        throw error;
      } finally {
        this.#starting = undefined;
      }
    }

    /** @param {Inner} inner */
    #resume(inner) {
      if (!this.#isAwake) return;
      if (this.isConnected) inner.connect(this.#owesFocus);
      // A failure is shown, and sent as an event.
      if (this.#owesSrc && this.src) {
        inner.open([this.src, ...this.getAttribute('with')?.match(/\S+/g) ?? []]).catch(() => {});
        this.#grantWishes(inner);
      }
      this.#owesSrc = this.#owesFocus = false;
    }

    async #wake() {
      this.#nearness.disconnect();
      this.#isAwake = true;
      if (!this.#inner) return this.#starting ??= this.#start();
      this.#resume(this.#inner);
      return this.#inner;
    }

    /** @param {Source | Source[]} source */
    async open(source) {
      this.#owesSrc = false;
      const waking = this.#wake(), inner = this.#inner ?? await waking;
      if (!this.#isAwake) throw new Error('Loading was cancelled.');
      return inner.open([source].flat());
    }

    /** @param {Source | Source[] | null} baseline */
    async compare(baseline) {
      const waking = this.#wakeForQuestion(), inner = this.#isAwake && this.#inner || await waking;
      return inner.compare([baseline ?? []].flat());
    }

    /** @param {File[]} files */
    async [ADD_PROGRAM_FILES](files) {
      await this.#inner?.add_program_files(files);
    }

    /** A late question should not open the trace of a removed viewer again. */
    async #wakeForQuestion() {
      if (this.#wasRemoved && !this.#isAwake) throw new Error('No trace is open.');
      return this.#wake();
    }

    async summary() {
      return (await this.#wakeForQuestion()).summary();
    }

    /** @param {TableQuery} [query] */
    async table(query = {}) {
      return (await this.#wakeForQuestion()).table(query);
    }

    async findings() {
      return (await this.#wakeForQuestion()).findings();
    }

    async threads() {
      return (await this.#wakeForQuestion()).threads();
    }

    /**
     * @param {string} sql
     * @param {{timeoutMs?: number}} [options]
     */
    async query(sql, options) {
      const seconds = options?.timeoutMs === undefined ? undefined : options.timeoutMs / 1000;
      return (await this.#wakeForQuestion()).query(sql, seconds);
    }

    /** @param {number} tid */
    async waits(tid) {
      return (await this.#wakeForQuestion()).waits(tid);
    }

    get src() {
      return this.getAttribute('src') ?? '';
    }

    set src(url) {
      if (url) this.setAttribute('src', url);
      else this.removeAttribute('src');
    }

    get baseline() {
      return this.getAttribute('baseline') ?? '';
    }

    set baseline(url) {
      if (url) this.setAttribute('baseline', url);
      else this.removeAttribute('baseline');
    }

    /** @returns {Range | null} */
    get view() {
      return this.#inner?.view() ?? null;
    }

    set view(range) {
      this.#inner?.set_view(range);
      this.#remember({view: range});
    }

    /** @returns {string} */
    get state() {
      return this.#inner?.state() ?? this.#wishes.state ?? '';
    }

    set state(text) {
      const state = String(text ?? '');
      this.#inner?.set_state(state);
      this.#remember({state, view: null});
    }

    /** @returns {boolean} */
    get busy() {
      return this.#inner?.busy() ?? (this.#starting !== undefined || this.#owesSrc && this.src !== '' && !this.#hasFailed && !this.#wasRemoved);
    }

    expandAll() {
      this.#inner?.expand_all();
    }
  }

  customElements.define('spanloom-viewer', Viewer);
}
