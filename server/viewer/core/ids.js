/** crypto.randomUUID is missing on a page that is served over plain HTTP. */
export const newId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

/**
 * Returns an idempotency key that stays the same until the id or the content changes.
 * @param {string} id
 * @param {string} content
 */
export function keyFor(id, content) {
  let hash = 0;
  for (let i = 0; i < content.length; i++) hash = (Math.imul(hash, 31) + content.charCodeAt(i)) >>> 0;
  return `${id}-${content.length}-${hash}`;
}
