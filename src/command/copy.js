// Copies what the element needs into a site. The examples are only for the standalone page, and the types for editors.
import fs from 'node:fs';
import path from 'node:path';
import {cannot} from './failure.js';
import {LOADER, SITE, buildFolder, isBuildFolder} from './package.js';

/** It is left in a build's folder, and a folder without it is never removed. */
const MARKER = '.copied-by-spanloom';

/**
 * @param {string} folder
 * @param {string} current
 */
function removeOlderBuilds(folder, current) {
  for (const entry of fs.readdirSync(folder, {withFileTypes: true})) {
    const build = path.join(folder, entry.name);
    const isOurs = entry.isDirectory() && isBuildFolder(entry.name) && fs.existsSync(path.join(build, MARKER));
    if (isOurs && entry.name !== current) fs.rmSync(build, {recursive: true});
  }
}

/** @param {string} folder */
export function copyViewer(folder) {
  const build = buildFolder();
  // The loader goes last, so that a site being served never names files that are not there yet.
  const names = [...fs.readdirSync(path.join(SITE, build)).map((name) => path.join(build, name)), LOADER];
  try {
    fs.mkdirSync(path.join(folder, build), {recursive: true});
    if (fs.realpathSync(folder) === fs.realpathSync(SITE)) throw new Error('that is where the files come from.');
    fs.writeFileSync(path.join(folder, build, MARKER), '`spanloom --copy` removes this folder when it copies another release.\n');
    // Not copyFile, which would pass on the mode of a read-only installation.
    for (const name of names) fs.writeFileSync(path.join(folder, name), fs.readFileSync(path.join(SITE, name)));
    removeOlderBuilds(folder, build);
  } catch (error) {
    throw cannot(`copy to ${folder}`, error);
  }
}
