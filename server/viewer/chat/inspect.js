import { api, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { action, copy, dialog } from "../parts/action.js";
import { code } from "../parts/code.js";
import { asCurl } from "./request.js";

/**
 * The buttons that show or copy what Send would send.
 * @param {() => Promise<JsonObject[]>} read returns a request for each model
 */
export function inspectors(read) {
  const slot = h("div");
  const preview = action("Show what would be sent", slot, async () => {
    /** @type {JsonObject[]} */
    const wires = await Promise.all((await read()).map((request) => post(api`requests/preview`, request)));
    await dialog("What the provider would be sent", [h("div", "columns", ...wires.map((wire) => code(wire)))], {
      wide: true,
    });
  });

  /** @param {string} format @param {(request: JsonObject) => string} write */
  function copier(format, write) {
    const element = action(`Copy as ${format}`, slot, async () => copy(write((await read())[0]), element));
    return element;
  }
  return h(
    "div",
    "form inspectors",
    h(
      "div",
      "row",
      preview,
      copier("JSON", (request) => JSON.stringify(request, null, 2)),
      copier("curl", asCurl),
    ),
    slot,
  );
}
