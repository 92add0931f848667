#!/usr/bin/env node
// Races six queries against Perfetto's trace processor. Each runs twice, in a viewer that has just loaded the file.
//
//   node sql.mjs FILE
//
//   first ms, again ms   the call -> all rows are in the page. Spanloom's very first includes fetching SQLite.
//   drop s               the load, plus the first run
import {isDeepStrictEqual} from 'node:util';

import {openPage} from './page.mjs';
import {viewers} from './viewers.mjs';

const [file] = process.argv.slice(2);

/** `common` is a name that many slices have, and `key` that of an arg if the file has any. */
const queries = ({common, key}) => ({
  'group by name': 'SELECT name, count(*), sum(dur) AS total FROM slice GROUP BY name ORDER BY total DESC, name LIMIT 20',
  'the longest': 'SELECT name, ts, dur FROM slice ORDER BY dur DESC, ts LIMIT 20',
  'a pattern': `SELECT count(*), percentile(dur, 99) FROM slice WHERE name GLOB '*${common.slice(6, 11)}*' AND dur > 1000`,
  'by thread': `SELECT t.tid, count(*), sum(s.dur) FROM slice s JOIN thread_track tt ON s.track_id = tt.id
    JOIN thread t USING (utid) GROUP BY t.utid ORDER BY 3 DESC`,
  'by parent': `SELECT p.name, count(*) AS n FROM slice c JOIN slice p ON c.parent_id = p.id WHERE c.name = '${common}'
    GROUP BY 1 ORDER BY n DESC, 1 LIMIT 20`,
  ...key
    ? {'an arg': `SELECT extract_arg(arg_set_id, '${key}') % 10, sum(dur) FROM slice WHERE name = '${common}' GROUP BY 1`}
    : {'a range': `SELECT name, sum(dur) AS total FROM slice WHERE ts BETWEEN trace_start() + trace_dur() / 2
      AND trace_start() + trace_dur() / 2 + trace_dur() / 100 GROUP BY name ORDER BY total DESC, name LIMIT 20`},
});

const SHAPES = {torch: {common: 'aten::addmm', key: 'args.External id'}, calls: {common: 'write_token (src/request/lower.py:384)'}};

/** These run in the page. */
const RUNNERS = {
  spanloom: async (sql) => (await document.querySelector('spanloom-viewer').query(sql, {timeoutMs: 600000})).rows,
  async perfetto(sql) {
    const [result, rows] = [await window.app.trace.engine.query(sql), []];
    for (const row = result.iter({}); row.valid(); row.next()) rows.push(result.columns().map((name) => row.get(name)));
    return rows;
  },
};

async function timed(action) {
  const start = performance.now(), value = await action();
  return {ms: Math.round(performance.now() - start), value};
}

async function race(name, list) {
  const {root, open, hooks} = viewers[name], {browser, page, origin} = await openPage(root);
  const input = await open(page, origin);
  await page.evaluate(`window.hooks = (${hooks})()`);
  await page.waitForTimeout(2000);
  const load = await timed(async () => {
    await input.setInputFiles(file);
    await page.waitForFunction(() => window.hooks.idle(), null, {polling: 50});
  });
  // Spanloom works out its findings first.
  if (name === 'spanloom') load.ms += (await timed(() => page.evaluate(() => document.querySelector('spanloom-viewer').findings()))).ms;
  const runs = {};
  for (const [title, sql] of Object.entries(list)) {
    const run = () => timed(() => page.evaluate(RUNNERS[name], sql)), first = await run();
    runs[title] = {first: first.ms, again: (await run()).ms, drop: (load.ms + first.ms) / 1000, rows: first.value.map(String)};
  }
  await browser.close();
  return runs;
}

const list = queries(SHAPES[/torch/.test(file) ? 'torch' : 'calls']);
const [own, peer] = [await race('spanloom', list), await race('perfetto', list)];
console.table(Object.fromEntries(Object.keys(list).map((title) => {
  const both = (key) => `${own[title][key]} / ${peer[title][key]}`;
  return [title, {'first ms': both('first'), 'again ms': both('again'), 'drop s': both('drop'), 'same rows': isDeepStrictEqual(own[title].rows, peer[title].rows)}];
})));
