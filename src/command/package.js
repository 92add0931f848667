// The files that come with the command.
import fs from 'node:fs';
import path from 'node:path';
import {fileURLToPath} from 'node:url';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The static site. */
export const SITE = path.join(ROOT, 'dist');
export const LOADER = 'spanloom.js';

/** @param {string} name */
export const isBuildFolder = (name) => /^build-[0-9a-f]+$/.test(name);

/** @returns {string} */
export const version = () => JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8')).version;

/** The name of the site's folder of all that the loader fetches. */
export function buildFolder() {
  const name = fs.existsSync(SITE) && fs.readdirSync(SITE).find(isBuildFolder);
  if (!name) throw new Error('The viewer has not been built. Run ./dev build in a checkout, or install again and let npm run scripts.');
  return name;
}
