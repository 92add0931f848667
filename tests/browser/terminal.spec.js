// The subcommands of the installed package.
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {gzipSync} from 'node:zlib';

import {USER_ENV, expect, expectTrace, test as base, write} from '../package/fixtures.js';
import {SHOP, Viewer} from './fixtures.js';

const EXAMPLE = path.resolve('assets/examples/service.perf.txt.gz');

const test = base.extend({
  // Runs a script in a folder that holds trace.json, with the command on its PATH.
  shell: async ({command, folder}, use) => {
    write(folder, 'trace.json', JSON.stringify(SHOP));
    const env = {...USER_ENV, PATH: [path.dirname(command), USER_ENV.PATH].join(path.delimiter), EXAMPLE, GITHUB_STEP_SUMMARY: 'summary.md'};
    await use((script) => spawnSync('bash', ['-eo', 'pipefail', '-c', script], {cwd: folder, env, encoding: 'utf8', maxBuffer: 1e9}));
  },
});

function succeeded({status, stdout, stderr}) {
  expect(status, stderr).toBe(0);
  return stdout;
}

const json = (result) => JSON.parse(succeeded(result));
const manual = (name) => fs.readFileSync(`docs/${name}.md`, 'utf8');
const blocks = (name, language) => [...manual(name).matchAll(/^```(\w+)\n(.*?)^```/gms)].filter((block) => block[1] === language).map((block) => block[2]);

/** One slice for each name, one after the other. */
function slices(durations) {
  let ts = 0;
  return JSON.stringify(Object.entries(durations).map(([name, dur]) => ({ph: 'X', name, pid: 1, tid: 1, ts: (ts += dur) - dur, dur})));
}

function writeRuns(folder, side, durations, noise = 0.01) {
  [0, 1, -1, 0.5, -0.5].forEach((_, run, steps) => {
    const varied = Object.entries(durations).map(([name, dur], place) => [name, Math.round(dur * (1 + noise * steps[(run + place) % 5]))]);
    write(folder, `${side}-${run + 1}.json`, slices(Object.fromEntries(varied)));
  });
}

const USUAL = {parse: 10000, render: 50000, layout: 25000, paint: 14900, log: 100};
const BASELINE = '--baseline old-*';

test('the JSON is that of the element, and a finding\'s command opens its evidence', async ({page, shell, startServer, command}) => {
  const {url} = await startServer(command, [EXAMPLE, '--no-open']), viewer = new Viewer(page);
  await page.goto(url);
  await expect(viewer.element.locator('.summary .checked')).toBeVisible();
  const report = json(shell('spanloom report "$EXAMPLE" --json'));
  expect(report).toEqual({summary: await viewer.call('summary'), findings: await viewer.call('findings')});
  expect(json(shell('spanloom top "$EXAMPLE" --by name --all --limit 7 --json'))).toEqual(await viewer.call('table', {limit: 7}));
  const sql = 'SELECT state, count(*), avg(dur), NULL FROM thread_state GROUP BY 1';
  expect(json(shell(`spanloom query '${sql}' "$EXAMPLE" --json`))).toEqual(await viewer.call('query', sql));

  const text = succeeded(shell('cp "$EXAMPLE" "it\'s.gz"; spanloom report "it\'s.gz"'));
  expect(text).toContain(`1. ${report.findings[0].title}\n`);
  const args = succeeded(shell(`printf '%s\\n' ${text.match(/^ {3}spanloom (.*)/m)[1]}`)).trimEnd().split('\n');
  await page.goto((await startServer(command, [...args, '--no-open'])).url);
  await expect(viewer.panel('Waits')).toBeVisible();
});

test('the README\'s report and the manual\'s examples are what the command prints and takes', async ({folder, shell}) => {
  const [, ...lines] = fs.readFileSync('README.md', 'utf8').match(/^```console\n(.*?)^```/ms)[1].split('\n');
  const report = succeeded(shell('cp "$EXAMPLE" .; spanloom report service.perf.txt.gz'));
  for (const line of lines) expect(report).toContain(line.replace(/…$/, ''));
  succeeded(shell(blocks('command', 'sh')[1]));
  succeeded(shell(`rm trace.pb.gz\n${blocks('export', 'sh')[0]}`));
  write(folder, 'trace.json', slices({parse: 10000, render: 30000, paint: 60000}));
  succeeded(shell(blocks('regressions', 'sh')[1]));

  const documented = ['command', 'export', 'regressions'].map(manual).join();
  const flags = succeeded(shell('for name in report top query diff export; do spanloom $name --help; done')).match(/--[a-z][a-z-]+/g);
  expect(flags.filter((flag) => !documented.includes(`\`${flag}`))).toEqual([]);
});

test('output is bounded, and a trace\'s text stays text', async ({folder, shell}) => {
  expect(succeeded(shell('spanloom top trace.json --limit 2'))).toMatch(/request\n.*render\n\nLeft out: \d more rows/);
  expect(shell('spanloom query "SELECT name FROM slice" trace.json --limit 1 --csv')).toMatchObject({stdout: '"name"\n"request"\n', stderr: expect.stringContaining('Left out')});

  const name = '=1+1 \x1b[2J\x9b\x7f\r\n| `<b>\u202e';
  write(folder, 'odd.json', slices({[name]: 90000, other: 5}));
  for (const args of ['report', 'top', 'query "SELECT name FROM slice"', 'diff --baseline trace.json --total-budget 1s']) {
    for (const format of ['', '--markdown', '--csv', '--json']) {
      const {stdout, stderr} = shell(`spanloom ${args} odd.json ${format}`);
      expect(stdout + stderr).toContain('1+1');
      expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }
  }
  expect(json(shell('spanloom top odd.json --json'))[0].name).toBe(name);
  expect(succeeded(shell('spanloom top odd.json --csv'))).toContain('\n"\'=1+1');
});

test('pipes work at both ends, and a large file is read on several threads', async ({folder, shell}) => {
  const events = Array.from({length: 400000}, (_, n) => `{"ph":"X","name":"f${n % 7}","pid":1,"tid":${n % 3},"ts":${10 * n},"dur":5}`);
  write(folder, 'large.json', `[${events.join(',\n')}]`);
  write(folder, 'large.gz', gzipSync(`[${events.join(',\n')}]`, {level: 0}));
  for (let part = 0; part < 8; part++) write(folder, `part-${part}.json`, `[${events.slice(50000 * part, 50000 * (part + 1)).join(',\n')}]`);
  const count = 'spanloom query "SELECT count(*), sum(dur) FROM slice" --json';
  for (const script of [`${count} large.json`, `cat large.gz | ${count} -`, `${count} <(cat large.json)`, `${count} part-*`]) {
    expect(json(shell(script)).rows).toEqual([[400000, 2e9]]);
  }
  for (const args of ['export --to json', 'query "SELECT * FROM slice" --limit all --csv']) {
    expect(shell(`spanloom ${args} large.json | head -c 1`)).toMatchObject({status: 0, stderr: ''});
  }
});

test('a mistake has its status, and prints no answer', async ({folder, shell}) => {
  write(folder, 'notes.txt', 'Dear diary');
  for (const [args, status, message] of [
    ['report absent.json', 1, 'Cannot read absent.json: no such file'],
    ['report notes.txt', 1, 'Could not open notes.txt.'],
    ['top trace.json notes.txt', 1, 'Could not open notes.txt.'],
    ['query "SELECT nmae FROM slice" trace.json', 1, 'Line 1, column 8: no such column'],
    ['report', 2, '<FILE>'],
    ['report trace.json --json --csv', 2, 'cannot be used with'],
    ['top trace.json --filter "dur >"', 2, 'Bad filter'],
    ['top trace.json --metric cycles', 2, 'It has: wall'],
    ['top trace.json --range 5-6s', 2, 'starts after the trace'],
    ['diff --baseline trace.json notes.txt other.json', 2, '<FILE>'],
    ['top - -', 2, 'only once'],
    ['diff trace.json', 2, 'needs a --baseline'],
    ['diff trace.json --budget parse=3', 2, 'written as 20ms'],
    ['diff trace.json --budget parse=+3%', 2, 'needs a --baseline'],
    ['export trace.json --to parquet', 2, '--output'],
    ['export trace.json --to parquet -o out --filter "dur > 1"', 2, 'does not apply'],
  ]) expect(shell(`spanloom ${args}`), args).toMatchObject({status, stdout: '', stderr: expect.stringContaining(message)});
});

test('the gate passes, fails or cannot tell', async ({folder, shell}) => {
  writeRuns(folder, 'old', USUAL);
  writeRuns(folder, 'same', {...USUAL, parse: 10300, log: 300});
  writeRuns(folder, 'slow', {...USUAL, parse: 13000});
  writeRuns(folder, 'noisy', USUAL, 0.5);
  write(folder, 'cut.json', slices(USUAL).slice(0, -30));
  const events = JSON.parse(slices(USUAL)), begun = (ts) => ({ph: 'B', name: 'stuck', pid: 1, tid: 2, ts});
  write(folder, 'killed.json', JSON.stringify([events[0], begun(10000)]));
  write(folder, 'hung.json', JSON.stringify([events[0], begun(0), {...events[4], ts: 900000}]));
  succeeded(shell(`mkdir crashed; cp same-* crashed; : > crashed/same-3.json
    for run in old-* slow-*; do echo '{"distributedInfo": {"rank": 0}, "traceEvents":' "$(cat $run)}" > rank-$run; done`));
  for (const [args, status] of [
    ['killed.json --baseline old-1.json --total-budget +10%', 4],
    ['hung.json --total-budget 200ms', 4],
    [`crashed ${BASELINE}`, 4],
    ['old-1.json --baseline killed.json --total-budget +10%', 4],
    ['rank-slow-* --baseline rank-old-*', 3],
    ['rank-old-* --total-budget 101ms', 0],
    ['--baseline old-1.json --baseline old-2.json --baseline old-3.json slow-*', 3],
    [`same-* ${BASELINE}`, 0],
    [`slow-* ${BASELINE}`, 3],
    [`slow-1.json ${BASELINE}`, 3],
    [`slow-* ${BASELINE} --fail-above 40%`, 0],
    [`slow-* ${BASELINE} --min-change 5ms`, 0],
    [`same-* ${BASELINE} --min-change 0`, 3],
    [`noisy-* ${BASELINE}`, 4],
    [`same-* cut.json ${BASELINE}`, 4],
    ['slow-1.json --baseline old-1.json', 4],
    ['slow-1.json --baseline old-1.json --budget parse=+40%', 0],
    ['slow-1.json --baseline old-1.json --budget parse=+20%', 3],
    ['slow-* --budget parse=13.1ms --budget "pa*=28%" --total-budget 104ms', 0],
    ['slow-* --budget "pa*=26%"', 3],
    ['slow-1.json --total-budget 100ms', 3],
    ['slow-1.json --budget pars=1s', 3],
  ]) expect(shell(`spanloom diff ${args}`).status, args).toBe(status);

  const {verdict, rows: [first]} = JSON.parse(shell(`spanloom diff slow-* ${BASELINE} --json`).stdout);
  expect([verdict, first]).toMatchObject(['slower', {name: 'parse', verdict: 'slower', baseline: {mean: 1e7}, current: {mean: 1.3e7}}]);
  expect(shell(blocks('regressions', 'sh')[0].replace('new', 'slow')).stdout).toBe(blocks('regressions', 'text')[0]);
});

test('the manual\'s CI job fails on a regression, and leaves its report and its page', async ({page, folder, shell}) => {
  for (const [side, durations] of [['old', USUAL], ['new', {...USUAL, parse: 13000}]]) {
    writeRuns(path.join(folder, side), side, durations);
    fs.chmodSync(write(folder, `${side}/bench.sh`, `#!/bin/sh\ncp "${side}-$(basename "$1")" "$1"`), 0o755);
  }
  const steps = [...blocks('regressions', 'yaml')[0].matchAll(/run: \|\n((?: {10}.*\n)+)/g)].map((step) => step[1].replaceAll('npx ', ''));
  expect(steps.map((step) => shell(step).status)).toEqual([0, 3]);
  expect(fs.readFileSync(path.join(folder, 'summary.md'), 'utf8')).toMatch(/^### Failed.*\| slower \|.*` parse `/s);
  await page.goto(`file://${folder}/runs.html`);
  await expectTrace(page, 25);
});

test('DuckDB runs the manual\'s query over a folder of exports, and reads what SQL gives', async ({folder, shell}) => {
  write(folder, 'traces/a.json', slices({parse: 1000, render: 5000}));
  write(folder, 'traces/b.json', slices({parse: 3000}));
  succeeded(shell(blocks('export', 'sh')[1]));
  write(folder, 'query.sql', blocks('export', 'sql')[0]);
  expect(succeeded(shell('duckdb -csv -noheader < query.sql'))).toBe('render,1,5.0,a.json\nparse,2,4.0,b.json\n');

  succeeded(shell('spanloom export trace.json "$EXAMPLE" --to parquet -o tables'));
  for (const table of fs.readdirSync(path.join(folder, 'tables')).filter((name) => name !== 'trace_bounds')) {
    const {columns, rows} = json(shell(`spanloom query "SELECT * FROM ${table} ORDER BY id" trace.json "$EXAMPLE" --limit 300 --json`));
    const read = succeeded(shell(`duckdb -json -c "SELECT * FROM 'tables/${table}/*.parquet' ORDER BY id LIMIT 300"`));
    const named = (row) => ({...Object.fromEntries(columns.map((name, place) => [name, row[place]])), file: row[columns.indexOf('file')] ?? 'trace.json'});
    expect(JSON.parse(read || '[]'), table).toMatchObject(rows.map(named));
  }
});

test('an export replaces no file unasked, never its trace, and leaves nothing if it fails', async ({folder, shell}) => {
  write(folder, 'old.txt', 'old');
  const before = fs.readdirSync(folder);
  for (const [args, message] of [
    ['--to folded -o old.txt', '--force replaces it'],
    ['--to json -o ./trace.json --force', 'the trace itself'],
    ['--to json -o old.txt --force --filter "dur > 1s"', 'no events'],
    ['--to pprof -o new.pb.gz --filter "dur > 1s"', 'No stack'],
  ]) expect(shell(`spanloom export trace.json ${args}`)).toMatchObject({status: 1, stderr: expect.stringContaining(message)});
  expect([fs.readdirSync(folder), fs.readFileSync(path.join(folder, 'old.txt'), 'utf8')]).toEqual([before, 'old']);
  expect(succeeded(shell('spanloom export trace.json --to folded -o old.txt --force; cat old.txt'))).toContain('request;render;paint 50000\n');
  expect(shell('mkdir runs; cp trace.json runs; spanloom export runs --to json -o runs/trace.json --force').stderr).toContain('may be a trace');

  write(folder, 'tables/track/a_20b.parquet', 'old');
  expect(shell('spanloom export trace.json --to parquet -o tables --name "a b"').stderr).toContain('it exists');
  expect(succeeded(shell('find tables -type f'))).toBe('tables/track/a_20b.parquet\n');
  expect(json(shell('spanloom query "SELECT DISTINCT file FROM slice ORDER BY 1" trace.json runs/trace.json --json')).rows).toEqual([['trace.json'], ['trace.json (2)']]);
});

test('the page exports the same bytes as the command', async ({page, folder, shell, startServer, command}) => {
  await page.goto((await startServer(command, ['trace.json', '--no-open'])).url);
  await expectTrace(page, 8);
  for (const name of ['pprof', 'Folded', 'Parquet']) write(folder, name, (await new Viewer(page).save(name, 'For other tools')).bytes);
  succeeded(shell(`spanloom export trace.json --to pprof | cmp - pprof; spanloom export trace.json --to folded | cmp - Folded
    spanloom export trace.json --to parquet -o ours; mkdir theirs; tar -xf Parquet -C theirs; diff -r ours theirs`));
});
