import { fill, h } from "../core/dom.js";
import { caution } from "../parts/widgets.js";

// Few chat models hear audio, so attaching some chooses the task of transcribing it, until it is sent or removed. The
// change is shown, since the recording may then go to another provider.

/** @typedef {import("./settings.js").Settings} Settings */

/** @param {File} file */
const isAudio = (file) => file.type.startsWith("audio/") || /\.(ogg|oga|mp3|m4a|wav|flac)$/i.test(file.name);

/** Undoes that choice, if it was made. @param {Settings} settings */
export function returnToChat(settings) {
  const wasChosen = settings.draft.values.taskChosenBy === "recording";
  settings.draft.write({ taskChosenBy: undefined });
  if (wasChosen && settings.task === "transcription") settings.set("task", "text");
}

/**
 * @param {File[]} files all that are attached
 * @param {Settings} settings
 * @param {HTMLElement} slot says what has changed
 */
export function followRecordings(files, settings, slot) {
  if (!files.some(isAudio)) {
    returnToChat(settings);
    fill(slot);
    return;
  }
  const mayHear = /audio/i.test(settings.get("model") || settings.lastModel);
  if (mayHear || settings.get("team") || settings.task !== "text") return;

  settings.set("task", "transcription");
  settings.draft.write({ taskChosenBy: "recording" });
  const model = settings.get("transcription-model");
  fill(
    slot,
    h("div", { role: "status" }, caution(`Send has ${model} transcribe this recording. You can then ask about it.`)),
  );
}
