// Tables whose rows outlast a refresh, so that a button keeps its focus and a press is not lost.

import { byId, element } from "../dom.js";

/**
 * A cell is text, or text with a class. Buttons are by their labels.
 * @typedef {string | number | {text: string, kind: string}} Cell
 * @typedef {{key: string, cells: Cell[], buttons?: Record<string, () => void>}} Row
 */

/** @type {WeakMap<Element, Row>} */
const shown = new WeakMap();

/**
 * @param {HTMLTableRowElement} line
 * @param {Row} row
 */
function fill(line, row) {
  const labels = Object.keys(row.buttons ?? {}), before = Object.keys(shown.get(line)?.buttons ?? {});
  shown.set(line, row);
  row.cells.forEach((given, at) => {
    const { text, kind } = typeof given === "object" ? given : { text: String(given), kind: "" };
    const cell = line.cells[at] ?? line.insertCell();
    cell.className = kind;
    if (cell.textContent !== text) cell.replaceChildren(element("bdi", "", (cell.title = text)));
  });
  if (labels.join() === before.join()) return;
  const cell = line.cells[row.cells.length] ?? line.insertCell();
  cell.className = "buttons";
  cell.replaceChildren(...labels.map((label) => {
    const button = element("button", "", label);
    button.addEventListener("click", () => shown.get(line)?.buttons?.[label]());
    return button;
  }));
}

/**
 * @param {string} id of a <tbody>
 * @param {Row[]} rows
 */
export function showRows(id, rows) {
  const body = byId(id, HTMLTableSectionElement), wanted = new Set(rows.map(({ key }) => key));
  for (const line of [...body.rows]) if (!wanted.has(shown.get(line)?.key ?? "")) line.remove();
  const kept = new Map([...body.rows].map((line) => [shown.get(line)?.key, line]));
  rows.forEach((row, at) => {
    const line = kept.get(row.key) ?? document.createElement("tr");
    kept.delete(row.key);
    fill(line, row);
    if (body.rows[at] !== line) body.insertBefore(line, body.rows[at] ?? null);
  });
  for (const line of [...body.rows].slice(rows.length)) line.remove();
}
