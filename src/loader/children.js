// The element's children: the steps of a tour, and the picture that stands in for the viewer.

/** @param {Element} viewer */
export const stepsOf = (viewer) => [...viewer.querySelectorAll(':scope > spanloom-step')];

/** @param {Element} viewer */
export const posterOf = (viewer) => viewer.querySelector(':scope > :is(img, picture)') ?? undefined;

/**
 * Shows the children until the viewer has started, or if it cannot.
 * @param {Element} viewer
 * @returns {HTMLElement}
 */
export function standIn(viewer) {
  const frame = Object.assign(document.createElement('div'), {className: 'stand-in'});
  for (const [className, children] of Object.entries({captions: stepsOf(viewer), picture: [posterOf(viewer) ?? []].flat()})) {
    if (children.length === 0) continue;
    const slot = frame.appendChild(Object.assign(document.createElement('slot'), {className}));
    slot.assign(...children);
  }
  return frame;
}

/**
 * The place of the step that an address leads to, or -1.
 * @param {Element} viewer
 * @param {Location | HTMLAnchorElement} address
 */
export function stepAt(viewer, {href, hash}) {
  const page = (/** @type {string} */ url) => url.replace(/#.*/s, '').replace(/\/(index\.html)?$/, '');
  if (!hash || page(href) !== page(location.href)) return -1;
  return stepsOf(viewer).findIndex(({id}) => id && new URL(`#${id}`, location.href).hash === hash);
}

/**
 * Calls `goTo` when the reader follows a link to one of the steps, or the page's address changes to one.
 * @param {Element} viewer
 * @param {(place: number) => void} goTo
 * @param {AbortSignal} signal Ends the listening.
 */
export function followLinks(viewer, goTo, signal) {
  /** @param {Location | HTMLAnchorElement} address */
  function follow(address) {
    const place = stepAt(viewer, address);
    if (place < 0) return false;
    goTo(place);
    viewer.scrollIntoView({block: 'nearest'});
    return true;
  }
  // It comes before the site's own router, which would scroll to the caption and tell nobody.
  document.addEventListener('click', (event) => {
    const link = event.composedPath().find((target) => target instanceof HTMLAnchorElement);
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey || !follow(link)) return;
    event.preventDefault();
    event.stopPropagation();
  }, {capture: true, signal});
  addEventListener('hashchange', () => follow(location), {signal});
}
