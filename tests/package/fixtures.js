// Gives tests the package as a user gets it: packed, and installed in an empty folder.
import {execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import {stripVTControlCharacters} from 'node:util';
import {test as base, expect} from '@playwright/test';

/** npm may not ask a registry, and knows nothing of the `npx` that started the tests. */
export const USER_ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|FORCE_COLOR$)/i.test(name))),
  PATH: [path.resolve('node_modules/.bin'), process.env.PATH].join(path.delimiter),
  npm_config_offline: 'true',
  npm_config_yes: 'false',
};

export function run(cwd, program, ...args) {
  return execFileSync(program, args, {cwd, env: USER_ENV, encoding: 'utf8', stdio: 'pipe'});
}

export function write(folder, name, contents) {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), {recursive: true});
  fs.writeFileSync(file, contents);
  return file;
}

/** Waits for the exact picture of a trace of so many slices. */
export async function expectTrace(page, slices) {
  const element = page.locator('spanloom-viewer');
  await element.scrollIntoViewIfNeeded();
  await expect(element.locator('.entry').first()).toBeVisible();
  await expect(element).toHaveJSProperty('busy', false);
  expect((await element.evaluate((viewer) => viewer.summary())).slices).toBe(slices);
}

/** Outside the repository, so that nothing is found in its node_modules by accident. */
async function withFolder(use) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'spanloom test '));
  await use(folder);
  fs.rmSync(folder, {recursive: true});
}

/* eslint-disable no-empty-pattern -- Playwright reads a fixture's needs from this pattern */
export const test = base.extend({
  folder: ({}, use) => withFolder(use),

  tarball: [({}, use) => withFolder((folder) => {
    const name = run('.', 'npm', 'pack', '--ignore-scripts', '--silent', '--pack-destination', folder).trim();
    return use(path.join(folder, name));
  }), {scope: 'worker'}],

  // The path of the installed command. The script git-install names one of its own.
  command: [process.env.SPANLOOM_COMMAND ?? (({tarball}, use) => withFolder((folder) => {
    run(folder, 'npm', 'install', '--prefix', '.', tarball);
    return use(path.join(folder, 'node_modules/.bin/spanloom'));
  })), {scope: 'worker'}],

  // Starts a server for the length of the test, and resolves once it has printed its address.
  startServer: async ({folder}, use) => {
    const children = [];
    await use((program, args, env) => new Promise((resolve, reject) => {
      const child = spawn(program, args, {cwd: folder, env: {...USER_ENV, ...env}}), server = {stdout: '', stderr: ''};
      children.push(child);
      child.stderr.on('data', (text) => server.stderr += text);
      child.stdout.on('data', (text) => {
        server.url = stripVTControlCharacters(server.stdout += text).match(/(http:\S+)\s/)?.[1];
        if (server.url) resolve(server);
      });
      child.on('error', reject).on('close', () => reject(new Error(`${program} ended: ${server.stderr}`)));
    }));
    await Promise.all(children.map((child) => child.kill() && once(child, 'exit')));
  },
});

export {expect};
