import { readJSON, submit } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { paced } from "../core/timing.js";
import { copyButton } from "./action.js";
import { link, remoteImage } from "./widgets.js";

// The server parses Markdown into a tree, and this builds nodes from it. Only the tags and attributes that are named
// here are used. Until its tree has come, or if it never does, a text is shown as it was written.

// The server's limits, in bytes.
const longestText = 200_000;
const batchBytes = 4 * longestText;
const batchTexts = 200;

const longestParse = 20_000;

/** @type {(keyof HTMLElementTagNameMap)[]} */
const plainTags = [
  "p",
  "em",
  "strong",
  "del",
  "code",
  "ul",
  "li",
  "blockquote",
  "hr",
  "br",
  "thead",
  "tbody",
  "tr",
  "span",
];
const classes = ["verbatim", "comment", "keyword", "string", "literal", "key", "inserted", "deleted"];
/** In these, white space only separates blocks. */
const containers = ["ul", "ol", "blockquote", "table", "thead", "tbody", "tr"];
const block = /^(p|pre|ul|ol|blockquote|table|hr|h\d)$/;

/** @param {MarkdownNode} node @returns {string} */
const textIn = (node) => node.text ?? (node.children ?? []).map(textIn).join("");

/** A paragraph keeps its line breaks, so those that only lay out the HTML must go. @param {MarkdownNode} parent */
function childrenOf({ tag = "", children = [] }) {
  const nodes = new DocumentFragment();
  for (const [i, child] of children.entries()) {
    const isBetweenBlocks =
      containers.includes(tag) || [children[i - 1], children[i + 1]].some((n) => block.test(n?.tag ?? ""));
    if (child.text === "\n" && isBetweenBlocks) continue;
    const followsBreak = child.text && children[i - 1]?.tag === "br";
    nodes.append(followsBreak ? textIn(child).replace(/^\n/, "") : build(child));
  }
  return nodes;
}

/** @param {MarkdownNode} node @returns {Node | string} */
function build(node) {
  const { tag, attributes = {} } = node;
  switch (tag) {
    case undefined:
      return node.text ?? "";
    case "a":
      return link(attributes.href ?? "", childrenOf(node));
    case "img":
      return remoteImage(attributes.src ?? "", attributes.alt);
    case "input": {
      const isDone = "checked" in attributes;
      return h("input", {
        type: "checkbox",
        defaultChecked: isDone,
        disabled: true,
        ariaLabel: isDone ? "Done" : "To do",
      });
    }
    case "ol":
      return h("ol", attributes.start ? { start: Number(attributes.start) } : {}, childrenOf(node));
    case "pre":
      return h(
        "div",
        "listing",
        h("pre", { tabIndex: 0 }, childrenOf(node)),
        copyButton(() => textIn(node)),
      );
    case "table":
      return h("div", { className: "scroll", tabIndex: 0 }, h("table", {}, childrenOf(node)));
    case "th":
    case "td":
      return h(tag, { align: attributes.align ?? "left" }, childrenOf(node));
    case "h1":
    case "h2":
    case "h3":
    case "h4":
    case "h5":
    case "h6": // they are below the page's heading and the turn's
      return h(tag, { ariaLevel: String(Math.max(3, Number(tag[1]) + 1)) }, childrenOf(node));
  }
  const plain = plainTags.find((name) => name === tag);
  if (!plain) return childrenOf(node);
  return h(plain, classes.includes(attributes.class) ? attributes.class : {}, childrenOf(node));
}

/** @param {MarkdownNode[]} tree */
const nodesOf = (tree) => childrenOf({ children: tree });

/** @param {string} text */
export const verbatim = (text) => h("p", "verbatim", text);

/** @param {string} text */
const bytesOf = (text) => new Blob([text]).size;

/** @param {string[]} texts @returns {Promise<MarkdownNode[][]>} */
async function parse(texts) {
  const body = { texts: texts.map((text) => text.toWellFormed()) };
  return readJSON(await submit("viewer/markdown", body, { signal: AbortSignal.timeout(longestParse) }));
}

/** What waits to be parsed. @type {{text: string, element: HTMLElement}[]} */
const queue = [];
let drawing = Promise.resolve();

/** Takes as much from the queue as one request may hold. */
function takeBatch() {
  let length = 0;
  let bytes = 0;
  for (const { text } of queue.slice(0, batchTexts)) {
    bytes += bytesOf(text);
    if (bytes > batchBytes) break;
    length++;
  }
  return queue.splice(0, length);
}

async function drawQueue() {
  while (queue.length > 0) {
    const batch = takeBatch();
    const trees = await parse(batch.map(({ text }) => text)).catch(() => []);
    for (const [i, tree] of trees.entries()) fill(batch[i].element, nodesOf(tree));
  }
}

/** Returns once all that was asked for so far has been drawn. */
export const markdownDrawn = () => drawing;

/** The last that was parsed of a stream. It stands in for the whole reply, which would otherwise flicker. */
let streamed = { text: "", tree: /** @type {MarkdownNode[]} */ ([]) };

/** @param {string} text */
export function markdown(text) {
  const element = h("div", "prose", verbatim(text));
  if (bytesOf(text) > longestText) return element;

  if (streamed.text && text.startsWith(streamed.text)) {
    fill(element, nodesOf(streamed.tree), text !== streamed.text && verbatim(text.slice(streamed.text.length)));
  }
  queue.push({ text, element });
  drawing = drawing.then(drawQueue);
  return element;
}

/** Markdown that is still arriving. */
export class LiveMarkdown {
  element = h("div", "prose");
  text = "";

  /** @param {string} piece */
  append(piece) {
    if (!this.text) fill(this.element, verbatim(piece));
    this.text += piece;
    this.draw();
  }

  draw = paced(async () => {
    const { text } = this;
    const [tree] = bytesOf(text) > longestText ? [] : await parse([text]).catch(() => []);
    if (tree) streamed = { text, tree };
    fill(this.element, tree ? nodesOf(tree) : verbatim(text));
  });
}
