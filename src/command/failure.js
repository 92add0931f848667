// Errors as sentences.
import {getSystemErrorMap} from 'node:util';

/**
 * Text from a file must not reach the terminal as an escape sequence.
 * @param {string} text
 */
export const printable = (text) => text.replace(/\p{Cc}/gu, '\ufffd');

/** @param {unknown} error */
export function messageOf(error) {
  const {errno, message} = /** @type {NodeJS.ErrnoException} */ (error);
  const reason = errno && getSystemErrorMap().get(errno)?.[1];
  return reason ? `${reason}.` : message;
}

/**
 * @param {string} action Such as "read trace.json".
 * @param {unknown} cause
 */
export function cannot(action, cause) {
  return new Error(`Cannot ${action}: ${messageOf(cause)}`, {cause});
}

/**
 * A failed allocation traps without a word.
 * @param {Error} error
 */
export function engineFailure(error) {
  const isOutOfMemory = /^unreachable|capacity overflow|allocation failed/i.test(error.message);
  return new Error(isOutOfMemory ? 'This needs more than the 4 GB of memory that the engine can use.' : `The engine stopped: ${messageOf(error)}`);
}
