import { h } from "../core/dom.js";
import { isObject } from "../core/json.js";
import { withVisibleOrder } from "./code.js";

/** @typedef {{path: string, before?: string, after?: string}} Change with each value as JSON, if there is one */

/** @param {JsonObject} object @param {string} key */
const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

/** @param {Json | undefined} before @param {Json | undefined} after @returns {Change[]} */
export function changesBetween(before, after, path = "") {
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(before), ...Object.keys(after)]);
    return [...keys].flatMap((key) => changesBetween(own(before, key), own(after, key), path ? `${path}.${key}` : key));
  }
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((item, i) => changesBetween(item, after[i], `${path}[${i}]`));
  }
  const change = { path, before: JSON.stringify(before), after: JSON.stringify(after) };
  return change.before === change.after ? [] : [change];
}

/** @param {Change} change */
function changeView({ path, before, after }) {
  const was = before && h("del", {}, withVisibleOrder(before));
  const is = after && h("ins", {}, withVisibleOrder(after));
  const name = h("code", {}, withVisibleOrder(path));
  if (was && is) return h("li", {}, name, " changed from ", was, " to ", is);
  return was ? h("li", {}, name, " removed, was ", was) : h("li", {}, name, " added as ", is);
}

/**
 * Lists what an edit changed, or returns nothing if it is no change.
 * @param {Json | undefined} before
 * @param {Json | undefined} after
 */
export function changesView(before, after) {
  const changes = changesBetween(before, after);
  return changes.length > 0 && h("ul", "changes", ...changes.map(changeView));
}
