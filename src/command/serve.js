// Serves the standalone page and the files that the user names, on loopback.
import {randomBytes} from 'node:crypto';
import {once} from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import {pipeline} from 'node:stream/promises';
import {cannot} from './failure.js';
import {SITE, buildFolder} from './package.js';
import {readable} from './trace.js';

const LOOPBACK = '127.0.0.1';
/** Any other name is a web page's own, pointed at this machine. The port may differ, behind a tunnel. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** @type {Record<string, string>} */
const TYPES = {
  '.css': 'text/css', '.html': 'text/html', '.js': 'text/javascript', '.svg': 'image/svg+xml',
  '.png': 'image/png', '.wasm': 'application/wasm',
};
const BYTES = 'application/octet-stream';
const CHUNK_BYTES = 1 << 20;

/** @typedef {(response: http.ServerResponse) => unknown} Answer */

/** @type {(status: number) => Answer} */
const refusal = (status) => (response) =>
  response.writeHead(status, {'content-type': 'text/plain'}).end(`${http.STATUS_CODES[status]}\n`);

/**
 * The file is opened for each request, so a reload shows what the traced program wrote last.
 * @type {(file: string, type: string) => Answer}
 */
const fileAnswer = (file, type) => async (response) => {
  const handle = await fs.promises.open(file).catch(() => null);
  if (!handle) return refusal(404)(response);
  try {
    const {size} = await handle.stat();
    response.writeHead(200, {'content-type': type, 'content-length': size});
    if (size === 0 || response.req.method === 'HEAD') return response.end();
    const contents = handle.createReadStream({end: size - 1, highWaterMark: CHUNK_BYTES, autoClose: false});
    await pipeline(contents, response, {end: false});
    // The browser would wait for the rest of a file that has shrunk meanwhile.
    return contents.bytesRead === size ? response.end() : response.destroy();
  } finally {
    await handle.close();
  }
};

/** By decoded path. A request is only ever looked up here, and never made into a file's name. */
function viewerAnswers() {
  buildFolder();
  /** @type {Map<string, Answer>} */
  const answers = new Map();
  for (const name of fs.readdirSync(SITE, {recursive: true, encoding: 'utf8'})) {
    const file = path.join(SITE, name);
    if (fs.statSync(file).isFile()) answers.set(`/${name.replaceAll(path.sep, '/')}`, fileAnswer(file, TYPES[path.extname(name)] ?? BYTES));
  }
  answers.set('/', fileAnswer(path.join(SITE, 'index.html'), TYPES['.html']));
  // An offline copy would outlive this server, and answer for whatever has the port next.
  answers.delete('/service-worker.js');
  answers.set('/offline.js', (response) => response.writeHead(200, {'content-type': TYPES['.js']}).end());
  return answers;
}

/** @param {string} target */
function decodedPath(target) {
  try {
    return decodeURIComponent(target.split('?')[0]);
  } catch {
    return '';
  }
}

/**
 * @param {Map<string, Answer>} answers
 * @param {http.IncomingMessage} request
 */
function answerTo(answers, {headers, method, url}) {
  if (!OWN_HOST.test(headers.host ?? '')) return refusal(403);
  if (method !== 'GET' && method !== 'HEAD') return refusal(405);
  return answers.get(decodedPath(url ?? '')) ?? refusal(404);
}

/**
 * @param {Map<string, Answer>} answers
 * @param {number} port
 */
async function listen(answers, port) {
  const server = http.createServer(async (request, response) => {
    response.setHeader('cache-control', 'no-store');
    response.setHeader('x-content-type-options', 'nosniff');
    response.setHeader('cross-origin-resource-policy', 'same-origin');
    try {
      await answerTo(answers, request)(response);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((error) => {
    throw cannot(`serve on port ${port}`, error);
  });
  return `http://${LOOPBACK}:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}/`;
}

/**
 * @param {{traces: string[], baseline: string[], state?: string, port: number}} options
 * @returns {Promise<string>} The address that shows the trace.
 */
export async function serve({traces, baseline, state, port}) {
  const answers = viewerAnswers();
  if (traces.length === 0) return listen(answers, port);
  /** @type {(key: string, given: string) => string} */
  const offer = (key, given) => {
    const trace = readable(given);
    // Other users of this machine can reach the port, but cannot guess this.
    const [secret, name] = [randomBytes(12).toString('hex'), path.basename(trace)];
    answers.set(`/${secret}/${name}`, fileAnswer(trace, BYTES));
    return `${key}=${secret}/${encodeURIComponent(encodeURIComponent(name))}`;
  };
  const pairs = [
    ...traces.map((trace, place) => offer(place === 0 ? 'url' : 'with', trace)),
    ...baseline.map((trace) => offer('baseline', trace)),
    ...state ? [`state=${encodeURIComponent(state)}`] : [],
  ];
  return `${await listen(answers, port)}#${pairs.join('&')}`;
}
