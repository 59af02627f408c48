import { fill, h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { button, copyButton, download } from "./action.js";
import { Turn } from "./message.js";
import { note } from "./widgets.js";

const shownVectors = 20;
const shownNumbers = 6;

/** @param {number[]} a @param {number[]} b */
const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);

/** @param {number[]} a @param {number[]} b */
const cosine = (a, b) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));

/** @param {number[][]} vectors @param {() => Promise<StoredRequest>} loadRequest has their texts */
export function vectorsView(vectors, loadRequest) {
  const shown = vectors.slice(0, shownVectors);
  const labels = shown.map((_, i) => h("p", "verbatim", `Text ${i + 1}`));
  loadRequest().then(
    ({ input = [] }) => {
      const texts = [input].flat().slice(0, shownVectors);
      for (const [i, text] of texts.entries()) fill(labels[i] ?? h("p"), text.slice(0, 300));
    },
    () => {},
  ); // the numbers have to do

  const rows = shown.map((vector, i) => {
    const numbers = vector.slice(0, shownNumbers).map((value) => value.toFixed(4));
    const rest = vector.length > shownNumbers ? ", …" : "";
    return h(
      "li",
      {},
      labels[i],
      h("code", {}, `[${numbers.join(", ")}${rest}]`),
      i > 0 && h("small", "muted", ` Similarity to the first: ${cosine(vectors[0], vector).toFixed(3)}`),
    );
  });

  const turn = new Turn(`${counted(vectors.length, "vector")} of ${counted(vectors[0].length, "dimension")}`);
  turn.tools.append(
    copyButton(() => JSON.stringify(vectors)),
    button("Save", () => download(JSON.stringify(vectors), "vectors.json"), "quiet"),
  );
  const more = vectors.length - shown.length;
  return turn.add(h("ol", "vectors", ...rows), more > 0 && note(`Save has ${counted(more, "more vector")}.`)).element;
}
