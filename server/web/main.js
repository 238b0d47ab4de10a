// Starts the page, and connects its buttons and keys to the game.

import { byId } from "./dom.js";
import { fetchFrom, invitation } from "./fleet.js";
import { Game } from "./game.js";
import { Kernel } from "./kernel.js";
import { Sound } from "./sound.js";
import { StartScreen } from "./start_screen.js";

const sound = new Sound();
let isReplay = false;
const startScreen = new StartScreen((hello) => {
  if (navigator.userActivation?.isActive !== false) sound.wake();
  else addEventListener("pointerdown", () => sound.wake(), { once: true }); // nobody pressed anything
  loading.then((game) => game?.join({ ...hello, spectate: hello.spectate || isReplay }));
});
/** @type {Game | undefined} */
let loaded;
const loading = load().catch((error) => void startScreen.refuse(error.message));
Object.assign(window, { tanksim: { stats: () => loaded?.stats() ?? { playing: false } } });

async function load() {
  const [module, modes] = await Promise.all([fetchFrom("kernel.wasm"), fetchFrom("api/modes")]);
  const offered = await modes.json();
  isReplay = byId("play").hidden = offered[0].replay === true;
  startScreen.offer(offered);
  const kernel = await Kernel.load(await module.arrayBuffer());
  loaded = new Game(kernel, sound, (reason) => startScreen.show(reason, loaded?.match.verdict));
  connectTools(loaded);
  if (isReplay || new URLSearchParams(location.search).has("spectate")) byId("watch").click();
  return loaded;
}

function showSound() {
  byId("mute").textContent = sound.muted ? "Sound off" : "Sound on";
}

function toggleSound() {
  sound.toggle();
  showSound();
}

/** Put the arena's link in the address bar and, where that is allowed, on the clipboard. @param {Game} game */
async function invite({ welcome: { arena, mode } }) {
  history.replaceState(null, "", invitation(mode, arena));
  const copying = navigator.clipboard?.writeText(location.href) ?? Promise.reject();
  byId("invite").textContent = await copying.then(() => "Link copied", () => "Share this page’s address");
  setTimeout(() => (byId("invite").textContent = "Invite"), 4000);
}

/** @param {Game} game */
function connectTools(game) {
  const buttons = { mute: toggleSound, invite: () => invite(game), leave: () => game.leave() };
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = { KeyM: toggleSound, KeyN: () => game.netGraph.toggle() };
  for (const [id, action] of Object.entries(buttons)) byId(id).addEventListener("click", action);
  addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
    if (game.isConnected && !repeat && !ctrlKey && !metaKey) keys[code]?.();
  });
  addEventListener("pagehide", () => game.leave());
  showSound();
}
