// The server's password, which is asked for once and then remembered.

import { MAX_PASSWORD_LENGTH } from "../constants.js";
import { byId, remembered, say } from "../dom.js";

export class Password {
  #dialog = byId("unlocking", HTMLDialogElement);
  #field = byId("password", HTMLInputElement);
  #typed = "";
  #retry = () => {};

  constructor() {
    this.#field.maxLength = MAX_PASSWORD_LENGTH;
    byId("give-up").addEventListener("click", () => this.#dialog.close());
    byId("unlock").addEventListener("submit", (event) => {
      event.preventDefault();
      remembered("password", (this.#typed = this.#field.value));
      this.#dialog.close();
      this.#retry();
    });
  }

  get value() {
    return remembered("password") || this.#typed || undefined;
  }

  /** @param {() => void} retry */
  ask(retry) {
    const wrong = this.#typed ? "That password is wrong." : "The password has changed.";
    say(byId("password-problem"), this.value ? wrong : "");
    remembered("password", (this.#typed = this.#field.value = ""));
    this.#retry = retry;
    this.#dialog.showModal();
  }

  /** It has let the player in, so a refusal from now on means that it has changed. */
  noteAccepted() {
    if (remembered("password")) this.#typed = "";
  }
}
