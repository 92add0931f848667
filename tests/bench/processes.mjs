// The memory and CPU time of the browser's processes, which are this process's only descendants.
import fs from 'node:fs';

export function processTree() {
  const read = (file) => { try { return fs.readFileSync(`/proc/${file}`, 'latin1'); } catch { return ''; } };
  const cpu = new Map();
  let pids = [], scanned = 0;
  function scan() {
    const parents = fs.readdirSync('/proc').filter(Number).map((p) => [+p, +read(`${p}/stat`).split(') ').pop().split(' ')[1]]);
    const found = new Set([process.pid]);
    for (const pid of found) for (const [child, parent] of parents) if (parent === pid) found.add(child);
    scanned = Date.now();
    return pids = [...found].slice(1);
  }
  return {
    sample() {
      if (Date.now() - scanned > 500) scan();
      let mb = 0;
      for (const pid of pids) {
        for (const m of read(`${pid}/status`).matchAll(/Rss(?:Anon|Shmem):\s+(\d+)/g)) mb += m[1] * 1024 / 1e6;
        const stat = read(`${pid}/stat`).split(') ').pop().split(' ');
        if (stat[12]) cpu.set(pid, (+stat[11] + +stat[12]) / 100);
      }
      return {at: Date.now(), mb, cpu: [...cpu.values()].reduce((a, b) => a + b, 0)};
    },
    kill() { for (const pid of scan()) try { process.kill(pid, 'SIGKILL'); } catch { /* already gone */ } },
  };
}
