// Starts the user's browser.
import {spawn} from 'node:child_process';
import fs from 'node:fs';

/** @type {Partial<Record<NodeJS.Platform, string[]>>} */
const OPENERS = {darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler']};

/**
 * BROWSER is the path of a program, or a program and its arguments, where %s may stand for the address.
 * @param {string} url
 */
function commandFor(url) {
  const named = process.env.BROWSER?.trim();
  if (!named) return [...OPENERS[process.platform] ?? ['xdg-open'], url];
  if (fs.existsSync(named)) return [named, url];
  const words = named.split(/\s+/);
  return named.includes('%s') ? words.map((word) => word.replace('%s', () => url)) : [...words, url];
}

/** @param {string} url */
export function openBrowser(url) {
  const [program, ...args] = commandFor(url);
  const giveUp = () => console.error(`Could not open a browser with ${program}. Open the address above yourself.`);
  try {
    // Detached, so that Ctrl+C does not end the browser too.
    spawn(program, args, {stdio: 'ignore', detached: true}).on('error', giveUp).on('exit', (code) => code && giveUp()).unref();
  } catch {
    giveUp();
  }
}
