// The buttons that a player has throughout a game.

import { byId } from "../dom.js";
/** @import { Mode } from "../start/start_screen.js" */
/** @import { Sound } from "../sound.js" */

/**
 * @typedef {object} Actions
 * @property {() => void} invite
 * @property {() => void} leave
 * @property {() => void} rematch
 * @property {() => void} findOpponent
 * @property {(mode: string) => void} changeGame
 * @property {() => void} toggleNetGraph
 */

export class Tools {
  #games = byId("change-game", HTMLSelectElement);
  #question = byId("leaving", HTMLDialogElement);
  /** @type {Mode[]} */
  #modes = [];

  /**
   * @param {Sound} sound
   * @param {Actions} actions
   */
  constructor(sound, actions) {
    const showSound = () => (byId("mute").textContent = sound.muted ? "Sound off" : "Sound on");
    const toggleSound = () => (sound.toggle(), showSound());
    const buttons = {
      mute: toggleSound,
      invite: actions.invite,
      leave: () => (this.#mayBeSlip ? this.#question.showModal() : actions.leave()),
      "really-leave": actions.leave,
      stay: () => this.#question.close(),
      rematch: actions.rematch,
      "new-opponent": actions.findOpponent,
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = { KeyM: toggleSound, KeyN: actions.toggleNetGraph };
    for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
      if (!byId("hud").hidden && !repeat && !ctrlKey && !metaKey) keys[code]?.();
    });
    this.#games.addEventListener("change", () => {
      this.#games.blur();
      actions.changeGame(this.#games.value);
    });
    // Space must fire again after a click, though it presses a button that the keyboard has reached.
    byId("hud").addEventListener("click", ({ target, detail }) => {
      if (detail && target instanceof HTMLButtonElement) target.blur();
    });
    showSound();
  }

  /** A thumb can land on Leave in the middle of a fight. */
  get #mayBeSlip() {
    return matchMedia("(pointer: coarse)").matches && !document.body.matches(".watching, .waiting, .over");
  }

  /** @param {Mode[]} modes */
  offer(modes) {
    this.#modes = modes;
    this.#games.replaceChildren(...modes.map(({ name, title }) => new Option(title, name)));
  }

  /**
   * @param {string | null} mode that friends are playing, or null if it is not theirs to change
   * @param {number} people how many they are
   */
  showGame(mode, people) {
    this.#games.hidden = mode === null || this.#modes.length < 2;
    if (document.activeElement !== this.#games) this.#games.value = mode ?? "";
    this.#modes.forEach(({ max_players: most }, at) => (this.#games.options[at].disabled = most < people));
  }

  closeQuestion() {
    this.#question.close();
  }
}
