// The host's console: signing in, refreshing the overview, and sending commands.

import { byId, capitalised, nameTag, say } from "../dom.js";
import { KeyError, ask, hasKey, setKey } from "./api.js";
import { showOverview } from "./overview.js";
/** @import { Actions, Person } from "./overview.js" */

const REFRESH_MS = 2000;
const TYPING_MS = 300;
const OUTCOME_MS = 10_000;
/** What each command asks for before it is sent. @type {Record<string, string[]>} */
const FIELDS = { kick: ["reason"], ban: ["reason", "for", "address"], mute: ["reason", "for"], rename: ["name"] };

const search = byId("search", HTMLInputElement), keyField = byId("key", HTMLInputElement);
const acting = byId("acting", HTMLDialogElement), actionForm = byId("action", HTMLFormElement);
const watching = byId("watching", HTMLDialogElement);
/** @type {Actions} */
const actions = { confirm, watch, run: (command, { player }) => run(command, { player }) };
let refreshTimer = 0, outcomeTimer = 0, refreshes = 0;

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {boolean} isSignedIn */
function showSignedIn(isSignedIn) {
  for (const id of ["console", "reload", "sign-out"]) byId(id).hidden = !isSignedIn;
  byId("sign-in").hidden = isSignedIn;
}

/** @param {string} problem */
function signOut(problem) {
  setKey("");
  refreshes++;
  for (const dialog of [acting, watching]) dialog.close();
  for (const body of document.querySelectorAll("tbody")) body.replaceChildren();
  for (const id of ["totals", "outcome"]) say(byId(id), "");
  say(byId("problem"), problem);
  showSignedIn(false);
  keyField.focus();
}

/** @param {number} delayMs */
function refreshIn(delayMs) {
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(refresh, delayMs);
}

/** A tab that nobody looks at costs the fleet nothing. Only the latest request's answer counts. */
async function refresh() {
  if (!hasKey() || document.hidden) return;
  const number = ++refreshes;
  try {
    const overview = await ask("overview", { search: search.value });
    if (number !== refreshes) return;
    showSignedIn(true);
    showOverview(overview, actions);
    say(byId("problem"), overview.problems.join("; "));
  } catch (error) {
    if (number !== refreshes) return;
    if (error instanceof KeyError || !byId("sign-in").hidden) return signOut(messageOf(error));
    say(byId("problem"), `${messageOf(error)} Trying again…`);
  }
  refreshIn(REFRESH_MS);
}

/**
 * @param {string} text
 * @param {boolean} hasFailed
 */
function showOutcome(text, hasFailed) {
  say(byId("outcome"), text);
  byId("outcome").className = hasFailed ? "failed" : "";
  clearTimeout(outcomeTimer);
  if (!hasFailed) outcomeTimer = setTimeout(() => say(byId("outcome"), ""), OUTCOME_MS);
}

/**
 * Returns whether it was done.
 * @param {string} command
 * @param {object} given
 * @param {(problem: string) => void} [onRefusal]
 */
async function run(command, given, onRefusal = (problem) => showOutcome(problem, true)) {
  try {
    const { message, problems } = await ask(command, given);
    showOutcome([capitalised(message), ...problems].join("; "), problems.length > 0);
    refreshIn(0);
    return true;
  } catch (error) {
    onRefusal(messageOf(error));
    return false;
  }
}

/**
 * A form's button is off meanwhile, so that a double click sends once.
 * @param {HTMLElement | null} button
 * @param {() => Promise<unknown>} send
 */
async function once(button, send) {
  button?.toggleAttribute("disabled", true);
  await send();
  button?.toggleAttribute("disabled", false);
}

/**
 * Rows move as people come and go, so the host first sees whom they have picked.
 * @param {string} command
 * @param {Person} person
 */
function confirm(command, { player, name }) {
  actionForm.reset();
  for (const label of actionForm.querySelectorAll("label")) {
    label.hidden = !FIELDS[command].includes(label.dataset.field ?? "");
    label.control?.toggleAttribute("disabled", label.hidden);
  }
  byId("action-title").replaceChildren(`${capitalised(command)} `, nameTag(name, true));
  byId("confirm").textContent = capitalised(command);
  say(byId("action-problem"), "");
  actionForm.onsubmit = (event) => {
    event.preventDefault();
    const filled = [...new FormData(actionForm)].filter(([, value]) => value);
    const given = Object.fromEntries(filled.map(([field, value]) => [field, field === "address" || value]));
    const onRefusal = (/** @type {string} */ problem) => say(byId("action-problem"), problem);
    once(byId("confirm"), async () => (await run(command, { player, ...given }, onRefusal)) && acting.close());
  };
  acting.showModal();
}

/** @type {Actions["watch"]} */
function watch(server, { arena, mode }) {
  const frame = Object.assign(document.createElement("iframe"), { title: "The game" });
  frame.src = `./?${new URLSearchParams({ mode, arena, server, spectate: "" })}`;
  byId("watched").replaceChildren("Watching ", nameTag(arena, true));
  watching.append(frame);
  watching.showModal();
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setKey(keyField.value.trim());
  keyField.value = "";
  refreshIn(0);
});
byId("announce").addEventListener("submit", (event) => {
  event.preventDefault();
  const field = byId("announcement", HTMLInputElement);
  once(byId("announce").querySelector("button"), async () => (await run("say", { text: field.value })) && (field.value = ""));
});
byId("reload").addEventListener("click", () => once(byId("reload"), () => run("reload", {})));
byId("sign-out").addEventListener("click", () => signOut(""));
byId("outcome").addEventListener("click", () => getSelection()?.isCollapsed && say(byId("outcome"), ""));
byId("cancel").addEventListener("click", () => acting.close());
byId("stop-watching").addEventListener("click", () => watching.close());
watching.addEventListener("close", () => watching.querySelector("iframe")?.remove());
search.addEventListener("input", () => refreshIn(TYPING_MS));
document.addEventListener("visibilitychange", () => refreshIn(0));

if (hasKey()) refreshIn(0);
else signOut("");
