// Starts the page, and takes the player between the start screen and a game.

import { CLOSE } from "./constants.js";
import { byId, remembered, say } from "./dom.js";
import { Game } from "./game.js";
import { Notice } from "./hud/notice.js";
import { Tools } from "./hud/tools.js";
import { Kernel } from "./kernel.js";
import { keepWhenUnloaded, noteGameInHistory, onHistoryMove, takeKept } from "./navigation.js";
import { HOME, fetchFrom, lookInto } from "./net/fleet.js";
import { borrowIdentity } from "./net/identity.js";
import { Place, newArenaName } from "./place.js";
import { Sound } from "./sound.js";
import { Password } from "./start/password.js";
import { StartScreen } from "./start/start_screen.js";
/** @import { Bookmark } from "./game.js" */
/** @import { Mode } from "./start/start_screen.js" */

/**
 * How a game is joined, beyond what the place says.
 * @typedef {{switches?: boolean, isNew?: boolean, bookmark?: Bookmark, greeting?: () => void}} Joining
 */

const LOOK_MS = 1500;

const place = new Place(), sound = new Sound(), notice = new Notice(), password = new Password();
const startScreen = new StartScreen(place, submit);
const tools = new Tools(sound, {
  invite, rematch, leave,
  findOpponent: () => (place.change({ arena: "" }), join()),
  changeGame: (mode) => (place.change({ mode }), join({ switches: true })),
  describeGame: () => ({ mode: place.mode, people: game?.people ?? 0, isInMatch: isInMatch() }),
  toggleNetGraph: () => game?.netGraph.toggle(),
});
/** @type {Game | undefined} */
let game;
/** @type {Mode[]} */
let modes = [];
/** What to say once the game that is being joined is there. @type {(() => void) | undefined} */
let greeting;
/** The button that was pressed before the page had loaded. */
let pressed = "";
/** How the latest game was joined. @type {Joining} */
let lastJoining = {};

Object.assign(window, { tanksim: { stats: () => game?.stats() ?? { playing: false, arena: null } } });
load().catch((error) => startScreen.refuse(error.message));

async function load() {
  const kept = takeKept();
  const [kernel, listed] = await Promise.all([
    fetchFrom("kernel.wasm").then(async (response) => Kernel.load(await response.arrayBuffer())),
    fetchFrom("api/modes").then((response) => response.json()),
    borrowIdentity(),
  ]).catch(() => {
    throw new Error("The game could not be loaded. Reload the page, in a browser that has WebAssembly.");
  });
  modes = listed;
  const hasLinkedGame = startScreen.offer(modes);
  startScreen.fillName();
  tools.modes = modes;
  game = new Game(kernel, sound, { onWelcome, onPeople, onEnd });
  keepWhenUnloaded(() => game?.bookmark && { link: place.link.href, place, bookmark: game.bookmark });
  onHistoryMove(moveInHistory);
  setInterval(lookForRematch, LOOK_MS);
  if (!hasLinkedGame) return place.change({ isWatching: false });
  if (kept?.link === place.link.href) {
    place.change(kept.place);
    join({ bookmark: kept.bookmark, greeting: place.isWithStranger ? awaitRematch : undefined });
  } else if (pressed || place.isWatching || modes[0].replay) {
    submit(pressed || "watch");
  }
}

/** @param {string} button */
function submit(button) {
  if (!game) return void (pressed = button);
  const isNew = button === "private", switches = button === "play" && startScreen.changesGame;
  const isWatching = button === "watch" || modes[0].replay === true;
  noteGameInHistory(isWatching ? "watch" : "play");
  place.change({ isWatching });
  if (isNew) place.change({ arena: newArenaName(), server: "" });
  join({ switches, isNew, greeting: isNew ? () => showInvitation(true) : undefined });
}

/** @param {Joining} [joining] */
function join(joining = {}) {
  const { switches, isNew, bookmark, greeting: given } = (lastJoining = joining);
  const hello = {
    name: bookmark?.name ?? startScreen.name,
    mode: place.mode,
    arena: place.arena || undefined,
    switch: switches,
    spectate: place.isWatching,
    token: remembered("token") ?? undefined,
    password: password.value,
  };
  greeting = given;
  say(byId("result-news"), "");
  notice.hide();
  startScreen.hide();
  tools.closeDialogs();
  byId("change-game").hidden = true;
  game?.join(hello, { server: place.server, isNew }, bookmark);
}

/**
 * The server has the last word on where the player is.
 * @param {any} welcome
 * @param {string} explanation of a new tank or game that the player did not ask for
 */
function onWelcome({ mode, arena, public: isPublic, resumed, replay }, explanation) {
  if (replay) return;
  password.noteAccepted();
  lastJoining = {};
  const title = modes.find(({ name }) => name === mode)?.title ?? mode;
  const isTold = mode === place.mode || explanation.includes(title);
  // One who chose another game than the public one in their link is now among strangers.
  const hasLeftFriends = place.arena !== "" && isPublic && arena !== place.arena && !resumed;
  const parting = hasLeftFriends ? "You are not with your friends, as their game is public and cannot be changed." : "";
  const news = [explanation, parting, isTold ? "" : `The people here are playing ${title}, so you have joined that.`].join(" ").trim();
  place.change({ mode });
  if (place.arena) stayIn(hasLeftFriends ? "" : place.arena);
  if (news) notice.show(news);
  else greeting?.();
  greeting = undefined;
}

/** Make an arena of the game's server the one to come back to. @param {string} arena */
function stayIn(arena) {
  place.change({ arena, server: game?.server === HOME ? "" : game?.server });
  game?.stayIn(arena);
}

/** @param {boolean} hasGrown */
function onPeople(hasGrown) {
  const people = game?.people ?? 0;
  const isOurs = place.arena !== "" && !place.isWatching && !place.isWithStranger && !game?.welcome.public;
  byId("change-game").hidden = !isOurs || modes.length < 2;
  byId("new-opponent").hidden = place.isWatching || (place.arena !== "" && !place.isWithStranger) || people < 2;
  byId("rematch").textContent = place.isWatching ? "Watch the next" : "Rematch";
  if (hasGrown && notice.isWaitingForCompany) notice.hide();
}

/**
 * @param {string} problem
 * @param {number} [code]
 */
function onEnd(problem, code) {
  const { isWatching } = place;
  tools.closeDialogs();
  place.change({ isWatching: false, arena: place.isWithStranger ? "" : place.arena });
  startScreen.show(problem, game?.result.verdict);
  if (code === CLOSE.PASSWORD) password.ask(() => (place.change({ isWatching }), join(lastJoining)));
}

function leave() {
  game?.leave({ keepsTank: false });
}

const isInMatch = () => !place.isWatching && game?.isContested === true && modes.some(({ name, one_round: isOne }) => isOne && name === place.mode);

/** Back leaves the tank waiting, so that Forward finds it. A match does not wait. @param {string | undefined} wayIn */
function moveInHistory(wayIn) {
  place.change({});
  if (startScreen.isShown) return wayIn && submit(wayIn);
  if (!isInMatch()) return game?.leave({ keepsTank: true });
  noteGameInHistory("play");
  tools.askToLeave();
}

/** The arena's name is all that the players of a finished match share, so they meet under it. */
function rematch() {
  const hadCompany = game !== undefined && game.people > 1 && !place.isWatching;
  if (hadCompany && !place.arena) {
    stayIn(game?.welcome.arena);
    place.change({ isWithStranger: true });
  }
  join({ greeting: hadCompany ? awaitRematch : undefined });
}

/** A finished match has no connection, so the page asks what the others have done since. */
async function lookForRematch() {
  const welcome = game?.welcome;
  if (!game?.result.isLast || !welcome || document.hidden || (!place.arena && (game.people < 2 || place.isWatching))) return;
  const next = await lookInto(game.server, place.arena || welcome.arena);
  if (game.welcome !== welcome || next === undefined) return;
  if (next && (next.mode !== place.mode || place.isWatching)) return join();
  const line = next?.has_room ? "The other player wants a rematch." : "Others are playing here now.";
  say(byId("result-news"), next ? line : "");
}

function awaitRematch() {
  const options = { stays: true, offersOpponent: place.isWithStranger };
  if (game?.people === 1 && !game.isContested) notice.show("Waiting for the other player to press Rematch.", options);
}

function invite() {
  if (!game?.welcome) return;
  stayIn(place.arena || game.welcome.arena);
  place.change({ isWithStranger: false });
  showInvitation(false);
  notice.copyLink();
}

/** @param {boolean} stays until a friend comes */
function showInvitation(stays) {
  const text = game?.welcome.public
    ? "This game is public, so strangers can join it too. For friends alone, choose Private game on the start screen."
    : "This game is private.";
  const advice = /^(localhost|127\.0\.0\.1|\[::1\])$/.test(location.hostname)
    ? "This link works only on this computer."
    : "Send this link to your friends.";
  notice.show(`${text} ${advice}`, { link: place.link, stays });
}
