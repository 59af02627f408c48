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
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} page @param {string} [id] @param {Record<string, string>} [query] */
export function address(page, id = "", query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${id && "/" + encodeURIComponent(id)}${search && "?" + search}`;
}

/** @param {string} href @param {string} text */
export const linkButton = (href, text) => h("a", { className: "button", href }, text);

/** @param {string} [status] */
export const badge = (status) => (status ? h("span", `badge ${status.replace(/\W/g, "")}`, status) : "");

/** @param {string} title @param {Child} [subtitle] @param {...Child} actions */
export const heading = (title, subtitle, ...actions) =>
  h("div", "heading", h("div", {}, h("h1", {}, title), subtitle && h("p", "muted", subtitle)), h("div", "actions", ...actions));

/** @param {string} title @param {string} advice @param {...Child} more */
export const empty = (title, advice, ...more) => h("div", "card empty", h("h2", {}, title), h("p", "muted", advice), ...more);

/** @param {unknown} error */
export const problem = (error) => h("p", { className: "notice failed", role: "alert" }, error instanceof Error ? error.message : String(error));

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", "field", h("span", {}, label), control);

/** @param {[string, string][]} figures */
export const stats = (figures) => h("dl", "stats", ...figures.map(([name, value]) => h("div", "card", h("dt", {}, name), h("dd", {}, value))));

/** @param {string} label @param {[string, string][]} options @param {string} chosen @param {(value: string) => void} onChoose */
export function choice(label, options, chosen, onChoose) {
  const select = h("select", { ariaLabel: label }, ...options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
  select.onchange = () => onChoose(select.value);
  return select;
}

/** A section that is built only once it is opened. @param {Child} summary @param {() => Node} build @param {string} [className] */
export function fold(summary, build, className = "") {
  const details = h("details", className, h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(build()), { once: true });
  return details;
}

/** A column whose name begins with # holds numbers. @param {string[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const style = (/** @type {number} */ i) => (columns[i].startsWith("#") ? "number" : "");
  const cell = (/** @type {Child} */ content, /** @type {number} */ i) => h("td", style(i), content);
  const head = h("tr", {}, ...columns.map((name, i) => h("th", { className: style(i), scope: "col" }, name.replace("#", ""))));
  const body = rows.map((row) => h("tr", {}, ...row.map(cell)));
  for (const row of body) [...row.cells].forEach((td, i) => (td.dataset.name = columns[i].replace("#", "")));
  return h("div", "card list", h("table", {}, h("thead", {}, head), h("tbody", {}, ...body)));
}

/** A button that is disabled while it works, and reports a failure in a slot. @param {string} text @param {HTMLElement} slot @param {() => Promise<unknown>} work */
export function action(text, slot, work, className = "") {
  const button = h("button", { type: "button", className }, text);
  button.onclick = async () => {
    button.disabled = true;
    fill(slot);
    try {
      await work();
    } catch (error) {
      fill(slot, problem(error));
    }
    button.disabled = false;
  };
  return button;
}

/** Runs draw at most once a frame. @param {() => void} draw */
export function throttled(draw) {
  let pending = false;
  return () => {
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      draw();
    });
  };
}
