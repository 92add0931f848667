#!/usr/bin/env node
// Times an experiment of a million samples to its function table, in dist/ and in the gprofng that is installed.
// It records Python at work in FOLDER, and repeats the samples at later times.
//
//   node experiment.mjs FOLDER
import assert from 'node:assert';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {openPage} from './page.mjs';

const SAMPLES = 1_000_000, BLOCK = 1 << 16, CLOCK = 8;
const WORK = `
import ast, inspect, json, re, time, typing
source = inspect.getsource(typing)
while time.process_time() < 30:
    words = sorted(re.findall(r"\\w+", ast.dump(ast.parse(source))))
    json.loads(json.dumps(words)), compile(source, "typing", "exec")`;

const experiment = path.join(process.argv[2], 'million.er');
const gprofng = (...words) => execFileSync('gprofng', words, {encoding: 'utf8', maxBuffer: 1 << 30});

function multiplySamples() {
  const log = fs.readFileSync(path.join(experiment, 'log.xml'), 'utf8'), file = path.join(experiment, 'profile');
  const stamp = Number(/name="TSTAMP".* offset="(\d+)"/.exec(log)[1]), period = 1000n * BigInt(/ptimer="(\d+)"/.exec(log)[1]);
  const recorded = fs.readFileSync(file), packets = [];
  for (let at = 0, size; at < recorded.length; at += size) {
    size = recorded.readUInt16LE(at) || BLOCK - at % BLOCK;
    if (recorded.readUInt16LE(at + 2) === CLOCK) packets.push(recorded.subarray(at, at + size));
  }
  const size = packets[0].length, start = packets[0].readBigInt64LE(stamp), inBlock = Math.floor(BLOCK / size) - 1;
  const written = Buffer.alloc(Math.ceil(SAMPLES / inBlock) * BLOCK);
  for (let nth = 0; nth < SAMPLES; nth++) {
    const at = Math.floor(nth / inBlock) * BLOCK + nth % inBlock * size;
    packets[nth % packets.length].copy(written, at);
    written.writeBigInt64LE(start + BigInt(nth) * period, at + stamp);
    // An empty packet fills the rest of the block, unless another sample takes its place.
    written.writeUInt16LE(BLOCK - (at + size) % BLOCK, at + size);
  }
  fs.writeFileSync(file, written);
  return packets.length;
}

gprofng('collect', 'app', '-o', experiment, execFileSync('python3', ['-c', 'import sys; print(sys.executable)'], {encoding: 'utf8'}).trim(), '-c', WORK);
console.log(`${gprofng('--version').split('\n')[0]}: ${multiplySamples()} recorded samples, repeated to ${SAMPLES}`);

const printing = performance.now();
const report = gprofng('display', 'text', '-functions', experiment);
const results = {gprofng: {ms: Math.round(performance.now() - printing)}};
// The two name the stripped parts of a library differently.
const hottest = /^(?: +[\d.]+){4} +(\w.*)/m.exec(report)[1];

const {browser, page} = await openPage();
const chooser = page.waitForEvent('filechooser');
await page.getByRole('button', {name: 'Choose a folder'}).click();
// Finding the folder takes a user longer than this.
await page.waitForTimeout(4000);
const opening = performance.now();
await (await chooser).setFiles(experiment);
await page.waitForFunction((name) => {
  const viewer = document.querySelector('spanloom-viewer');
  return !viewer.busy && [...viewer.shadowRoot.querySelectorAll('.top-functions .ranked-name')].some((row) => row.textContent === name);
}, hottest);
results.spanloom = {ms: Math.round(performance.now() - opening)};
assert.equal((await page.evaluate(() => document.querySelector('spanloom-viewer').summary())).samples, SAMPLES);
console.table(results);
await browser.close();
