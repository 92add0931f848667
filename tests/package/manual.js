// Does what docs/embedding.md tells a reader to do.
import fs from 'node:fs';
import path from 'node:path';
import {run, write} from './fixtures.js';

const MANUAL = fs.readFileSync('docs/embedding.md', 'utf8');

/** Each code block under a heading, with the paragraph before it. */
function blocksOf(heading) {
  const section = MANUAL.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
  if (!section) throw new Error(`The manual has no section "${heading}".`);
  return [...section.matchAll(/(.*?)^```(\w+)\n(.*?)^```/gms)].map(([, before, language, code]) => ({before, language, code}));
}

function add(folder, name, code) {
  const file = path.join(folder, name), old = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
  write(folder, name, old.includes('</body>') ? old.replace('</body>', () => `${code}</body>`) : `${old}\n${code}`);
}

/** Shell blocks are run. Any other block is added to the file that the sentence before it ends with. */
export function follow(heading, folder) {
  for (const {before, language, code} of blocksOf(heading)) {
    const name = before.match(/`([^`]+)`:\s*$/)?.[1];
    if (language === 'sh') run(folder, 'sh', '-ec', code);
    else if (name) add(folder, name, code);
    else throw new Error(`The manual does not say where this goes:\n${code}`);
  }
}
