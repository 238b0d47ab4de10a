// Who is in the arena, from the server's text messages.

export class Roster {
  /** @type {Map<number, string>} */
  #names = new Map();
  /** @type {number[]} */
  #leaving = [];
  ownId = 0;

  /** @param {any} message */
  update(message) {
    if (message.type === "welcome") {
      this.#names.clear();
      this.#leaving = [];
      this.ownId = message.tank;
    }
    // A name outlasts its tank by one message, as the render state and the feed are a little behind.
    for (const id of this.#leaving) this.#names.delete(id);
    this.#leaving = message.left ?? [];
    for (const [id, name] of message.joined ?? []) this.#names.set(id, name);
  }

  /** @param {number} id */
  nameOf(id) {
    return this.#names.get(id) ?? "";
  }
}
