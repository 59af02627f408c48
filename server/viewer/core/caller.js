import { api, get, hasStatus } from "./api.js";
import { apiKey, borrowApiKey } from "./key.js";

/** Who is signed in. Every page is drawn after identify has set it. @type {Caller} */
export let caller = { owner: "", scopes: [] };

/** Asks the server who the caller is. It fails with status 401 if a key is needed. */
export async function identify() {
  try {
    caller = await get(api`me`);
  } catch (error) {
    if (!hasStatus(error, 401) || apiKey()) throw error;
    const isBorrowed = await borrowApiKey();
    if (!isBorrowed) throw error;
    caller = await get(api`me`);
  }
}

/** @param {"admin" | "approve" | "call" | "chat"} scope */
export function may(scope) {
  const { scopes } = caller;
  return scopes.includes(scope) || scopes.includes("admin") || (scope === "chat" && scopes.includes("call"));
}

/** Reports whether the caller is shown only what was said, and so no tool's arguments and no cases. */
export const isEndUser = () => !may("call") && !may("approve");

/** The name under which the server records the caller's decisions. */
export const callerName = () => caller.name || caller.key || caller.owner;

/** Says why a list may lack what the reader expects, or returns "" to an admin. */
export function whatIsHidden() {
  if (may("admin")) return "";
  return (
    `You see only what belongs to the owner "${caller.owner}". ` +
    "What other keys and the agx command have stored needs a key with the scope admin."
  );
}
