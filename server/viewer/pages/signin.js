import { h } from "../core/dom.js";
import { setApiKey } from "../core/key.js";
import { code } from "../parts/code.js";
import { field, note, problem } from "../parts/widgets.js";

/** @param {{hadKey: boolean, wasSignedIn: boolean}} before */
function cause({ hadKey, wasSignedIn }) {
  if (hadKey && wasSignedIn)
    return "Your key was revoked or has expired. Sign in with another, and you are back where you were.";
  if (hadKey) return "That key is unknown or revoked, or has expired.";
  return wasSignedIn ? "This server now needs you to sign in." : "";
}

/** @param {{hadKey: boolean, wasSignedIn: boolean}} before @param {() => void} onKey */
export function signInPage(before, onKey) {
  const key = h("input", {
    id: "key",
    type: "password",
    autocomplete: "off",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  const why = cause(before);
  const form = h(
    "form",
    "card form signin",
    h("h1", {}, "Sign in"),
    why && problem(why),
    field("API key", key),
    h("button", "primary", "Sign in"),
    note("The server's operator can make a key that sees and does everything:"),
    code("agx keys create --name YOU --scope admin"),
    note("A key with other scopes sees only what belongs to its owner."),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    setApiKey(key.value.trim());
    onKey();
  };
  return [form];
}
