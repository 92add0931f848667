// What all the viewers of a page share: the compiled code, the styles, and the way to start a worker.
import init from './app/glue.js';
import {link, once, setMain} from './modules.js';
import {restOf} from './rest.js';
import {singleFile} from './single-file.js';
import {STYLES, WORKER} from './texts.js';

/** @import {Files, Named} from './single-file.js' */

/** In milliseconds. What the user has just asked for gets the network first. */
const FETCHING_DELAY = 1500;

/**
 * SQLite and the writer of Parquet are large and few viewers need them, so they are fetched only on first use.
 * @param {string} name
 */
const isLikelyNeeded = (name) => name !== 'worker_sql.wasm' && name !== 'worker_parquet.wasm';

/** @param {Files} origin */
export function runtimeOf(origin) {
  const files = {...origin, read: once(origin.read)};
  // Not compileStreaming, which needs the host to know the type of a .wasm file.
  const compile = once(async (file) => WebAssembly.compile(await (await files.read(file)).arrayBuffer()));
  return once(async () => {
    const [app, engine, styles] = await Promise.all([compile('app.wasm'), compile('worker.wasm'), new CSSStyleSheet().replace(STYLES)]);
    setMain(await init({module_or_path: app}), compile);
    // A worker's script must be of the page's origin, which a blob is, wherever the viewer came from.
    const script = URL.createObjectURL(new Blob([WORKER], {type: 'text/javascript'}));
    /** @type {Worker | undefined} */
    let latest;
    return {
      styles,
      examples: files.examples,
      /**
       * A viewer that is in use should outlive its server, or a new release on it.
       * @param {HTMLElement} viewer
       */
      async fetchRest(viewer) {
        const rested = restOf(viewer, FETCHING_DELAY);
        for (const name of files.names.filter(isLikelyNeeded)) await rested().then(() => files.read(name)).catch(() => {});
      },
      /** Links the modules, in the page and in the worker that awaits the next file. */
      linkAll() {
        files.names.filter((name) => name.startsWith('app_')).forEach((name) => link(name).catch(() => {}));
        files.names.filter((name) => name.startsWith('worker_') && isLikelyNeeded(name)).forEach((name) => latest?.postMessage(name));
      },
      startWorker() {
        const worker = latest = new Worker(script);
        // The engine's own messages are arrays. A MessagePort would keep them apart, but from file:// it drops modules.
        worker.addEventListener('message', async (event) => {
          const file = event.data;
          if (typeof file !== 'string') return;
          event.stopImmediatePropagation();
          worker.postMessage({file, module: await compile(file).catch(() => null)});
        });
        worker.postMessage(engine);
        return worker;
      },
      gzip: (/** @type {Blob} */ blob) => new Response(blob.stream().pipeThrough(new CompressionStream('gzip'))).blob(),
      /** @type {(own: Named[], baseline: Named[], program: Named[], name: string, state: string) => Promise<Blob>} */
      async singleFile(own, baseline, program, name, state) {
        // If the server has gone, a page without the modules that were never used is better than none.
        const isAtHand = await Promise.all(files.names.map((file) => isLikelyNeeded(file) || files.read(file).then(() => true, () => false)));
        return singleFile({...files, names: files.names.filter((_, place) => isAtHand[place])}, {own, baseline, program}, name, state);
      },
    };
  });
}
