import { address } from "../core/address.js";
import { isEndUser } from "../core/caller.js";
import { h } from "../core/dom.js";
import { messageOf } from "../core/faults.js";
import { when } from "../core/format.js";

/** @param {string} href @param {string} text */
export const linkButton = (href, text) => h("a", { className: "button", href }, text);

/** @param {string} id is "" where there is no evaluation */
export const evaluationButton = (id) =>
  id && !isEndUser() && linkButton(address("evaluations", id), "Open its evaluation");

/** @param {string} [text] @param {string} [status] gives it its colour */
export const badge = (text, status = text) => (status ? h("span", `badge ${status.replace(/\W/g, "")}`, text) : "");

/** A workflow that sleeps is queued for later. @param {Run} run */
export function runBadge({ status, wake_at: wakes, retry_at: retries }) {
  const isAsleep = status === "queued" && !retries && wakes && Date.parse(wakes) > Date.now();
  return badge(isAsleep ? `sleeping until ${when(wakes)}` : status, isAsleep ? "sleeping" : status);
}

/** @param {string} title @param {Child} [subtitle] @param {...Child} actions */
export const heading = (title, subtitle, ...actions) =>
  h(
    "div",
    "heading",
    h("div", {}, h("h1", {}, title), subtitle && h("p", "muted", subtitle)),
    h("div", "actions", ...actions),
  );

/** @param {string} title @param {string} advice @param {...Child} more */
export const empty = (title, advice, ...more) =>
  h("div", "card empty", h("h2", {}, title), advice && h("p", "muted", advice), ...more);

/** What has just gone wrong. A screen reader says it at once. @param {unknown} error */
export const problem = (error) => h("p", { className: "notice failed", role: "alert" }, messageOf(error));

/** What went wrong in the past. @param {string} text */
export const failure = (text) => h("p", "notice failed", text);

/** @param {...Child} content */
export const caution = (...content) => h("p", "notice waiting", ...content);

/** @param {...Child} content */
export const note = (...content) => h("p", "muted", ...content);

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", "field", h("span", {}, label), control);

/** @param {string} label @param {HTMLInputElement} box */
export const checkField = (label, box) => h("label", "check", box, label);

/** @param {[string, Child][]} figures */
export const stats = (figures) =>
  h("dl", "stats", ...figures.map(([name, value]) => h("div", "card", h("dt", {}, name), h("dd", {}, value))));

/** @param {[value: string, text: string][]} options @param {string} [chosen] is added if it is not among them */
export function menu(options, chosen = options[0][0]) {
  const isListed = options.some(([value]) => value === chosen);
  const all = isListed ? options : [...options, [chosen, chosen]];
  return h("select", {}, ...all.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/**
 * A section that is built each time that it is opened.
 * @param {Child} summary
 * @param {() => Node | Promise<Node>} build
 */
export function fold(summary, build, className = "") {
  const title = h("summary", {}, summary);
  const details = h("details", className, title);
  details.ontoggle = async () => {
    const content = details.open && (await Promise.resolve(build()).catch(problem));
    while (title.nextSibling) title.nextSibling.remove();
    if (content) details.append(content);
  };
  return details;
}

/** Only web and mail addresses become links. @param {string} href @param {...Child} children */
export function link(href, ...children) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return h("span", {}, ...children);
  return h("a", { href, target: "_blank", rel: "noopener noreferrer", title: href }, ...children);
}

/**
 * Loading an image would tell its host who reads this, so it takes a click.
 * @param {string} href
 * @param {string} [text]
 */
export const remoteImage = (href, text) =>
  h("span", "chip", link(href, `Image, not loaded: ${text || href.slice(0, 60)}`));
