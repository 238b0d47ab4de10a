// The admin API. The key is kept for this tab alone, and goes only into a header.

import { capitalised } from "../dom.js";

const STORED_AS = "tanksim.adminKey";
const TIMEOUT_MS = 60_000;

/** The key is missing or wrong. */
export class KeyError extends Error {}

/** Where the browser allows no storage, the key lasts until a reload. @param {(storage: Storage) => unknown} use */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let key = String(withStorage((storage) => storage.getItem(STORED_AS)) ?? "");

export const hasKey = () => key !== "";

/** @param {string} given */
export function setKey(given) {
  key = given;
  withStorage((storage) => storage.setItem(STORED_AS, given));
}

/**
 * Throws an error whose message is for the host.
 * @param {string} command
 * @param {object} [given]
 * @returns {Promise<any>}
 */
export async function ask(command, given = {}) {
  if (!/^[ -~]+$/.test(key)) throw new KeyError("That is not this server’s admin key.");
  const response = await fetch(`api/admin/${command}`, {
    method: "POST",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body: JSON.stringify(given),
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (response.ok) return response.json();
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  const why = isOurs ? capitalised((await response.text()).trim()) : `The server answered with status ${response.status}`;
  throw new ([401, 403].includes(response.status) ? KeyError : Error)(`${why}.`);
}
