// Every sound is synthesised: a falling tone and a burst of filtered noise.

import { remembered } from "./dom.js";

/** By effect kind: seconds, the tone's first and last hertz, the noise's cut-off, loudness. */
const RECIPES = [
  [0.22, 190, 45, 1600, 0.5],
  [0.09, 420, 160, 3000, 0.16],
  [0.2, 980, 620, 5200, 0.36],
  [1.0, 95, 24, 800, 1.0],
  [0.3, 520, 1560, 100, 0.4],
  [0.25, 240, 90, 2200, 0.45],
];
const EARSHOT = 1100; // units
const MOST_AT_ONCE = 12;

/**
 * @param {AudioContext} context
 * @param {number[]} recipe
 */
function synthesise(context, [seconds, firstHertz, lastHertz, cutOff, loudness]) {
  const rate = context.sampleRate;
  const buffer = context.createBuffer(1, seconds * rate, rate);
  const samples = buffer.getChannelData(0);
  let phase = 0, noise = 0;
  for (let i = 0; i < samples.length; i++) {
    const progress = i / samples.length;
    phase += (2 * Math.PI * firstHertz * (lastHertz / firstHertz) ** progress) / rate;
    noise += (2 * Math.random() - 1 - noise) * Math.min(1, (2 * Math.PI * cutOff) / rate);
    samples[i] = (0.5 * Math.sin(phase) + noise) * loudness * (1 - progress) ** 3 * Math.min(1, i / 40);
  }
  return buffer;
}

export class Sound {
  muted = remembered("muted") === "true";
  /** @type {AudioContext | null} */
  #context = null;
  /** @type {AudioBuffer[]} */
  #buffers = [];
  #playing = 0;

  /** Browsers allow sound only from a key press, a click or the end of a touch. */
  constructor() {
    for (const type of ["keydown", "click", "pointerup", "touchend"]) addEventListener(type, () => this.#wake(), true);
  }

  get isOn() {
    return !this.muted && this.#context?.state === "running";
  }

  #wake() {
    if (this.#context) this.#context.resume(); // a phone suspends it for a call
    if (this.#context || !("AudioContext" in window)) return;
    const context = (this.#context = new AudioContext());
    this.#buffers = RECIPES.map((recipe) => synthesise(context, recipe));
  }

  toggle() {
    this.muted = !this.muted;
    remembered("muted", String(this.muted));
  }

  /**
   * @param {number} kind
   * @param {number} dx from the listener
   * @param {number} dy
   */
  play(kind, dx, dy) {
    const context = this.#context;
    const nearness = 1 - Math.sqrt(dx * dx + dy * dy) / EARSHOT;
    if (!context || !this.isOn || nearness <= 0 || this.#playing >= MOST_AT_ONCE) return;
    const playbackRate = 0.9 + Math.random() / 5;
    const source = new AudioBufferSourceNode(context, { buffer: this.#buffers[kind], playbackRate });
    source
      .connect(new GainNode(context, { gain: 0.5 * nearness ** 2 }))
      .connect(new StereoPannerNode(context, { pan: dx / EARSHOT }))
      .connect(context.destination);
    source.onended = () => this.#playing--;
    this.#playing++;
    source.start();
  }
}
