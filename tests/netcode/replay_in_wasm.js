// Makes the calls of a transcript on the page's kernel, and prints a digest of all that came out.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

import { LAYOUTS, Kernel, SUMMARY, named } from "../../server/web/kernel.js";

const { wasm, map, calls } = JSON.parse(readFileSync(0, "utf8"));
const kernel = await Kernel.load(readFileSync(wasm));
const digest = createHash("sha256");
const add = (values, count) => digest.update(values.subarray(0, count));

const CALLS = {
  receive: (hex, seconds) => kernel.receive(Buffer.from(hex, "hex"), seconds),
  drive: (throttle, steer, aim, fire) => kernel.setControls({ throttle, steer, aim, fire }),
  take_input: (seconds) => digest.update(kernel.takeInput(seconds) ?? ""),
  render_state_at: (seconds) => {
    kernel.draw(seconds);
    const { summary } = kernel.renderState;
    add(summary, SUMMARY.size);
    for (const [part, layout] of Object.entries(LAYOUTS)) {
      const count = part === "bodies" ? "bodyCount" : `${part.slice(0, -1)}Count`;
      add(kernel.renderState[part], layout.size * summary[SUMMARY[count]]);
    }
  },
};

kernel.setMap(Buffer.from(map, "hex"));
kernel.call.start_link();
kernel.start();
for (const [name, ...values] of calls) CALLS[name](...values);
const fields = Object.entries({ summary: SUMMARY, ...LAYOUTS }).map(([part, layout]) => [
  part,
  Object.keys(layout).slice(0, -1),
]);
console.log(JSON.stringify({
  digest: digest.digest("hex"),
  summary: named(SUMMARY, kernel.renderState.summary, 0),
  fields: Object.fromEntries(fields),
}));
