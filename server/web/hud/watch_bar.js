// A spectator's controls: whom to follow and, in a replay, pause, speed and seek.

import { byId, pressesButton, say } from "../dom.js";
import { clockFace } from "./match.js";

const SEEK_MS = 150; // between two seeks of one drag, which keeps within the server's rate limit
const SKIP_SECONDS = 10;

export class WatchBar {
  #bar = byId("watch-bar");
  #follow = byId("follow", HTMLSelectElement);
  #speed = byId("speed", HTMLSelectElement);
  #seek = byId("seek", HTMLInputElement);
  /** @type {Map<number, HTMLOptionElement>} */
  #players = new Map();
  #wanted = "leader";
  #isPaused = false;
  #seekTimer = 0;
  #hasMoved = false;
  /** @type {string[]} */
  #playbackCommands = [];

  /** @param {(command: string) => void} send */
  constructor(send) {
    this.send = send;
    this.#follow.addEventListener("change", () => this.#followTank(this.#follow.value));
    this.#speed.addEventListener("change", () => send(`speed ${this.#speed.value}`));
    this.#seek.addEventListener("input", () => this.#requestSeek());
    byId("pause").addEventListener("click", () => this.#togglePause());
    addEventListener("keydown", (event) => this.#key(event));
  }

  /** @param {any} message */
  onMessage(message) {
    if (message.type === "welcome") {
      this.#bar.hidden = !message.spectating;
      byId("transport").hidden = !message.replay;
    }
    if (this.#bar.hidden) return;
    this.#listPlayers(message);
    if (message.type === "following") this.#follow.value = this.#wanted = message.leader ? "leader" : String(message.tank);
    if (message.type === "playback") this.#showPlayback(message);
  }

  /** The commands that bring a new connection to what is being watched now. */
  get bookmark() {
    return this.#bar.hidden ? [] : [`follow ${this.#wanted}`, ...this.#playbackCommands];
  }

  hide() {
    this.#wanted = "leader";
    this.#playbackCommands = [];
    this.#bar.hidden = true;
  }

  /** @param {any} message */
  #listPlayers({ score_name: isWhole, joined = [], left = [] }) {
    for (const id of isWhole === undefined ? left : [...this.#players.keys()]) {
      this.#players.get(id)?.remove();
      this.#players.delete(id);
    }
    for (const [id, name] of joined) {
      if (this.#players.has(id) || left.includes(id)) continue;
      const option = new Option(name, String(id), false, String(id) === this.#wanted);
      this.#players.set(id, option);
      this.#follow.append(option);
    }
  }

  /** @param {{seconds: number, length: number, speed: number, paused: boolean}} playback */
  #showPlayback({ seconds, length, speed, paused }) {
    this.#isPaused = paused;
    this.#playbackCommands = [`speed ${speed}`, `seek ${seconds}`, ...(paused ? ["pause"] : [])];
    this.#seek.max = String(length);
    if (!this.#seekTimer && !this.#seek.matches(":active")) this.#seek.value = String(seconds);
    if (document.activeElement !== this.#speed) this.#speed.value = String(speed);
    say(byId("pause"), paused ? "Play" : "Pause");
    say(byId("position"), `${clockFace(Math.floor(seconds))} / ${clockFace(Math.floor(length))}`);
  }

  #togglePause() {
    this.#isPaused = !this.#isPaused;
    this.send(this.#isPaused ? "pause" : "play");
  }

  /** @param {string} wanted a tank's id, or "leader" */
  #followTank(wanted) {
    this.#wanted = wanted;
    this.send(`follow ${wanted}`);
  }

  #requestSeek() {
    this.#hasMoved = this.#seekTimer !== 0;
    if (this.#hasMoved) return;
    this.send(`seek ${this.#seek.value}`);
    this.#seekTimer = setTimeout(() => {
      this.#seekTimer = 0;
      if (this.#hasMoved) this.#requestSeek();
    }, SEEK_MS);
  }

  /** @param {number} seconds */
  #skip(seconds) {
    this.#seek.valueAsNumber += seconds;
    this.#requestSeek();
  }

  /** @param {number} step */
  #followNext(step) {
    const { options, selectedIndex } = this.#follow;
    this.#followTank(options[(selectedIndex + step + options.length) % options.length].value);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = { ArrowUp: () => this.#followNext(-1), ArrowDown: () => this.#followNext(1) };
    if (!byId("transport").hidden) {
      keys.Space = () => this.#togglePause();
      keys.ArrowLeft = () => this.#skip(-SKIP_SECONDS);
      keys.ArrowRight = () => this.#skip(SKIP_SECONDS);
    }
    const action = keys[event.code];
    if (this.#bar.hidden || !action || pressesButton(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) action();
  }
}
