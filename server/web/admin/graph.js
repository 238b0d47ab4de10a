// A graph of the last few minutes, with a sample for each second.

import { pen } from "../dom.js";

const SECONDS = 180;
const LEFT = 52, EDGE = 8, BOTTOM = 20;

/** The next of 2, 4, 10, 20, 40 and so on, whose halves are whole. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([2, 4].find((step) => step * power >= value) ?? 10);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{values: number[], colour: string}[]} lines with the latest value last, and colours as CSS variables
 * @param {string} unit
 */
export function drawGraph(canvas, lines, unit) {
  const { clientWidth: width, clientHeight: height } = canvas, style = getComputedStyle(canvas);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  canvas.ariaLabel = `Now ${lines.at(-1)?.values.at(-1) ?? 0}${unit}`;
  const context = pen(canvas), top = roundUp(Math.max(...lines.flatMap(({ values }) => values)));
  const xOf = (/** @type {number} */ age) => width - EDGE - (age / SECONDS) * (width - EDGE - LEFT);
  const yOf = (/** @type {number} */ value) => EDGE + (1 - value / top) * (height - EDGE - BOTTOM);
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { font: "12px system-ui, sans-serif", textAlign: "right", textBaseline: "middle", lineWidth: 2, lineJoin: "round" });
  context.fillStyle = style.getPropertyValue("--control");
  for (const level of [0, top / 2, top]) context.fillRect(LEFT, yOf(level), width - EDGE - LEFT, 1);
  context.fillStyle = style.getPropertyValue("--dim");
  for (const level of [0, top / 2, top]) context.fillText(`${level}${unit}`, LEFT - 6, yOf(level));
  for (const minutes of [0, 1, 2]) context.fillText(minutes ? `${minutes} min ago` : "now", xOf(60 * minutes), height - 7);
  for (const { values, colour } of lines) {
    context.beginPath();
    values.forEach((value, at) => context.lineTo(xOf(values.length - 1 - at), yOf(value)));
    context.strokeStyle = style.getPropertyValue(colour);
    context.stroke();
  }
}
