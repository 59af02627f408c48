import { sentence } from "./format.js";

/**
 * What each kind of a provider's error means to the person who sees it.
 * @type {Map<string, (provider: string) => string>}
 */
const meanings = new Map([
  ["missing_key", (provider) => `The server has no API key for ${provider}.`],
  ["authentication", (provider) => `The server's key for ${provider} was refused.`],
  ["permission", (provider) => `The server's account at ${provider} may not do this.`],
  ["quota", (provider) => `The server's account at ${provider} is out of credit.`],
  ["rate_limit", (provider) => `The rate limit at ${provider} was reached.`],
  ["overloaded", (provider) => `The provider ${provider} is overloaded.`],
  ["server", (provider) => `The provider ${provider} had an error of its own.`],
  ["network", (provider) => `The server could not reach ${provider}, or lost the connection.`],
  ["cut_stream", (provider) => `The reply from ${provider} broke off.`],
  ["bad_reply", (provider) => `The reply from ${provider} could not be read.`],
  ["timeout", (provider) => `The provider ${provider} did not answer in time.`],
  ["not_found", (provider) => `The provider ${provider} has no such model.`],
  ["invalid_request", (provider) => `The provider ${provider} refused the request.`],
  ["context_length", () => "The conversation is too long for this model."],
  ["refused", () => "The model declined to answer."],
  ["truncated", () => "The reply was cut short before it was complete."],
  ["bad_output", () => "The reply was not in the form that was asked for."],
]);

/** Says what went wrong, and then gives the server's own words. @param {Fault} fault */
export function describe(fault) {
  const isKeysLimit = fault.code === "api_key_limit";
  const meaning = fault.provider && !isKeysLimit && meanings.get(fault.kind)?.(fault.provider);
  const words = sentence(fault.path ? `${fault.path}: ${fault.message}` : fault.message);
  return meaning ? `${meaning} ${words}` : words;
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
