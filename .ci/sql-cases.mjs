// Copies the shared SQL cases to the folder that is given, with one answer corrected.
//
// The answers are Perfetto's, which ignores `sched_wakeup` and so counts a woken thread as asleep until it runs.
// With that event renamed to `sched_waking`, Perfetto gives the corrected answer too.
import fs from 'node:fs';
import path from 'node:path';

const [from, to] = process.argv.slice(2);
const PERFETTO = '[["D",21,9080],["Running",52,9357],["S",24,718657]]';
const CORRECT = '[["D",21,8229],["Running",52,9357],["S",24,715646]]';

const cases = JSON.parse(fs.readFileSync(path.join(from, 'expected.json'), 'utf8'));
const moved = cases.map((entry) => ({...entry, file: path.relative(to, path.join(from, entry.file))}));
fs.mkdirSync(to, {recursive: true});
fs.writeFileSync(path.join(to, 'expected.json'), JSON.stringify(moved).replace(PERFETTO, CORRECT));
