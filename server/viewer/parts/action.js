import { byId, fill, h } from "../core/dom.js";
import { newId } from "../core/ids.js";
import { isRepeat } from "../core/steady.js";
import { code } from "./code.js";
import { problem } from "./widgets.js";

/** A button that takes no second click of a double click. @param {string} text @param {() => void} onPress */
export function button(text, onPress, className = "") {
  const element = h("button", { type: "button", className }, text);
  element.onclick = (click) => {
    if (!isRepeat(click) && element.ariaDisabled !== "true") onPress();
  };
  return element;
}

/** How far below its top a notice's first line ends, in pixels. */
const firstLineDepth = 28;

/** Shows an error where the reader can see it. @param {HTMLElement} slot @param {unknown} error */
export function report(slot, error) {
  fill(slot, problem(error));
  // Scrolling would move the button that was pressed, so it is kept for an error that is out of sight.
  const { x, y, width } = slot.getBoundingClientRect();
  const isInSight = slot.contains(document.elementFromPoint(x + width / 2, y + firstLineDepth));
  if (!isInSight) slot.scrollIntoView({ block: "nearest" });
}

/**
 * A button that cannot be pressed while it works, and reports a failure in a slot.
 * @param {string} text
 * @param {HTMLElement} slot
 * @param {() => Promise<unknown>} work
 */
export function action(text, slot, work, className = "") {
  const element = button(text, press, className);
  async function press() {
    element.ariaDisabled = "true"; // a button that is really disabled loses the focus
    fill(slot);
    try {
      await work();
    } catch (error) {
      report(slot, error);
    }
    element.ariaDisabled = null;
    // A button in a chat may go with its turn, and the next thing to do there is to write.
    const isOnNoControl = document.activeElement?.matches('body, [tabindex="-1"]');
    if (isOnNoControl && document.querySelector(".chat")) byId("prompt").focus({ preventScroll: true });
  }
  return element;
}

/**
 * Opens a dialog. It returns true once the button that accepts is pressed, and false if it is closed in any other way.
 * @param {string} title
 * @param {Child[]} content
 * @param {{accept?: string, decline?: string, style?: string, wide?: boolean}} [options]
 * @returns {Promise<boolean>}
 */
export function dialog(title, content, { accept, decline = "Close", style = "primary", wide } = {}) {
  const caption = h("h2", { id: "title-" + newId() }, title);
  const element = h("dialog", wide ? "wide" : "");
  const declines = button(decline, () => element.close());
  const accepts = accept && button(accept, () => element.close("accepted"), style);
  element.append(h("div", "form", caption, ...content, h("div", "row end", declines, accepts)));
  element.setAttribute("aria-labelledby", caption.id);

  document.body.append(element);
  element.showModal();
  const leaving = new AbortController();
  addEventListener("hashchange", () => element.close(), { signal: leaving.signal });
  return new Promise((resolve) => {
    element.onclose = () => {
      leaving.abort();
      element.remove();
      resolve(element.returnValue === "accepted");
    };
  });
}

/** Asks before what cannot be undone. @param {string} question @param {string} consequence @param {string} accept */
export const confirmed = (question, consequence, accept) =>
  dialog(question, [h("p", {}, consequence)], { accept, decline: "Go back", style: "danger" });

/**
 * Copies text, and says so on a button. With no clipboard, as over plain HTTP, it shows the text.
 * @param {string} text
 * @param {HTMLElement} pressed
 */
export async function copy(text, pressed) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    await dialog("Select this, and copy it", [code(text, { asWritten: true })], { wide: true });
    return;
  }
  const done = h("span", { className: "copied", role: "status" }, "Copied");
  pressed.append(done);
  setTimeout(() => done.remove(), 1500);
}

/** @param {() => string} text */
export function copyButton(text, label = "Copy") {
  const element = button(label, () => copy(text(), element), "quiet");
  return element;
}

/**
 * Has the browser save some bytes. They get no type, so that they cannot open as a page.
 * @param {BlobPart} bytes
 * @param {string} name
 */
export function download(bytes, name) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
