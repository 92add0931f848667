#!/usr/bin/env node
// The error rates of `spanloom diff` on real runs of gate_program.py, five a side. No run is used in two trials of a kind.
//
//   node gate.mjs FOLDER [TRIALS]
import {execFileSync, spawnSync} from 'node:child_process';
import path from 'node:path';

const [folder, trials = '200'] = process.argv.slice(2), here = import.meta.dirname;
const SLOWDOWNS = {old: 1, same: 1, slow: 1.3}, VERDICTS = {0: 'passed', 3: 'failed', 4: 'undecided'};

const counts = {same: {passed: 0, undecided: 0, failed: 0}, slow: {passed: 0, undecided: 0, failed: 0}};
for (let trial = 0; trial < Number(trials); trial++) {
  const files = {old: [], same: [], slow: []};
  for (let run = 0; run < 5; run++) {
    for (const [side, slowdown] of Object.entries(SLOWDOWNS)) {
      files[side].push(path.join(folder, `${side}-${run}.json`));
      execFileSync('python3', ['-S', path.join(here, 'gate_program.py'), String(slowdown), files[side].at(-1)]);
    }
  }
  for (const side of Object.keys(counts)) {
    const args = [path.join(here, '../../src/command/main.js'), 'diff', ...files[side], ...files.old.map((file) => `--baseline=${file}`)];
    const {status, stderr} = spawnSync(process.execPath, args, {encoding: 'utf8'});
    if (!VERDICTS[status]) throw new Error(stderr);
    counts[side][VERDICTS[status]]++;
  }
}
console.table(counts);
