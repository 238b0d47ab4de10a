// The socket: it joins, moves bytes to and from the kernel, and comes back after a drop.

import {
  CLOSE, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, PROTOCOL_VERSION, RECONNECT_SECONDS, RETRIED, SILENCE_SECONDS,
} from "./constants.js";
import { remembered } from "./dom.js";
import { current, fetchFrom, isAlone, serversToTry } from "./fleet.js";
/** @import { GameMap, Kernel } from "./kernel.js" */

const MOST_EARLY_SNAPSHOTS = 2000;

/**
 * @typedef {{name: string, mode?: string, arena?: string, spectate: boolean, token?: string, resume?: string}} Hello
 * @typedef {object} Listener
 * @property {(map: GameMap) => void} onMap
 * @property {(message: any) => void} onMessage Each text message, the welcome first.
 * @property {(text: string) => void} onStatus What is happening; empty while all is well.
 * @property {(reason: string) => void} onEnd The connection is over, and will not be retried.
 */

export const seconds = () => performance.now() / 1000;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #server = "";
  /** The server that has the tank, which is tried first after a drop. */
  #home = "";
  /** The servers still to try in this pass over the fleet, once it has been asked. @type {string[] | null} */
  #untried = null;
  #isWelcomed = false;
  #isOver = false;
  #mapPath = "";
  #hasMap = false;
  /** Snapshots that came while the map was loading. @type {ArrayBuffer[]} */
  #early = [];
  #failures = 0;
  #giveUpAt = 0;
  #silentSeconds = 0;
  #retryTimer = 0;
  // Counting timer calls, not time, means that a frozen tab does not look like a dead server.
  #watchTimer = setInterval(() => this.#watch(), 1000);

  /**
   * @param {Kernel} kernel
   * @param {Hello} hello
   * @param {Listener} listener
   */
  constructor(kernel, hello, listener) {
    this.kernel = kernel;
    this.hello = hello;
    this.listener = listener;
    listener.onStatus("Connecting…");
    this.#startPass();
  }

  /** Whether the kernel's render state is of a live game. */
  get isLive() {
    return this.#hasMap && this.#socket !== null;
  }

  /** Send the controls, if they are due. @param {number} now */
  pump(now) {
    if (!this.#hasMap || this.#socket?.readyState !== WebSocket.OPEN) return;
    const input = this.kernel.takeInput(now);
    if (input) this.#socket.send(input);
  }

  /** Press one of the mode's buttons. @param {string} choice */
  choose(choice) {
    if (this.isLive) this.#socket?.send(JSON.stringify({ type: "choice", choice }));
  }

  /** @param {string} reason */
  end(reason) {
    this.#isOver = true;
    clearInterval(this.#watchTimer);
    clearTimeout(this.#retryTimer);
    this.#abandon(CLOSE.NORMAL);
    this.listener.onEnd(reason);
  }

  #startPass() {
    this.#untried = null;
    if (this.#home) this.#open(this.#home);
    else this.#moveOn(CLOSE.DROPPED, "");
  }

  /**
   * Try the next server. The last one's code and reason decide what happens if there is none.
   * @param {number} code
   * @param {string} reason
   */
  async #moveOn(code, reason) {
    // A lone server that does not answer cannot be asked for another. One that is leaving can.
    if (this.#home && isAlone() && code !== CLOSE.GOING_AWAY) return this.#retryLater(code, reason);
    this.#untried ??= (await serversToTry(this.hello)).filter((url) => url !== this.#home);
    if (this.#isOver) return;
    const next = this.#untried.shift();
    if (next) this.#open(next);
    else this.#retryLater(code, reason);
  }

  /** @param {string} server */
  #open(server) {
    this.#server = server;
    this.#isWelcomed = false;
    const url = new URL("ws", server);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", ...this.hello }));
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = ({ code, reason }) => this.#lost(code, reason);
    this.#hasMap = false;
    this.#early = [];
    this.#silentSeconds = 0;
  }

  /** @param {number} code */
  #abandon(code) {
    if (!this.#socket) return;
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close(code);
    this.#socket = null;
  }

  /** @param {string | ArrayBuffer} data */
  #receive(data) {
    if (this.#silentSeconds > 1 && this.#hasMap) this.listener.onStatus("");
    this.#silentSeconds = 0;
    if (typeof data === "string") {
      const message = JSON.parse(data);
      if (message.type === "welcome") this.#welcome(message);
      if (this.#socket) this.listener.onMessage(message);
    } else if (!this.#hasMap) {
      if (this.#early.push(data) > MOST_EARLY_SNAPSHOTS) this.#lost(CLOSE.TIMED_OUT, "the map is slow to load");
    } else if (this.kernel.receive(new Uint8Array(data), seconds())) {
      this.pump(seconds()); // a hidden tab draws no frames, so this is all that it sends by
    } else {
      this.end("The server sent something that this page cannot read. Try reloading it.");
    }
  }

  /** @param {{protocol: number, map: string, token: string, resume: string, player: string}} welcome */
  async #welcome({ protocol, map, token, resume, player }) {
    if (protocol !== PROTOCOL_VERSION) return this.end("The server has been updated. Reload the page.");
    const socket = this.#socket;
    this.hello = { ...this.hello, token, resume };
    this.#home = current.url = this.#server;
    this.#isWelcomed = true;
    remembered("player", player);
    this.#failures = 0;
    this.#giveUpAt = Infinity;
    try {
      if (map !== this.#mapPath) {
        const packed = await (await fetchFrom(this.#server + map)).arrayBuffer();
        if (socket !== this.#socket) return;
        this.listener.onMap(this.kernel.setMap(new Uint8Array(packed)));
        this.#mapPath = map;
      }
      this.kernel.start();
      this.#hasMap = true;
      this.listener.onStatus("");
      for (const snapshot of this.#early.splice(0)) this.#receive(snapshot);
    } catch (error) {
      if (socket === this.#socket) this.end(`The map could not be loaded. ${error}`);
    }
  }

  #watch() {
    if (!this.#socket) return;
    this.#silentSeconds += 1;
    if (this.#silentSeconds > SILENCE_SECONDS) this.#lost(CLOSE.TIMED_OUT, "the server does not answer");
    else if (this.#silentSeconds > 1 && this.#hasMap) this.listener.onStatus("Waiting for the server…");
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #lost(code, reason) {
    this.#abandon(CLOSE.TIMED_OUT);
    if (code === CLOSE.NORMAL) return this.end("");
    if (!this.#isWelcomed && (RETRIED.includes(code) || code === CLOSE.TRY_LATER)) this.#moveOn(code, reason);
    else this.#retryLater(code, reason);
  }

  /**
   * @param {number} code
   * @param {string} reason
   */
  #retryLater(code, reason) {
    if (!RETRIED.includes(code)) return this.end(`The server ended the connection: ${reason || code}.`);
    this.#giveUpAt = Math.min(this.#giveUpAt, seconds() + RECONNECT_SECONDS);
    if (seconds() > this.#giveUpAt) return this.end("The server cannot be reached.");
    const backoffSeconds = Math.min(FIRST_RETRY_SECONDS * 2 ** this.#failures++, LONGEST_RETRY_SECONDS);
    const delayMs = 1000 * backoffSeconds * (0.5 + Math.random() / 2);
    this.listener.onStatus(`Connection lost${reason && `: ${reason}`}. Reconnecting…`);
    this.#retryTimer = setTimeout(() => this.#startPass(), delayMs);
  }
}
