// The buttons that a player has throughout a game.

import { byId, element } from "../dom.js";
/** @import { Mode } from "../start/start_screen.js" */
/** @import { Sound } from "../sound.js" */

/**
 * @typedef {object} Actions
 * @property {() => void} invite
 * @property {() => void} leave
 * @property {() => void} rematch
 * @property {() => void} findOpponent
 * @property {(mode: string) => void} changeGame
 * @property {() => {mode: string, people: number, isInMatch: boolean}} describeGame
 * @property {() => void} toggleNetGraph
 */

export class Tools {
  #games = byId("changing", HTMLDialogElement);
  #question = byId("leaving", HTMLDialogElement);
  /** @type {Mode[]} */
  modes = [];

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
      leave: () => (this.#mayBeSlip ? this.askToLeave() : actions.leave()),
      "really-leave": actions.leave,
      stay: () => this.#question.close(),
      rematch: actions.rematch,
      "new-opponent": actions.findOpponent,
      "stop-waiting": actions.findOpponent,
      "change-game": () => this.#offerGames(actions),
      "keep-game": () => this.#games.close(),
    };
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = { KeyM: toggleSound, KeyN: actions.toggleNetGraph };
    for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
      if (!byId("hud").hidden && !repeat && !ctrlKey && !metaKey) keys[code]?.();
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

  /** @param {Actions} actions */
  #offerGames(actions) {
    const { describeGame, changeGame } = actions, { mode, people, isInMatch } = describeGame();
    const buttons = this.modes.map(({ name, title, max_players: most }) => {
      const button = element("button", "", title);
      button.addEventListener("click", () => (describeGame().isInMatch ? this.#offerGames(actions) : changeGame(name)));
      return Object.assign(button, { disabled: isInMatch || name === mode || most < people });
    });
    byId("games").replaceChildren(...buttons);
    byId("why-not").hidden = !isInMatch;
    this.#show(this.#games);
  }

  askToLeave() {
    this.#show(this.#question);
  }

  /** Closing it gives the focus back to whatever had it, where Space would press a button. @param {HTMLDialogElement} dialog */
  #show(dialog) {
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
    if (!dialog.open) dialog.showModal();
  }

  closeDialogs() {
    for (const dialog of [this.#question, this.#games]) dialog.close();
  }
}
