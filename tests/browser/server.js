// Static hosts on loopback, each an origin of its own.
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';

// No type for .wasm: a plain static host may not know one.
const TYPES = {'.html': 'text/html; charset=utf-8', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml', '.png': 'image/png'};

/** A file of the built site, or undefined. */
export function built(name) {
  const file = path.join('dist', name);
  return fs.statSync(file, {throwIfNoEntry: false})?.isFile() ? fs.readFileSync(file) : undefined;
}

/** `contents` gives those of a path under `base`, or undefined. `asked` lists the paths that were requested. */
export async function serve(contents, {base = '/', headers = {}} = {}) {
  const asked = [];
  const server = http.createServer((request, response) => {
    const pathname = new URL(request.url, 'http://host').pathname.replace(/\/$/, '/index.html');
    const name = pathname.slice(base.length), body = pathname.startsWith(base) ? contents(name) : undefined;
    asked.push(name);
    const type = TYPES[path.extname(name)] ?? 'application/octet-stream';
    response.writeHead(body === undefined ? 404 : 200, {'content-type': type, ...headers}).end(body);
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  const origin = `http://127.0.0.1:${server.address().port}`;
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return {origin, url: origin + base, asked, close};
}
