// Who is in the arena, from the server's text messages.

// The feed, the death banner and the render state may still name a tank that has left.
const MOST_REMEMBERED = 64;

export class Roster {
  /** @type {Map<number, string>} */
  #names = new Map();
  /** Those who have left, the latest last. @type {Set<number>} */
  #departed = new Set();
  /** The tanks of those present who are no bots. @type {Set<number>} */
  people = new Set();
  /** The player's tank, or the one that a spectator follows. */
  ownId = 0;

  /** @param {any} message */
  update(message) {
    if (message.type === "welcome") this.ownId = message.tank ?? 0;
    if (message.type === "following") this.ownId = message.tank ?? 0;
    if ("score_name" in message) for (const each of [this.#names, this.#departed, this.people]) each.clear();
    for (const [id, name, isBot] of message.joined ?? []) {
      this.#names.set(id, name);
      if (!isBot) this.people.add(id);
    }
    for (const id of message.left ?? []) {
      this.#departed.add(id);
      this.people.delete(id);
    }
    for (const id of [...this.#departed].slice(0, -MOST_REMEMBERED)) {
      this.#departed.delete(id);
      this.#names.delete(id);
    }
  }

  get tankCount() {
    return this.#names.size - this.#departed.size;
  }

  /** @param {number} id */
  isPresent(id) {
    return this.#names.has(id) && !this.#departed.has(id);
  }

  /** @param {number} id */
  nameOf(id) {
    return this.#names.get(id) ?? "";
  }
}
