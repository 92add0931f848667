// For the tests of exported pages, whether the page or the command wrote them.
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import {gunzipSync} from 'node:zlib';

/** The files that a page holds beside its viewer, taken out as docs/sharing.md says. */
export function embeddedFiles(html) {
  const parts = new Map();
  for (const [, name, text] of html.matchAll(/<script type="application\/gzip" data-file="(trace[-\d]*)">([^<]*)</g)) {
    parts.set(name, [...parts.get(name) ?? [], Buffer.from(text, 'base64')]);
  }
  return [...parts.values()].map((pieces) => gunzipSync(Buffer.concat(pieces)));
}

/** Writes the folder `words`: a real experiment, its binary and its source, among private files that hold "SECRET". */
export function writeProject(parent) {
  const folder = path.join(parent, 'words');
  fs.mkdirSync(path.join(folder, '.git'), {recursive: true});
  execFileSync('tar', ['xzf', 'assets/examples/words.tar.gz', '-C', parent]);
  for (const name of ['.env', '.git/config', 'other.cpp', 'words.er/notes']) fs.writeFileSync(path.join(folder, name), 'SECRET');
  return folder;
}
