// What a player is told when a game ends or changes under them.

import { CLOSE, MAX_NAME_LENGTH, REASONS } from "../constants.js";
import { capitalised } from "../dom.js";
/** @import { Loss, Seat } from "./connection.js" */

const NAME_RULE = `1 to ${MAX_NAME_LENGTH} visible characters`;

/** By the server's reason, where the close code does not say enough. @type {[RegExp, string][]} */
const BY_REASON = [
  [/^bad hello: name/, `That name cannot be used. Choose one of ${NAME_RULE}.`],
  [/^bad hello: arena/, `The link is not right: a game’s name must be ${NAME_RULE}. Ask for it again, or drop the invitation.`],
  [/^no hello/, "The connection was too slow to join. Try again."],
  [/^this server (no longer )?offers/, "This server no longer has that game. Reload the page to see its games."],
  [/^that arena is full/, "That game is full, or its match has begun. You can watch it, or try again when it ends."],
  [/^a match is being played/, "Your friends are in a match. The game can be changed when it ends."],
  [/^that game has too few places/, "That game has too few places for everyone who is there. Choose another, or drop the invitation."],
  [/^no control was touched/, "You were taken out of the game, because no control was touched for too long."],
  [/^too many connections/, "There are too many connections from your address. Close another tab, or try again later."],
  [/^too many joins/, "Too many players have just joined from your address. Try again in a moment."],
  [/^too many wrong passwords/, "Too many wrong passwords have come from your address. Try again in a minute."],
  [/^too many named arenas/, "There are too many private games from your address. Join one of them, or try again later."],
  [/^this server takes no spectators/, "This server does not let anyone watch."],
  [/spectators$/, "Too many people are watching. Try again later."],
  [/^the replay cannot be read/, "The rest of this replay is damaged, and cannot be shown."],
  [/too busy/, "The server is too busy for another player. Try again in a moment."],
];

/** @type {Record<number, string | undefined>} */
const BY_CODE = {
  [CLOSE.NORMAL]: "The game has ended.",
  [CLOSE.GOING_AWAY]: "The server has stopped, and no other could be reached.",
  [CLOSE.DROPPED]: "The server cannot be reached. Check your connection, and try again.",
  [CLOSE.TIMED_OUT]: "The server does not answer. Check your connection, and try again.",
  [CLOSE.SERVER_ERROR]: "The game had an error on the server, and could not go on.",
  [CLOSE.TRY_LATER]: "The server has no room just now. Try again in a moment.",
  [CLOSE.DISPLACED]: "Your tank is now being played in another tab.",
  [CLOSE.PASSWORD]: "You need this server’s password to join.",
  [CLOSE.ELSEWHERE]: "That game is on a server that this page cannot reach. Reload the page, and try again.",
};

/** This reason alone is written for players, by the host or the mode. @param {string} reason */
function explainRemoval(reason) {
  const verdicts = [REASONS.KICKED, REASONS.BANNED, REASONS.REMOVED];
  if (verdicts.includes(reason)) return `${capitalised(reason)}.`;
  return capitalised(verdicts.some((verdict) => reason.startsWith(`${verdict}: `)) ? reason : `${REASONS.REMOVED}: ${reason}`);
}

/**
 * Why a connection is over for good.
 * @param {number} code
 * @param {string} reason
 */
export function explainEnd(code, reason) {
  if (code === CLOSE.REMOVED) return explainRemoval(reason);
  const known = BY_REASON.find(([pattern]) => pattern.test(reason))?.[1] ?? BY_CODE[code];
  return known ?? "The page and the server did not understand each other. Reload the page, and try again.";
}

/** While the page tries to get back in. @param {number} code */
export function explainWait(code) {
  if (code === CLOSE.REPLACED) return "Changing games…";
  return `${code === CLOSE.GOING_AWAY ? "The server is stopping" : "The connection is lost"}. Reconnecting…`;
}

/**
 * @param {Loss} loss
 * @param {Seat} seat
 */
function causeOf({ seat: before, code, at, isReload }, seat) {
  const away = Math.round((Date.now() - at) / 1000), wait = before.resumeSeconds;
  if (seat.server !== before.server) {
    return `Your server ${code === CLOSE.GOING_AWAY ? "stopped" : "could not be reached"}, so you were moved to another.`;
  }
  if (seat.run !== before.run) return "The server restarted.";
  if (code === CLOSE.SERVER_ERROR) return "The game had an error, and has begun again.";
  if (!before.resume) return "";
  if (isReload) return "The game could not wait for the page to come back.";
  if (!wait) return "Your connection dropped. This game waits for nobody, so a match that had begun is lost.";
  if (away < wait) return "Your connection dropped, and the game could not wait for you.";
  return `You were disconnected for ${away} seconds, and a tank waits for only ${wait}.`;
}

/**
 * What was lost and why, for one who is back but has not resumed a tank.
 * @param {Loss} loss
 * @param {Seat} seat
 */
export function explainReturn(loss, seat) {
  if (loss.code === CLOSE.REPLACED) return `The game has begun again: ${loss.reason}.`;
  const cause = causeOf(loss, seat), isSameRound = seat.run === loss.seat.run && seat.arena === loss.seat.arena;
  if (!cause || !seat.resume) return cause;
  const game = loss.seat.isPublic && !seat.isPublic ? "a new game, which only your link leads to" : "a new game";
  return `${cause} ${isSameRound ? "You have a new tank." : `That round is gone, and you have a new tank in ${game}.`}`;
}
