// Work that can wait does so while the user zooms or pans. On two cores it would cost them frames.

/** In milliseconds. */
const POLLING = 250;

/**
 * @param {HTMLElement} viewer
 * @param {number} length In milliseconds.
 * @returns {() => Promise<void>} It waits until the view has not changed for that long.
 */
export function restOf(viewer, length) {
  let changedAt = performance.now();
  for (const type of ['spanloom-progress', 'spanloom-view']) viewer.addEventListener(type, () => changedAt = performance.now());
  return async () => {
    while (performance.now() - changedAt < length) await new Promise((done) => setTimeout(done, POLLING));
  };
}
