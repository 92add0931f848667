// Copies what the element needs into a site. The examples are only for the standalone page, and the types for editors.
import fs from 'node:fs';
import path from 'node:path';
import {SCRIPT} from '../loader/single-file.js';
import {cannot} from './failure.js';
import {LOADER, SITE, buildFolder, isBuildFolder} from './package.js';
import {replaceFile} from './replace.js';

/** It is left in a build's folder, and a folder without it is never changed. */
const MARKER = '.copied-by-spanloom';

/** @param {string} name */
const isBuildFile = (name) => name === SCRIPT || /^(app|worker)(_\w+)?\.wasm$/.test(name);

/** @param {Buffer} contents */
const isLoader = (contents) => contents.includes('spanloom-viewer') && /\.\/build-[0-9a-f]+\/app\.wasm/.test(contents.toString());

/** @param {string} file */
const entryAt = (file) => fs.lstatSync(file, {throwIfNoEntry: false});

/**
 * A file that somebody else has put in such a folder stays, and so does the folder.
 * @param {string} folder
 * @param {string} current
 */
function removeOlderBuilds(folder, current) {
  for (const entry of fs.readdirSync(folder, {withFileTypes: true})) {
    const build = path.join(folder, entry.name);
    const isOurs = entry.isDirectory() && isBuildFolder(entry.name) && fs.existsSync(path.join(build, MARKER));
    if (!isOurs || entry.name === current) continue;
    for (const name of [...fs.readdirSync(build).filter(isBuildFile), MARKER]) fs.rmSync(path.join(build, name));
    if (fs.readdirSync(build).length === 0) fs.rmdirSync(build);
  }
}

/**
 * Throws if the file is somebody else's.
 * @param {string} folder
 * @param {string} name
 * @param {Buffer} contents
 */
function needsWriting(folder, name, contents) {
  const file = path.join(folder, name), entry = entryAt(file);
  if (!entry) return true;
  if (!entry.isFile()) throw new Error(`${name} exists, and is not a regular file.`);
  const old = fs.readFileSync(file);
  if (old.equals(contents)) return false;
  if (name === LOADER ? isLoader(old) : fs.existsSync(path.join(path.dirname(file), MARKER))) return true;
  throw new Error(`${name} exists, and Spanloom did not write it.`);
}

/** @param {string} folder */
export async function copyViewer(folder) {
  const build = buildFolder(), target = path.join(folder, build);
  // The loader goes last, so that a site being served never names files that are not there yet.
  const names = [...fs.readdirSync(path.join(SITE, build)).map((name) => path.join(build, name)), LOADER];
  try {
    fs.mkdirSync(folder, {recursive: true});
    if (fs.realpathSync(folder) === fs.realpathSync(SITE)) throw new Error('that is where the files come from.');
    if (entryAt(target)?.isDirectory() === false) throw new Error(`${build} exists, and is not a folder.`);
    // Not copyFile, which would pass on the mode of a read-only installation.
    const files = names.map((name) => ({name, contents: fs.readFileSync(path.join(SITE, name))}))
      .filter(({name, contents}) => needsWriting(folder, name, contents));
    fs.mkdirSync(target, {recursive: true});
    if (fs.readdirSync(target).length === 0) {
      await replaceFile(path.join(target, MARKER), '`spanloom --copy` removes this folder when it copies another release.\n');
    }
    for (const {name, contents} of files) await replaceFile(path.join(folder, name), contents);
    removeOlderBuilds(folder, build);
  } catch (error) {
    throw cannot(`copy to ${folder}`, error);
  }
}
