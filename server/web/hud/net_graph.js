// Round trips over time, with corrections in red and gaps in yellow, and the netcode's figures.

import { byId, pen } from "../dom.js";
import { SUMMARY, named } from "../kernel.js";

const FULL_HEIGHT_MS = 400;

export class NetGraph {
  #panel = byId("net");
  #graph = pen(byId("net-graph", HTMLCanvasElement));
  #corrections = 0;
  #gaps = 0;
  #mark = byId("bad-link");

  toggle() {
    this.#panel.hidden = !this.#panel.hidden;
  }

  /**
   * @param {Float64Array} summary
   * @param {number} frameMs
   */
  update(summary, frameMs) {
    const wasCorrected = summary[SUMMARY.corrections] > this.#corrections;
    this.#corrections = summary[SUMMARY.corrections];
    const hadGap = summary[SUMMARY.gaps] > this.#gaps;
    this.#gaps = summary[SUMMARY.gaps];
    this.#mark.hidden = !summary[SUMMARY.isLinkBad];
    if (this.#panel.hidden) return;
    const figures = named(SUMMARY, summary, 0);
    const { rttMs, leadMs, delayMs, corrections, snapshots, lateInputs, bytesReceived } = figures;
    const graph = this.#graph, { width, height } = graph.canvas;
    graph.globalCompositeOperation = "copy";
    graph.drawImage(graph.canvas, -1, 0);
    graph.globalCompositeOperation = "source-over";
    graph.fillStyle = hadGap ? "#ffd166" : wasCorrected ? "#ff7a66" : "#3fe0c5";
    graph.fillRect(width - 1, height, 1, hadGap || wasCorrected ? -height : -1 - (height * rttMs) / FULL_HEIGHT_MS);
    byId("net-text").textContent = [
      `round trip  ${rttMs.toFixed(0)} ms`,
      `loss        ${figures.lossPercent.toFixed(1)}%`,
      `gaps        ${figures.gaps}`,
      `connections ${figures.connections}`,
      `you lead by ${leadMs.toFixed(0)} ms`,
      `others lag  ${delayMs.toFixed(0)} ms`,
      `corrections ${corrections} of ${snapshots}`,
      `late inputs ${lateInputs}`,
      `snapshot    ${(bytesReceived / snapshots).toFixed(0)} bytes`,
      `frame       ${frameMs.toFixed(2)} ms`,
    ].join("\n");
  }
}
