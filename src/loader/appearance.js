// The attributes that say how the element looks. They apply with or without a trace.

/** @type {Record<string, string[]>} */
const CHOICES = {theme: ['light', 'dark'], chrome: ['full', 'compact', 'none']};

/**
 * @param {string | null} height A CSS length, or a number of pixels.
 * @returns {string | null} Null if it is neither.
 */
export function cssHeight(height) {
  const length = /^[\d.]+$/.test(height?.trim() ?? '') ? `${height?.trim()}px` : height ?? '';
  return CSS.supports('height', length) ? length : null;
}

/**
 * @param {Element} element
 * @returns {string} What is wrong with its attributes, if anything is.
 */
export function appearanceError(element) {
  /** @type {(name: string, isValid: (value: string) => boolean, expected: string) => string[]} */
  const check = (name, isValid, expected) => {
    const value = element.getAttribute(name);
    return !value || isValid(value) ? [] : [`The attribute ${name}="${value}" should be ${expected}.`];
  };
  return [
    ...Object.entries(CHOICES).flatMap(([name, choices]) =>
      check(name, (value) => choices.includes(value), `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`)),
    ...check('height', (value) => cssHeight(value) !== null, 'a CSS length or a number of pixels'),
  ].join(' ');
}
