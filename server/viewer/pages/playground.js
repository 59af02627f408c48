import { keepAligned } from "../chat/alignment.js";
import { Chat } from "../chat/chat.js";
import { fullName, lastAnswer, settingsOf } from "../chat/opening.js";
import { EndFollower, keepClearOf } from "../chat/scrolling.js";
import { Settings } from "../chat/settings.js";
import { address } from "../core/address.js";
import { api, conversationReader, get } from "../core/api.js";
import { may } from "../core/caller.js";
import { keepFresh } from "../core/live.js";
import { rememberChat } from "../header.js";

/** @param {View} view */
export async function playgroundPage({ query, signal, whenShown }) {
  const id = query.get("conversation") ?? "";
  const secondId = query.get("second") ?? "";
  rememberChat(address("playground")); // if this chat is gone, its link must not lead here again
  // The settings and the threads share these, so that a long conversation is fetched once.
  const readFirst = conversationReader(id);
  const readSecond = conversationReader(secondId);
  /** @type {[{models: Model[]}, TeamList, string, Record<string, string | undefined>, string]} */
  const [{ models }, served, usualModel, left, second] = await Promise.all([
    get(api`models`, {}, signal),
    get(api`teams`, {}, signal),
    get("viewer/model", {}, signal),
    id ? readFirst().then((conversation) => settingsOf(conversation, signal)) : { team: may("call") ? "" : undefined },
    secondId && readSecond().then((conversation) => fullName(lastAnswer(conversation))),
  ]);
  const teams = served.teams.filter((team) => !served.workflows?.includes(team)); // a workflow takes no messages
  const settings = new Settings(
    "settings " + id,
    { ...left, team: left.team ?? teams[0], second },
    { models, teams, usualModel },
  );
  const chat = new Chat(settings, id, signal);
  await Promise.all([chat.first.open(id, readFirst), chat.second.open(secondId, readSecond), chat.composer.restore()]);
  rememberChat(address("playground", "", { conversation: id, second: secondId }));

  keepFresh(signal, async () => {
    await Promise.all([chat.first.refresh(), chat.second.refresh()]);
  });
  whenShown((isReturn) => {
    keepAligned(chat.first.thread.list.element, chat.second.thread.list.element, signal);
    keepClearOf(chat.composer.element, signal);
    chat.scrolling = new EndFollower(chat.lanes, signal);
    chat.composer.element.append(chat.scrolling.button);
    if (!isReturn) chat.scrolling.goToEnd();
    if (document.activeElement?.id === "page") chat.composer.text.focus({ preventScroll: true });
  });
  return [chat.element];
}
