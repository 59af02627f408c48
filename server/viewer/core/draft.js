import { newId } from "./ids.js";

// What a person has typed or attached is kept for the tab's life. Text is in its session storage. Files are too large
// for that, and are in IndexedDB, from which those of closed tabs are deleted after a day.

const filesLast = 24 * 3_600_000;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const outcome = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** A key is the time at which the files were attached, and an id. */
async function openDatabase() {
  const request = indexedDB.open("agx-drafts");
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  const opened = await outcome(request);
  const expired = IDBKeyRange.upperBound(String(Date.now() - filesLast));
  opened.transaction("files", "readwrite").objectStore("files").delete(expired);
  return opened;
}

async function fileStore() {
  database ??= openDatabase();
  return (await database).transaction("files", "readwrite").objectStore("files");
}

export const forgetDraftFiles = async () => outcome((await fileStore()).clear());

/** The values of a form, under a name. */
export class Draft {
  /** @param {string} name */
  constructor(name) {
    this.item = "agx-draft " + name;
  }

  /**
   * They are read each time, since a page that has been left may still be finishing with the same draft.
   * @returns {Record<string, string | undefined>}
   */
  get values() {
    return JSON.parse(sessionStorage.getItem(this.item) ?? "{}");
  }

  /** It reports whether there was room. @param {Record<string, string | undefined>} changes */
  write(changes) {
    try {
      sessionStorage.setItem(this.item, JSON.stringify({ ...this.values, ...changes }));
      return true;
    } catch {
      return false;
    }
  }

  clear() {
    sessionStorage.removeItem(this.item);
  }

  /** Goes on under another name, and leaves a copy under the old one. @param {string} name */
  copyTo(name) {
    const { values } = this;
    this.item = "agx-draft " + name;
    this.clear();
    this.write(values);
  }

  /** @param {string} name */
  moveTo(name) {
    const old = this.item;
    this.copyTo(name);
    if (old !== this.item) sessionStorage.removeItem(old);
  }

  /** @returns {Promise<File[]>} */
  async readFiles() {
    const key = this.values.files;
    if (!key) return [];
    return (await outcome((await fileStore()).get(key))) ?? [];
  }

  /** @param {File[]} files */
  async writeFiles(files) {
    const oldKey = this.values.files;
    const key = files.length ? `${Date.now()} ${newId()}` : undefined;
    this.write({ files: key });
    if (oldKey) (await fileStore()).delete(oldKey);
    if (key) await outcome((await fileStore()).put(files, key));
  }
}
