// What players say, the box to type in, and each reader's own mutes.

import { MAX_CHAT_LENGTH } from "../constants.js";
import { byId, capitalised, element, nameTag, remembered } from "../dom.js";
/** @import { Roster } from "./roster.js" */

const MOST_LINES = 50;
const SHOWN_MS = 15_000; // after that, a line is seen only while the box is open

export class Chat {
  #panel = byId("chat");
  #lines = byId("chat-lines");
  #form = byId("chat-form");
  #text = byId("chat-text", HTMLInputElement);
  #opener = byId("open-chat");
  /** By name, since a player who joins again has another tank. @type {Set<string>} */
  #muted = new Set();
  #isHidden = remembered("chat") === "hidden";
  #isSpectating = false;
  #hasTeam = false;
  #toTeam = false;
  #arena = "";
  /** The keys that have gone down in the box. Another that repeats was driving. @type {Set<string>} */
  #typedKeys = new Set();

  /**
   * @param {Roster} roster
   * @param {{send: (text: string, toTeam: boolean) => boolean, onTyping: () => void}} listener
   *   `send` returns whether there is a connection to send on.
   */
  constructor(roster, { send, onTyping }) {
    this.roster = roster;
    this.#text.maxLength = MAX_CHAT_LENGTH;
    this.#text.addEventListener("focus", () => (this.#typedKeys.clear(), onTyping()));
    this.#opener.addEventListener("click", () => (this.#form.hidden ? this.#open() : this.close()));
    byId("close-chat").addEventListener("click", () => this.close());
    byId("chat-to").addEventListener("click", () => ((this.#toTeam = !this.#toTeam), this.#open()));
    byId("hide-chat").addEventListener("click", () => {
      this.#isHidden = !this.#isHidden;
      remembered("chat", this.#isHidden ? "hidden" : "");
      this.#open();
    });
    byId("game").addEventListener("pointerdown", () => this.close());
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const text = this.#text.value.trim();
      if (text && !send(text, this.#toTeam)) return this.#note(this.#opener.hidden ? "That was not sent, as the game has ended" : "That was not sent, as you are not connected");
      this.#text.value = "";
      this.close();
    });
    // No key that is typed here reaches the controls or a shortcut.
    this.#panel.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (!event.repeat) this.#typedKeys.add(event.code);
      else if (!this.#typedKeys.has(event.code)) event.preventDefault();
      if (event.key === "Enter" && event.shiftKey) this.#toTeam = this.#hasTeam;
      if (event.key === "Escape" && !event.isComposing) this.close();
    });
    addEventListener("keydown", (event) => this.#openOnEnter(event));
    this.#showOptions();
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "welcome") {
      if (message.arena !== this.#arena) this.#lines.replaceChildren();
      this.#arena = message.arena;
      this.#isSpectating = message.spectating === true;
    }
    if ("has_chat" in message) this.#offer(message.has_chat);
    for (const [tank, text] of message.chat ?? []) this.#addSpeech(tank, text, "");
    for (const [tank, text] of message.team_chat ?? []) this.#addSpeech(tank, text, "team");
    if (message.host) this.#add(element("li", "host", element("b", "", "Host"), element("bdi", "", message.host)));
    if (message.chat_refused) this.#note(capitalised(message.chat_refused));
  }

  /** @param {number} team the own tank's */
  setTeam(team) {
    if (this.#hasTeam === team > 0) return;
    this.#hasTeam = team > 0;
    this.#toTeam &&= this.#hasTeam;
    this.#showOptions();
  }

  /** The match is over. One who is typing keeps the box, or their next letters would be shortcuts. */
  end() {
    this.#opener.hidden = true;
    if (document.activeElement !== this.#text) this.close();
  }

  /** The game has been left. */
  disable() {
    this.#offer(false);
  }

  close() {
    if (document.activeElement instanceof HTMLElement && this.#panel.contains(document.activeElement)) document.activeElement.blur();
    this.#form.hidden = true;
  }

  /** @param {boolean} hasChat */
  #offer(hasChat) {
    this.#opener.hidden = !hasChat;
    this.#text.hidden = this.#isSpectating;
    this.#showOptions();
    if (!hasChat) this.close();
  }

  /** @param {KeyboardEvent} event */
  #openOnEnter(event) {
    const isForPage = event.target instanceof Element && event.target.closest("button, select, input, dialog")?.getClientRects().length;
    if (event.key !== "Enter" || event.repeat || isForPage || !this.#opener.offsetParent) return;
    event.preventDefault();
    this.#toTeam = event.shiftKey && this.#hasTeam;
    this.#open();
  }

  #open() {
    this.#form.hidden = false;
    this.#showOptions();
    this.#text.focus();
    this.#lines.scrollTop = this.#lines.scrollHeight;
  }

  #showOptions() {
    byId("chat-to").hidden = !this.#hasTeam || this.#isSpectating;
    byId("chat-to").textContent = this.#toTeam ? "To team" : "To all";
    byId("hide-chat").textContent = this.#isHidden ? "Unmute all" : "Mute all";
    this.#text.placeholder = this.#toTeam ? "Say to your team" : "Say to everyone";
    for (const line of this.#lines.querySelectorAll("li")) this.#showMute(line);
  }

  /** @param {HTMLElement} line */
  #showMute(line) {
    const { speaker } = line.dataset, button = line.querySelector("button");
    if (speaker === undefined || !button) return;
    line.classList.toggle("muted", this.#isHidden || this.#muted.has(speaker));
    button.textContent = this.#muted.has(speaker) ? "Unmute" : "Mute";
    button.hidden = this.#isHidden;
  }

  /**
   * @param {number} tank
   * @param {string} text
   * @param {string} kind
   */
  #addSpeech(tank, text, kind) {
    const name = this.roster.nameOf(tank) || "Someone", isOwn = tank === this.roster.ownId && !this.#isSpectating;
    const line = element("li", kind, element("b", "", nameTag(name, isOwn)), element("bdi", "", text));
    if (!isOwn) {
      const button = element("button", "");
      button.addEventListener("click", () => {
        if (!this.#muted.delete(name)) this.#muted.add(name);
        this.#open();
      });
      line.dataset.speaker = name;
      line.prepend(button);
      this.#showMute(line);
    }
    this.#add(line);
  }

  /** @param {string} text */
  #note(text) {
    this.#add(element("li", "note", `${text}.`));
  }

  /** @param {HTMLElement} line */
  #add(line) {
    const list = this.#lines, isAtEnd = this.#form.hidden || list.scrollTop + list.clientHeight + 20 >= list.scrollHeight;
    list.append(line);
    setTimeout(() => line.classList.add("old"), SHOWN_MS);
    if (list.children.length > MOST_LINES) list.firstElementChild?.remove();
    if (isAtEnd) list.scrollTop = list.scrollHeight;
  }
}
