import { h } from "./dom.js";

// The Markdown that models write, as nodes. HTML in it stays text. Every pattern
// is bounded, so that no message can make the page spin.

const inlinePattern =
  /`([^`\n]{1,2000})`|\*\*([^\n]{1,500}?)\*\*|~~([^~\n]{1,500})~~|(?<![\w*])[*_]([^\s*_][^*_\n]{0,300})[*_](?![\w*])|(!?)\[([^[\]\n]{0,300})\]\(([^\s()]{1,2000})\)|(https?:\/\/[^\s<>()]{1,2000}[^\s<>().,;:!?])/g;
const listItem = /^( {0,20})([-*+]|\d{1,9}[.)]) +/;
const fence = /^ {0,8}(`{3,}|~{3,})/;
const startsBlock = /^( {0,8}(```|~~~)|#{1,6} |>| {0,20}([-*+]|\d{1,9}[.)]) )/;
const deepest = 8;

/** Only web and mail addresses become links. @param {string} href @param {...Child} children */
export function link(href, ...children) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return h("span", {}, ...children);
  return h("a", { href, target: "_blank", rel: "noopener noreferrer", title: href }, ...children);
}

/** Loading an image would tell its host who reads this, so it takes a click. @param {string} href @param {string} [text] */
export const remoteImage = (href, text) => h("span", "chip", link(href, `Image, not loaded: ${text || href.slice(0, 60)}`));

/** @param {string} text @returns {Node} */
function inline(text, depth = 0) {
  const nodes = new DocumentFragment();
  let at = 0;
  for (const match of depth < deepest ? text.matchAll(inlinePattern) : []) {
    const [whole, code, strong, struck, stressed, image, label, href, bare] = match;
    nodes.append(text.slice(at, match.index));
    if (code) nodes.append(h("code", {}, code));
    else if (href) nodes.append(image ? remoteImage(href, label) : link(href, label));
    else if (bare) nodes.append(link(bare, bare));
    else nodes.append(h(strong ? "strong" : struck ? "del" : "em", {}, inline(strong || struck || stressed, depth + 1)));
    at = match.index + whole.length;
  }
  nodes.append(text.slice(at));
  return nodes;
}

/** @param {string[]} lines */
function grid(lines) {
  const cells = (/** @type {string} */ line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/, 100).map((cell) => cell.trim().replaceAll("\\|", "|"));
  const styles = cells(lines[1] ?? "").map((rule) => (/^-+:$/.test(rule) ? "number" : ""));
  const row = (/** @type {string} */ line, /** @type {"th" | "td"} */ tag) => h("tr", {}, ...cells(line).map((cell, i) => h(tag, styles[i], inline(cell))));
  const body = h("tbody");
  for (const line of lines.slice(2)) body.append(row(line, "td"));
  return h("div", "scroll", h("table", {}, h("thead", {}, row(lines[0], "th")), body));
}

/** @param {string[]} lines @param {number} depth */
function list(lines, depth) {
  const [, indent, marker] = listItem.exec(lines[0]) ?? ["", "", "-"];
  /** @type {string[][]} */
  const items = [];
  for (const line of lines) {
    const start = listItem.exec(line);
    if (start && start[1].length <= indent.length) items.push([line.slice(start[0].length)]);
    else items[items.length - 1].push(line.replace(/^ {1,4}/, ""));
  }
  const element = /\d/.test(marker) ? h("ol", { start: parseInt(marker, 10) }) : h("ul");
  for (const item of items) element.append(h("li", {}, blocks(item, depth + 1)));
  return element;
}

/** @param {string[]} lines @param {number} depth @returns {Node} */
function blocks(lines, depth) {
  const nodes = new DocumentFragment();
  let at = 0;
  /** Takes this line and those after it that pass a test. @param {(line: string) => boolean} test */
  const take = (test) => {
    const start = at++;
    while (at < lines.length && test(lines[at])) at++;
    return lines.slice(start, at);
  };
  while (at < lines.length) {
    const line = lines[at];
    const mark = fence.exec(line)?.[1];
    if (!line.trim()) {
      at++;
    } else if (mark) {
      nodes.append(h("pre", { tabIndex: 0 }, take((next) => !next.trim().startsWith(mark)).slice(1).join("\n")));
      at++;
    } else if (/^#{1,6} /.test(line)) {
      nodes.append(h(line.startsWith("###") ? "h4" : "h3", {}, inline(lines[at++].replace(/^#+ /, ""))));
    } else if (/^(-{3,}|\*{3,})$/.test(line.trim())) {
      nodes.append(h("hr"));
      at++;
    } else if (line.startsWith(">") && depth < deepest) {
      nodes.append(h("blockquote", {}, blocks(take((next) => next.startsWith(">")).map((quoted) => quoted.replace(/^> ?/, "")), depth + 1)));
    } else if (listItem.test(line) && depth < deepest) {
      nodes.append(list(take((next) => listItem.test(next) || next.startsWith("  ")), depth));
    } else if (line.includes("|") && /^[\s|:-]+$/.test(lines[at + 1] ?? "") && lines[at + 1].includes("-")) {
      nodes.append(grid(take((next) => next.includes("|"))));
    } else {
      nodes.append(h("p", {}, inline(take((next) => next.trim() !== "" && !startsBlock.test(next)).join("\n"))));
    }
  }
  return nodes;
}

/** @param {string} text */
export const markdown = (text) => h("div", "prose", text.length > 200_000 ? h("p", {}, text) : blocks(text.split(/\r?\n/), 0));
