// From the command line to one task.
import {parseArgs} from 'node:util';

import {distinct} from './trace.js';

export const HELP = `Usage: spanloom [FILE...] [--baseline FILE]... [--state STATE] [--port N] [--no-open]
       spanloom FILE... --html OUT [--baseline FILE]... [--state STATE] [--with-binaries] [--with-sources]
       spanloom --copy DIR
       spanloom report | top | query | diff | export ...

Shows traces and profiles in the browser, merged into one. Nothing leaves this machine.
A FILE may also be a folder, or a binary, source file or source map that a profile refers to.

  --baseline F     compare with this file; repeat it for each run
  --html OUT       write the viewer and the traces as one HTML file that needs no network
  --with-binaries  add the profile's binaries to that file
  --with-sources   add the profile's source files and source maps to that file
  --state STATE    start with this view: what follows "state=" in a link
  --copy DIR       copy the files that <spanloom-viewer> needs into a site
  --port N         serve on this port of 127.0.0.1 (default: any free one)
  --no-open        print the address, but start no browser
  --help           print this
  --version        print the version

These answer in the terminal, and each has its own --help:

  report           what was recorded, the findings and the top functions
  top              the functions, or other groups, that take the most
  query            the result of an SQL query
  diff             what changed since a baseline; it fails if something got slower
  export           the trace as Trace Event JSON, pprof, folded stacks or Parquet

The variable BROWSER names the browser to start.`;

/** The engine parses their arguments: see src/cli. */
const SUBCOMMANDS = ['report', 'top', 'query', 'diff', 'export'];

const FLAGS = /** @type {const} */ ({
  'baseline': {type: 'string', multiple: true},
  'html': {type: 'string'},
  'with-binaries': {type: 'boolean'},
  'with-sources': {type: 'boolean'},
  'state': {type: 'string'},
  'copy': {type: 'string'},
  'port': {type: 'string'},
  'no-open': {type: 'boolean'},
  'help': {type: 'boolean'},
  'version': {type: 'boolean'},
});

/**
 * @typedef {{task: 'help'} | {task: 'version'} | {task: 'copy', folder: string} | {task: 'subcommand', args: string[]}
 *   | {task: 'html', traces: string[], baseline: string[], out: string, state?: string, include: import('../loader/single-file.js').Include}
 *   | {task: 'serve', traces: string[], baseline: string[], state?: string, port: number, opensBrowser: boolean}} Options
 */

export class UsageError extends Error {}

/**
 * Node's own messages for these mistakes run to several lines.
 * @param {string[]} args
 */
function checkFlags(args) {
  for (const token of parseArgs({args, options: FLAGS, strict: false, tokens: true}).tokens) {
    if (token.kind !== 'option') continue;
    const {name, rawName, value, inlineValue} = token;
    if (!Object.hasOwn(FLAGS, name)) throw new UsageError(`There is no flag ${rawName}.`);
    if (FLAGS[/** @type {keyof typeof FLAGS} */ (name)].type === 'boolean') {
      if (inlineValue) throw new UsageError(`${rawName} takes no value.`);
    } else if (!value || !inlineValue && value.startsWith('-')) {
      throw new UsageError(`${rawName} needs a value.`);
    }
  }
}

/** @param {string} text */
function parsePort(text) {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new UsageError(`--port needs a number up to 65535, not "${text}".`);
  return Number(text);
}

/**
 * @param {string[]} args
 * @returns {Options}
 */
export function parseOptions(args) {
  if (SUBCOMMANDS.includes(args[0])) return {task: 'subcommand', args};
  checkFlags(args);
  const {values, positionals} = parseArgs({args, options: FLAGS, allowPositionals: true});
  const {html, state, copy, port} = values, [traces, baseline] = [positionals, values.baseline ?? []].map(distinct), trace = traces.at(0);
  if (values.help) return {task: 'help'};
  if (values.version) return {task: 'version'};
  if (traces.includes('')) throw new UsageError('The name of the file is empty.');
  if (baseline.length > 0 && !trace) throw new UsageError('--baseline needs a file to compare with it.');
  const include = {binaries: values['with-binaries'] ?? false, sources: values['with-sources'] ?? false};
  if (!html && (include.binaries || include.sources)) throw new UsageError('--with-binaries and --with-sources need --html.');
  if (copy) {
    if (trace || html || state || port) throw new UsageError('--copy takes a folder, and no file or other flag.');
    return {task: 'copy', folder: copy};
  }
  if (html) {
    if (!trace) throw new UsageError('--html needs a trace too: spanloom FILE --html OUT.');
    if (port) throw new UsageError('--html serves nothing, so it takes no --port.');
    return {task: 'html', traces, baseline, out: html, state, include};
  }
  if (state && !trace) throw new UsageError('--state needs a file to show.');
  return {task: 'serve', traces, baseline, state, port: parsePort(port ?? '0'), opensBrowser: !values['no-open']};
}
