// The sockets of one stay on a server. The kernel's link says when there should be a second.

import { CLOSE, RETRIED } from "../constants.js";
import { seconds } from "../dom.js";
/** @import { Kernel } from "../kernel.js" */

const PATHS = 2;

/**
 * @typedef {object} Listener
 * @property {() => {name: string, resume?: string}} hello With the latest welcome's secrets.
 * @property {(data: string | Uint8Array) => void} onMessage Each once, whichever socket brings it.
 * @property {() => void} onCopyDue
 * @property {(code: number, reason: string) => void} onLost The last socket has closed.
 */

export class Sockets {
  /** By path. @type {(WebSocket | null)[]} */
  #sockets = [null, null];
  #copyTimer = 0;

  /**
   * @param {Kernel} kernel
   * @param {string} server
   * @param {Listener} listener
   */
  constructor(kernel, server, listener) {
    this.kernel = kernel;
    this.listener = listener;
    this.url = new URL("ws", server);
    this.url.protocol = this.url.protocol.replace("http", "ws");
    kernel.call.start_link();
    this.#followLink();
  }

  /** Those that are due. @param {number} now */
  sendInputs(now) {
    for (let path = 0; path < PATHS; path++) {
      while (this.#sockets[path]?.readyState === WebSocket.OPEN) {
        const input = this.kernel.takeInput(now, path);
        this.#followLink();
        if (!input) break;
        this.#sockets[path]?.send(input);
      }
    }
    // On a slow machine, the next frame would be too late for a copy.
    const wait = Math.min(this.kernel.call.send_seconds(0), this.kernel.call.send_seconds(1)) - now;
    if (wait > 0 && wait < 1) this.#copyTimer ||= setTimeout(this.#sendCopies, 1000 * wait);
  }

  #sendCopies = () => {
    this.#copyTimer = 0;
    this.listener.onCopyDue();
  };

  /** @param {object} message */
  sendText(message) {
    this.#sockets[this.kernel.call.path_for_text()]?.send(JSON.stringify(message));
  }

  /** @param {number} code */
  close(code) {
    clearTimeout(this.#copyTimer);
    for (let path = 0; path < PATHS; path++) this.#abandon(path, code);
  }

  #followLink() {
    for (let path = 0; path < PATHS; path++) {
      if (!this.kernel.call.is_wanted(path)) this.#abandon(path, CLOSE.TIMED_OUT);
      else this.#sockets[path] ??= this.#open(path);
    }
  }

  /** @param {number} path */
  #open(path) {
    const { kernel, listener } = this, socket = new WebSocket(this.url + (kernel.call.is_opening(path) ? "?second=1" : ""));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      const hello = listener.hello(), second = kernel.greet(path);
      const keys = second ? { name: hello.name, resume: hello.resume, second } : hello;
      socket.send(JSON.stringify({ type: "hello", ...keys }));
    };
    socket.onmessage = ({ data }) => {
      const binary = typeof data === "string" ? null : new Uint8Array(data);
      if (kernel.isNews(path, binary, seconds())) listener.onMessage(binary ?? data);
    };
    socket.onclose = ({ code, reason }) => {
      this.#sockets[path] = null;
      if (!kernel.call.goes_on_without(path, Number(RETRIED.includes(code)))) listener.onLost(code, reason);
    };
    return socket;
  }

  /**
   * @param {number} path
   * @param {number} code
   */
  #abandon(path, code) {
    const socket = this.#sockets[path];
    if (!socket) return;
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close(code);
    this.#sockets[path] = null;
  }
}
