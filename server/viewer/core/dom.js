// Everything is built from nodes. No string is ever read as HTML, and the page's policy forbids it.

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[K], "style">> | string} [properties] or a class
 * @param {...Child} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {...Child} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter(isShown));
  return element;
}

/** @param {Child} child @returns {child is Node | string} */
export const isShown = (child) => child !== false && child !== undefined && child !== "";

/**
 * Fills an element, unless it already looks so. What has not changed then keeps its focus and its selection.
 * @param {Element} element
 * @param {...Child} children
 */
export function refill(element, ...children) {
  const next = fill(/** @type {Element} */ (element.cloneNode()), ...children);
  if (!next.isEqualNode(element)) element.replaceChildren(...next.childNodes);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** An element whose children are entries. Those that stay are not drawn again. */
export class KeyedList {
  /** @type {Map<string, HTMLElement>} */
  nodes = new Map();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  /** @param {Entry[]} entries */
  show(entries) {
    const next = new Map(entries.map((entry) => [entry.key, this.nodes.get(entry.key) ?? entry.draw()]));
    for (const [key, node] of this.nodes) {
      if (!next.has(key)) node.remove();
    }
    this.nodes = next;

    let cursor = this.element.firstChild;
    for (const node of next.values()) {
      if (node === cursor) cursor = node.nextSibling;
      else this.element.insertBefore(node, cursor);
    }
  }
}
