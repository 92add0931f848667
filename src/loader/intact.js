// A sign-in page, or a host that answers every address with its home page, gives status 200 and the wrong file.

/**
 * Whether `contents` can be the file of that name in the build's folder, which holds only wasm and JavaScript.
 * @param {string} name
 * @param {Blob} contents
 */
export async function isIntact(name, contents) {
  const start = await contents.slice(0, 1024).text();
  return name.endsWith('.wasm') ? start.startsWith('\0asm') : /^\s*[^\s<]/.test(start);
}
