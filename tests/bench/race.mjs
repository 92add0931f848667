#!/usr/bin/env node
// Races trace viewers on the same files. Linux only (reads /proc). Start it with ./dev bench.
//
//   node race.mjs [--viewers spanloom,perfetto,floor] [--runs 3]
//                 [--timeout 300] [--max-mem 9] [--gpu] [--load-only] [--shots DIR] [--json OUT] FILE...
//
// Each run gets a fresh browser and profile; the viewer is started and idle before the clock
// starts, and the file is in the page cache. Figures are medians over the runs:
//   load s     file input fires -> whole trace loaded, default view drawn, viewer idle
//   cpu s      CPU time of all browser processes over that span (less noisy than wall time)
//   expand s   "expand all tracks" -> idle again (0 if the viewer opens expanded)
//   peak MB    peak anonymous + shared RSS of all browser processes, minus that with a blank tab
//   p50, p95   ms between frames over 3 s: zoom in 100x, pan two screens, zoom out
//   jump ms    an instant 300x zoom -> idle (catches viewers that draw stale data at 60 fps)
//   first ms   file input fires -> the first picture, be it a preview (this and the next five: Spanloom only)
//   table ms   the table for a new range that covers all but a nanosecond of the trace
//   name ms    the table for the filter name ~ "a"; duration ms: the same for dur > 5us
//   search ms  typing "e" -> counted and drawn; args ms: the same for "4242", with args searched too
//   gzip kB    what the viewer had downloaded 300 ms after the load
//   counts     the viewer's own totals against FILE.expected.json from make_trace.py
/* global race -- of the viewer's page */
import {execSync} from 'node:child_process';
import fs from 'node:fs';
import http from 'node:http';
import os from 'node:os';
import path from 'node:path';
import {finished} from 'node:stream/promises';
import {setTimeout as sleep} from 'node:timers/promises';
import {parseArgs} from 'node:util';
import zlib from 'node:zlib';
import {chromium} from '@playwright/test';
import {processTree} from './processes.mjs';
import {viewers} from './viewers.mjs';

const text = (value) => ({type: 'string', default: value});
const {values: opt, positionals: files} = parseArgs({allowPositionals: true, options: {
  viewers: text('spanloom,perfetto,floor:slice16'), runs: text('3'), timeout: text('300'), // seconds a run
  'max-mem': text('9'), shots: text(''), json: text(''), gpu: {type: 'boolean'},        // max-mem in GiB
  'load-only': {type: 'boolean'}, // for profiles that have no timeline to zoom
}});
const executablePath = process.env.CHROMIUM || execSync('command -v chromium').toString().trim();
const quantile = (xs, q) => [...xs].sort((a, b) => a - b)[Math.min(xs.length - 1, Math.floor(q * xs.length))];

// ---- Serving, and keeping the browser off the network

async function serve(root) {
  const types = {'.html': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript',
    '.css': 'text/css', '.wasm': 'application/wasm', '.svg': 'image/svg+xml'};
  const served = new Set();
  const server = http.createServer((req, res) => {
    const file = path.join(root ?? '', new URL(req.url, 'http://localhost').pathname.replace(/\/$/, '/index.html'));
    if (!root || !fs.statSync(file, {throwIfNoEntry: false})?.isFile()) return res.writeHead(404).end();
    served.add(file);
    res.writeHead(200, {'content-type': types[path.extname(file)] ?? 'application/octet-stream'});
    fs.createReadStream(file).pipe(res);
  });
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  return {served, port: server.address().port, close() { server.closeAllConnections(); server.close(); }};
}

// The viewer's own port is the only address that resolves: analytics, CDNs and other loopback
// ports (Perfetto probes 127.0.0.1:9001) all fail. The profile is on disk rather than incognito,
// which would hold Perfetto's cached copy of the trace in RAM.
const launch = (profile, port) => chromium.launchPersistentContext(profile, {
  executablePath, viewport: {width: 1600, height: 900}, serviceWorkers: 'block',
  args: [...(opt.gpu ? ['--enable-gpu'] : ['--disable-gpu', '--enable-unsafe-swiftshader']),
    '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update',
    '--disable-sync', '--no-proxy-server',
    `--host-resolver-rules=MAP localhost:${port} 127.0.0.1:${port}, MAP * ~NOTFOUND`],
});

// ---- Runs inside the viewer's page, on top of the adapter's hooks

function driver(hooks) {
  const frame = () => new Promise(requestAnimationFrame);
  const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
  // The time at which the viewer went idle and got a frame out, provided that it then stays idle.
  async function settled() {
    retry: for (;;) {
      do await sleep(10); while (!hooks.idle());
      await frame(); await frame();
      const at = Date.now();
      for (let i = 0; i < 30; i++) { if (!hooks.idle()) continue retry; await sleep(10); }
      return at;
    }
  }
  // Three one-second moves. Steps follow the clock, so every viewer covers the same path.
  async function gesture() {
    const gaps = [];
    for (const move of [(s) => hooks.zoom(0.01 ** s), (s) => hooks.pan(2 * s), (s) => hooks.zoom(100 ** s)]) {
      for (let i = 0; i < 4; i++) await frame(); // some viewers lock out pans just after a zoom
      for (let left = 1, step = 1 / 60; left > 1e-6; step = Math.min(gaps.at(-1) / 1000, left)) {
        const start = performance.now();
        await move(step);
        await frame();
        gaps.push(performance.now() - start);
        left -= step;
      }
    }
    return gaps;
  }
  const timed = async (action) => { const start = Date.now(); await action(); return await settled() - start; };
  window.race = {hooks, settled, gesture, timed};
}

// The share of strongly coloured pixels in a screenshot. Slices are coloured; empty UI is not.
async function colouredShare(base64) {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
  const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
  canvas.drawImage(image, 0, 0);
  const {data} = canvas.getImageData(image.width / 3, 130, image.width / 2, 450);
  let coloured = 0;
  for (let i = 0; i < data.length; i += 4) {
    coloured += Math.max(data[i], data[i + 1], data[i + 2]) - Math.min(data[i], data[i + 1], data[i + 2]) > 40;
  }
  return coloured / (data.length / 4);
}

// ---- One run

async function runOnce(name, file) {
  const viewer = viewers[name], r = {viewer: name, file: path.basename(file), loadavg: os.loadavg()[0]};
  const input = await viewer.prepare?.(file) ?? file;
  await finished(fs.createReadStream(input, {highWaterMark: 1 << 23}).resume()); // warm the page cache
  const server = await serve(viewer.root), origin = `http://localhost:${server.port}`;
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'race-')), tree = processTree(), samples = [];
  let fail, baseline, browser, page, downloaded = [], stage = 'start';
  const failed = new Promise((_, reject) => fail = (why) => reject(new Error(why)));
  const timer = setTimeout(fail, opt.timeout * 1000, 'timeout');
  const sampler = setInterval(() => {
    samples.push(tree.sample());
    if (samples.at(-1).mb * 1e6 > opt['max-mem'] * 2 ** 30) fail(`over ${opt['max-mem']} GiB`);
  }, 50);

  const shoot = async (label) => page.screenshot(
    opt.shots ? {path: path.join(opt.shots, `${name}-${path.parse(file).name}-${label}.png`)} : {});

  async function steps() {
    browser = await launch(profile, server.port);
    r.blocked = [];
    await browser.route((url) => /^https?:$/.test(url.protocol) && url.origin !== origin, (route) => {
      r.blocked.push(route.request().url());
      route.abort().catch(() => {});
    });
    page = browser.pages()[0];
    page.setDefaultTimeout(0);
    page.on('crash', () => fail('crashed'));
    page.on('dialog', (dialog) => fail(`refused: ${dialog.message()}`));
    page.on('pageerror', (error) => stage === 'load' && fail(`threw: ${error.message}`));
    await sleep(1500);
    baseline = tree.sample().mb;

    const picker = await viewer.open(page, origin);
    await page.evaluate(`(${driver})((${viewer.hooks})())`);
    await picker.evaluate((el) => el.addEventListener('input', () => document.head.dataset.start = Date.now()));
    await sleep(2000); // let start-up work, such as compiling wasm, finish
    const before = tree.sample();
    r.idleMB = before.mb - baseline;

    stage = 'load';
    await picker.setInputFiles(input);
    const end = await page.evaluate(() => race.settled());
    r.loadS = (end - await page.evaluate(() => document.head.dataset.start)) / 1000;
    r.cpuS = (samples.find((s) => s.at >= end) ?? tree.sample()).cpu - before.cpu;
    r.loadPeakMB = Math.max(...samples.map((s) => s.mb)) - baseline;
    downloaded = [...server.served];
    if (viewer.drawsNothing) return;
    await shoot('loaded');
    if (opt['load-only']) return r.found = await page.evaluate(() => race.hooks.counts?.());

    stage = 'expand';
    r.expandS = await page.evaluate(() => race.hooks.expand ? race.timed(race.hooks.expand) : 0) / 1000;
    const overview = await shoot('expanded');
    stage = 'zoom';
    const gaps = await page.evaluate(() => race.gesture());
    Object.assign(r, {frames: gaps.length, p50: quantile(gaps, 0.5), p95: quantile(gaps, 0.95)});
    await page.evaluate(() => race.settled());
    const wide = await page.screenshot();
    r.jumpMs = await page.evaluate(() => race.timed(() => race.hooks.zoom(1 / 300)));
    const close = await shoot('zoomed');

    stage = 'check';
    clearInterval(sampler); // the checks are not the viewer's cost
    r.found = await page.evaluate(() => race.hooks.counts?.());
    Object.assign(r, await page.evaluate(() => race.hooks.extras?.()));
    if (opt.shots) await viewer.tour?.(page, shoot);
    r.coloured = await (await browser.newPage()).evaluate(colouredShare, overview.toString('base64'));
    if (r.coloured < 0.005) throw new Error('nothing drawn');
    if (wide.equals(close)) throw new Error('view did not move');
  }

  try {
    await Promise.race([steps(), failed]);
    r.status = 'ok';
  } catch (error) {
    const why = error.message.split('\n')[0].replace(/^page\.evaluate: (Error: )?/, '').slice(0, 90);
    r.status = `${/crashed/.test(why) ? 'crashed' : why} (${stage})`;
  }
  clearTimeout(timer);
  clearInterval(sampler);
  const last = r.status === 'ok' ? browser.close() : opt.shots && shoot('failed');
  await Promise.race([last, sleep(5000)]).catch(() => {});
  tree.kill();
  server.close();
  await fs.promises.rm(profile, {recursive: true, force: true, maxRetries: 10});
  r.peakMB = Math.max(...samples.map((s) => s.mb)) - baseline;
  if (downloaded.length && !viewer.drawsNothing) {
    r.downloads = Object.fromEntries(downloaded.map((f) => [path.basename(f), zlib.gzipSync(fs.readFileSync(f), {level: 9}).length]));
    r.gzipKB = Object.values(r.downloads).reduce((a, b) => a + b) / 1000;
  }
  if (r.found && fs.existsSync(`${file}.expected.json`)) {
    const expected = JSON.parse(fs.readFileSync(`${file}.expected.json`));
    const wrong = Object.keys(expected).filter((key) => key in r.found && r.found[key] !== expected[key]);
    r.counts = wrong.map((key) => `${key} ${r.found[key] > expected[key] ? '+' : ''}${r.found[key] - expected[key]}`).join(', ') || 'exact';
  }
  return r;
}

// ---- All runs, interleaved so that drift in the machine's speed hits every viewer alike

const names = opt.viewers.split(',').flatMap((name) => {
  const group = Object.keys(viewers).filter((key) => key === name || key.startsWith(`${name}:`));
  if (!group.length) throw new Error(`no viewer "${name}"; there are: ${Object.keys(viewers)}`);
  return group;
});
const runs = [], table = [];
const browserVersion = execSync(`"${executablePath}" --version`, {stdio: 'pipe'}).toString().trim();
for (const file of files) {
  const results = new Map(names.map((name) => [name, []]));
  for (let i = 0; i < opt.runs; i++) {
    for (const [name, list] of results) {
      if (list.length && list[0].status !== 'ok') continue; // failed at once: do not wait for it again
      list.push(await runOnce(name, file));
      runs.push(list.at(-1));
      console.error(`${file} ${name} #${i + 1}: ${list.at(-1).status}, load ${list.at(-1).loadS ?? '-'} s`);
    }
  }
  for (const [name, list] of results) {
    const good = list.filter((r) => r.status === 'ok'), bad = list.find((r) => r.status !== 'ok');
    const median = (key, digits = 0) => {
      const values = (good.length ? good : list).map((r) => r[key]).filter(Number.isFinite).sort((a, b) => a - b);
      return values.length ? ((values[values.length >> 1] + values[(values.length - 1) >> 1]) / 2).toFixed(digits) : '-';
    };
    table.push({file: path.basename(file), viewer: name, 'load s': median('loadS', 2), 'cpu s': median('cpuS', 2),
      'expand s': median('expandS', 2), 'peak MB': median('peakMB'), 'p50 ms': median('p50'), 'p95 ms': median('p95'),
      'jump ms': median('jumpMs'), 'first ms': median('firstMs'), 'table ms': median('tableMs'),
      'name ms': median('nameMs'), 'duration ms': median('durationMs'), 
      'search ms': median('searchMs'), 'args ms': median('argsMs'), 'gzip kB': median('gzipKB'), counts: list[0].counts ?? '-',
      status: `${good.length}/${list.length} ok${bad ? `: ${bad.status}` : ''}`});
  }
}

const columns = Object.keys(table[0] ?? {}), rows = [columns, ...table.map(Object.values)];
for (const row of rows) console.log(row.map((cell, i) => cell.padEnd(Math.max(...rows.map((r) => r[i].length)))).join('  ').trimEnd());
const report = {browser: browserVersion, cores: os.availableParallelism(), gpu: !!opt.gpu, table, runs};
if (opt.json) fs.writeFileSync(opt.json, JSON.stringify(report, null, 1));
process.exit();
