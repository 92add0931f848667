import {spawnSync} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import {pathToFileURL} from 'node:url';
import {USER_ENV, expect, expectTrace, run, test as base, write} from '../package/fixtures.js';
import {embeddedFiles, writeProject} from './exported.js';
import {SHOP, unpacked} from './fixtures.js';

const [TEXT, SLICES] = [JSON.stringify(SHOP), 8];
const FLAME_GRAPH = '1~panel_flame';

const test = base.extend({
  // Runs the command to its end, in a folder that holds trace.json.
  spanloom: async ({command, folder}, use) => {
    write(folder, 'trace.json', TEXT);
    await use((...args) => spawnSync(command, args, {cwd: folder, env: USER_ENV, encoding: 'utf8', timeout: 100_000}));
  },

  serve: async ({command, folder, startServer}, use) => {
    write(folder, 'trace.json', TEXT);
    await use((args, env) => startServer(command, env ? args : [...args, '--no-open'], env));
  },
});

/** Unlike `fetch`, it sends any path and any Host as they are. */
async function ask(url, options) {
  const [response] = await once(http.request(new URL(url).origin, {agent: false, ...options}).end(), 'response');
  return response;
}

const statusOf = async (url, options) => (await ask(url, options)).destroy().statusCode;
const tracePath = (url) => `/${new URLSearchParams(new URL(url).hash.slice(1)).get('url')}`;
const read = (...parts) => fs.readFileSync(path.join(...parts), 'utf8');

function expectRefusal({status, stdout, stderr}, expectedStatus, message) {
  expect(stderr).toMatch(/^spanloom: .+\n$/);
  expect({status, stdout, stderr}).toEqual({status: expectedStatus, stdout: '', stderr: expect.stringContaining(message)});
}

test('a served trace opens with its name and view, and a reload reads it again', async ({page, folder, serve}) => {
  const name = 'a b#1?&%41 é.json', faults = [];
  write(folder, name, TEXT);
  const {url} = await serve([name, '--state', FLAME_GRAPH]);
  page.on('console', (message) => faults.push(message.text()));
  page.on('pageerror', (error) => faults.push(error.message));
  await page.goto(url);
  await expectTrace(page, SLICES);
  await expect(page.locator('.file-name')).toHaveText(name);
  await expect(page.getByRole('tabpanel', {name: 'Flame graph'})).toBeVisible();
  write(folder, name, '[{"ph":"X","name":"again","ts":0,"dur":1}]');
  await page.reload();
  await expectTrace(page, 1);
  expect(faults).toEqual([]);
});

test('a folder with a recording and its binary is served, and written as a page that has the binary on request', async ({page, folder, serve, spanloom}) => {
  fs.mkdirSync(path.join(folder, 'run'));
  for (const [name, from] of [['perf.data', 'recordings/perf-data.data'], ['calls', 'native/calls']]) write(folder, `run/${name}`, unpacked(from));
  write(folder, 'run/.env', 'SECRET');
  const hottest = () => page.locator('spanloom-viewer').evaluate(async (viewer) => (await viewer.table({limit: 1}))[0].name);
  await page.goto((await serve(['run'])).url);
  await expect(page.locator('.finding').first()).toContainText('scan');

  for (const [args, hasBinary] of [[['run'], false], [['run/perf.data', 'run/calls'], false], [['run/perf.data', 'run/calls', '--with-binaries'], true]]) {
    const {status, stderr} = spanloom(...args, '--html', 'out.html');
    expect(status, stderr).toBe(0);
    expect(Buffer.concat(embeddedFiles(read(folder, 'out.html'))).includes('SECRET')).toBe(false);
    await page.goto(pathToFileURL(path.join(folder, 'out.html')).href);
    await expect(page.locator('.finding').first()).toContainText('scan');
    expect(await hottest()).toBe('scan');
    await page.locator('spanloom-viewer').evaluate((viewer) => viewer.setAttribute('panel', 'source'));
    await page.getByRole('button', {name: 'Disassembly'}).click();
    await expect(page.getByRole('tabpanel', {name: 'Source'})).toContainText(hasBinary ? 'imul' : 'Drop the binary');
  }
});

test('with no file the page offers its examples, and never asks to be kept offline', async ({page, serve}) => {
  const {url} = await serve([]);
  await page.addInitScript(() => navigator.serviceWorker.register = async () => window.hasRegistered = true);
  await page.clock.install();
  await page.goto(url);
  await page.getByRole('button', {name: 'An image pipeline'}).click();
  await expectTrace(page, 854);
  await page.clock.fastForward('01:00');
  expect(await page.evaluate(() => window.hasRegistered)).toBeUndefined();
});

test('other paths, hosts and methods are refused', async ({folder, serve}) => {
  write(folder, 'secret.txt', 'secret');
  const {url} = await serve(['trace.json']), {hostname, port} = new URL(url), trace = tracePath(url);
  expect(hostname).toBe('127.0.0.1');
  for (const host of [`127.0.0.1:${port}`, `localhost:${port}`, 'localhost:9000']) {
    expect(await statusOf(url, {path: trace, headers: {host}}), host).toBe(200);
  }
  for (const host of ['example.org', `example.org:${port}`, `localhost.example.org:${port}`]) {
    expect(await statusOf(url, {path: trace, headers: {host}}), host).toBe(403);
  }
  for (const other of [
    '/trace.json', '/secret.txt', trace.replace('trace.json', 'secret.txt'), `${trace}/../secret.txt`, '/../package.json',
    '/%2e%2e/package.json', '/examples', '/service-worker.js', '/%', '/%00', '//',
  ]) expect(await statusOf(url, {path: other}), other).toBe(404);
  expect(await statusOf(url, {path: trace, method: 'PUT'})).toBe(405);
});

test('a huge file is streamed, and the server outlives its shrinking, emptying and removal', async ({folder, serve}) => {
  const file = write(folder, 'huge.json', '');
  fs.truncateSync(file, 10e9);
  const {url} = await serve(['huge.json']), options = {path: tracePath(url)};
  expect(await statusOf(url, options)).toBe(200);
  const response = await ask(url, options);
  expect(response.headers['content-length']).toBe('10000000000');
  fs.truncateSync(file, 0);
  await expect(once(response.resume(), 'end')).rejects.toThrow('aborted');
  expect((await ask(url, options)).resume().headers['content-length']).toBe('0');
  fs.rmSync(file);
  expect(await statusOf(url, options)).toBe(404);
});

test('BROWSER is given the address, and one that cannot start is no error', async ({folder, serve}) => {
  const browser = write(folder, 'my browser', '#!/bin/sh\necho "$@" >> opened\n');
  fs.chmodSync(browser, 0o755);
  fs.symlinkSync(browser, path.join(folder, 'browser'));
  write(folder, 'opened', '');
  await serve(['trace.json', '--no-open'], {BROWSER: browser});
  let expected = '';
  for (const [BROWSER, before] of [[browser, ''], ['./browser --new-tab', '--new-tab '], ['./browser --app=%s', '--app=']]) {
    expected += `${before}${(await serve(['trace.json', '--state', FLAME_GRAPH], {BROWSER})).url}\n`;
    await expect.poll(() => read(folder, 'opened')).toBe(expected);
  }
  const server = await serve(['trace.json'], {BROWSER: './absent'});
  await expect.poll(() => server.stderr).toContain('Could not open a browser');
  expect(await statusOf(server.url)).toBe(200);
});

test('--html opens from file:// with no network, whatever the names hold', async ({page, context, folder, spanloom}) => {
  const markup = '</script><script>window.wasInjected = true</script><!--';
  // A file's name cannot hold a slash, so the path has the whole tag and the name its end.
  const name = 'script>"<img src=x onerror=wasInjected=true>&amp;.json', file = `</${name}`;
  write(folder, file, JSON.stringify([{ph: 'X', name: markup, pid: 1, tid: 1, ts: 0, dur: 5}]));
  expect(spanloom(file, '--html', 'new/out.html', '--state', FLAME_GRAPH)).toMatchObject({status: 0, stdout: 'Wrote new/out.html\n', stderr: expect.stringContaining(name)});
  const url = pathToFileURL(path.join(folder, 'new/out.html')).href, requests = [];
  page.on('request', (request) => /^(blob|data):/.test(request.url()) || requests.push(request.url()));
  await context.setOffline(true);
  await page.goto(url);
  await expectTrace(page, 1);
  await expect(page.locator('.file-name')).toHaveText(name);
  await expect(page.getByRole('tabpanel', {name: 'Flame graph'})).toBeVisible();
  await page.getByRole('tab', {name: 'Tables'}).click();
  await expect(page.locator('.line-name:visible')).toHaveText([markup]);
  expect(await page.evaluate(() => window.wasInjected)).toBeUndefined();
  expect(requests).toEqual([url]);
});

test('--html replaces an earlier page, but never a trace', async ({folder, spanloom}) => {
  write(folder, 'other.json', TEXT);
  fs.symlinkSync('trace.json', path.join(folder, 'soft.html'));
  fs.linkSync(path.join(folder, 'trace.json'), path.join(folder, 'hard.html'));
  for (const out of ['./trace.json', 'soft.html', 'hard.html']) expectRefusal(spanloom('trace.json', '--html', out), 1, 'the trace itself');
  expectRefusal(spanloom('--html', 'other.json', 'trace.json'), 1, 'not an .html file');
  expect([read(folder, 'trace.json'), read(folder, 'other.json')]).toEqual([TEXT, TEXT]);

  const systrace = read('tests/fixtures/formats/ftrace.systrace.html');
  for (const name of ['a.html', 'b.html']) write(folder, name, systrace);
  fs.symlinkSync('a.html', path.join(folder, 'link.html'));
  fs.symlinkSync('absent.html', path.join(folder, 'dangling.html'));
  for (const out of ['a.html', 'link.html']) expectRefusal(spanloom('--html', out, 'b.html'), 1, 'not an .html file that Spanloom wrote');
  expectRefusal(spanloom('--html', 'dangling.html', 'b.html'), 1, 'does not exist');
  expect(read(folder, 'a.html')).toBe(systrace);

  // The other name of a page keeps the old one, since the new one is renamed into place.
  const released = read('tests/fixtures/export-1.html'), out = write(folder, 'out.html', released);
  fs.chmodSync(out, 0o600);
  fs.linkSync(out, path.join(folder, 'backup.html'));
  const before = fs.readdirSync(folder);
  expectRefusal(spanloom('out.html', '--html', 'backup.html'), 1, 'the trace itself');
  expect(spanloom('trace.json', '--html', 'out.html').status).toBe(0);
  expect([embeddedFiles(read(out)).map(String), read(folder, 'backup.html')]).toEqual([[TEXT], released]);
  expect([fs.readdirSync(folder), fs.statSync(out).mode & 0o777]).toEqual([before, 0o600]);
});

test('--html lists and writes only what an archive\'s trace needs, and its code on request', async ({page, folder, spanloom}) => {
  writeProject(folder);
  run(folder, 'tar', 'czf', 'project.tar.gz', 'words');
  const found = (texts) => texts.filter((text) => Buffer.concat(embeddedFiles(read(folder, 'out.html'))).includes(text));
  const texts = ['SECRET', '\x7fELF', 'same(entry->text'];
  const {stderr} = spanloom('project.tar.gz', '--html', 'out.html');
  expect(stderr).toMatch(/287,634 B +project.tar.gz\/words\/words.er\/\n.*--with-binaries.*\n.*--with-sources/);
  expect(found(texts)).toEqual([]);
  await page.goto(pathToFileURL(path.join(folder, 'out.html')).href);
  await expect(page.locator('.finding-title').first()).toContainText('words::Table::find(char const*)');
  expect(spanloom('project.tar.gz', '--html', 'out.html', '--with-binaries', '--with-sources').stderr).toContain('words.cpp');
  expect(found(texts)).toEqual(texts.slice(1));
});

test('--html leaves out a file that --state switches off, and its name', async ({page, folder, spanloom}) => {
  write(folder, 'secret.json', '[{"ph":"X","name":"secret","ts":0,"dur":1}]');
  const state = `${FLAME_GRAPH}~file_secret.2ejson_0_1_0_off`;
  expect(spanloom('secret.json', 'trace.json', '--html', 'out.html', '--state', state))
    .toMatchObject({status: 0, stdout: 'Wrote out.html\n', stderr: expect.stringMatching(/^ +[\d,]+ B {2}trace\.json\n$/)});
  const html = read(folder, 'out.html');
  expect(embeddedFiles(html).map(String)).toEqual([TEXT]);
  expect(html.slice(0, html.indexOf('<script'))).not.toContain('secret');
  await page.goto(pathToFileURL(path.join(folder, 'out.html')).href);
  await expectTrace(page, SLICES);
  await expect(page.getByRole('tabpanel', {name: 'Flame graph'})).toBeVisible();
});

test('--copy changes no file that it did not write', async ({folder, spanloom}) => {
  const own = write(folder, 'site/spanloom.js', 'my own script'), site = path.dirname(own);
  expectRefusal(spanloom('--copy', site), 1, 'Spanloom did not write it');
  fs.renameSync(own, path.join(folder, 'mine.js'));
  fs.symlinkSync('../mine.js', own);
  expectRefusal(spanloom('--copy', site), 1, 'not a regular file');
  expect([read(folder, 'mine.js'), fs.readdirSync(site)]).toEqual(['my own script', ['spanloom.js']]);

  fs.rmSync(own);
  expect(spanloom('--copy', site).status).toBe(0);
  const [[build], loader] = [fs.readdirSync(site).sort(), read(own)];
  fs.renameSync(path.join(site, build), path.join(site, 'build-0000000000'));
  write(site, 'spanloom.js', loader.replaceAll(build, 'build-0000000000'));
  write(site, 'build-0000000000/notes.md', 'mine');
  expect(spanloom('--copy', site).status).toBe(0);
  expect([read(own) === loader, fs.readdirSync(path.join(site, 'build-0000000000'))]).toEqual([true, ['notes.md']]);
});

test('--copy writes the loader and its build, and removes only builds that it copied', async ({folder, spanloom}) => {
  const target = path.join(folder, 'site/spanloom'), list = () => fs.readdirSync(target).sort();
  expect(spanloom('--copy', target)).toMatchObject({status: 0, stderr: ''});
  expect(list()).toEqual([expect.stringMatching(/^build-/), 'spanloom.js']);
  const [build] = list();
  expect(read(target, 'spanloom.js')).toContain(`${build}/app.wasm`);
  fs.renameSync(path.join(target, build), path.join(target, 'build-0000000000'));
  for (const own of ['build-1111111111/app.wasm', 'build-notes/a.md', 'index.md']) write(target, own, 'mine');
  for (let time = 0; time < 2; time++) {
    expect(spanloom('--copy', target).status).toBe(0);
    expect(list()).toEqual([build, 'build-1111111111', 'build-notes', 'index.md', 'spanloom.js'].sort());
  }
});

test('a mistake gets one line and a failing status', async ({folder, spanloom, serve}) => {
  write(folder, 'notes.txt', 'Dear diary');
  const busyPort = new URL((await serve([])).url).port;
  for (const [args, status, message] of [
    ['absent.json', 1, 'Cannot read absent.json: no such file'],
    ['absent.json --html out.html', 1, 'Cannot read absent.json'],
    ['/dev/null', 1, 'it is a pipe or a device'],
    [`trace.json --port ${busyPort}`, 1, `port ${busyPort}: address already in use`],
    ['notes.txt --html out.html', 1, 'Cannot write out.html'],
    ['trace.json --html .', 1, 'Cannot write .'],
    ['--copy trace.json', 1, 'Cannot copy to trace.json'],
    ['--baseline trace.json', 2, 'needs a file to compare'],
    ['--colour', 2, 'no flag --colour'],
    ['--no-open=yes', 2, 'takes no value'],
    ['trace.json --html', 2, '--html needs a value'],
    ['trace.json --html --no-open', 2, '--html needs a value'],
    ['--html trace.json', 2, 'needs a trace'],
    ['trace.json --with-sources', 2, 'need --html'],
    ['--state 1', 2, 'needs a file'],
    ['--port 70000', 2, 'up to 65535'],
    ['trace.json --copy site', 2, 'no file or other flag'],
  ]) expectRefusal(spanloom(...args.split(' ')), status, message);
});

test('--help and the manual name the same flags, and --version is the package\'s', async ({spanloom}) => {
  const flagsIn = (text) => [...new Set(text.match(/--[a-z][a-z-]+/g))].sort();
  const manual = read('docs/command.md').split('## Open the page')[1].split('\n').filter((line) => line.startsWith('| `--')).join('\n');
  expect(flagsIn(spanloom('--help').stdout)).toEqual(flagsIn(manual));
  expect(spanloom('--version')).toMatchObject({status: 0, stdout: `${JSON.parse(read('package.json')).version}\n`});
});
