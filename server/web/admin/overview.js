// Shows the fleet's overview: its graphs, nodes, arenas, players, chat and sanctions.

import { byId, say } from "../dom.js";
import { drawGraph } from "./graph.js";
import { showRows } from "./table.js";

/**
 * @typedef {{player: string, name: string}} Person
 * @typedef {Person & {mode: string, arena: string, rtt_ms: number | null, muted: boolean}} Player
 * @typedef {{arena: string, mode: string, public: boolean, players: number, spectators: number}} Arena
 * @typedef {Person & {at: number, arena: string, text: string, team: boolean, hidden: boolean}} Line
 * @typedef {Person & {kind: "ban" | "mute" | "rename", reason: string, address: boolean, left: string}} Sanction
 * @typedef {object} Node
 * @property {string} url
 * @property {string} region
 * @property {string} state
 * @property {number} player_count
 * @property {number} arena_count
 * @property {number[][]} history rows of players, and the mean and longest tick
 * @property {Player[]} players
 * @property {Arena[]} arenas
 * @property {Line[]} chat
 *
 * @typedef {object} Actions
 * @property {(command: string, person: Person) => void} confirm
 * @property {(command: string, person: Person) => void} run
 * @property {(node: string, arena: {arena: string, mode: string}) => void} watch
 */

const MOST_LINES = 100;
const SANCTIONS = { ban: ["Banned", "Unban"], mute: ["Muted", "Unmute"], rename: ["Renamed", "Undo"] };

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
/** @param {string} url */
const shortened = (url) => url.replace(/^https?:\/\/|\/$/g, "");
/** @param {string} text */
const dim = (text) => ({ text, kind: "dim" });
/**
 * @param {number} count
 * @param {string} thing
 */
const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

/**
 * One column of the nodes' histories, lined up at their latest samples.
 * @param {Node[]} nodes
 * @param {number} column
 * @param {(values: number[]) => number} combine
 */
function series(nodes, column, combine) {
  const length = Math.max(0, ...nodes.map(({ history }) => history.length));
  return Array.from({ length }, (_, at) => combine(nodes.map(({ history }) => history.at(at - length)?.[column] ?? 0)));
}

/** @param {Node[]} nodes */
function showNodes(nodes) {
  const slowest = (/** @type {number} */ column) => series(nodes, column, (values) => Math.max(...values));
  drawGraph(byId("players-graph", HTMLCanvasElement), [{ values: series(nodes, 0, sum), colour: "--own" }], "");
  const ticks = [{ values: slowest(2), colour: "--danger" }, { values: slowest(1), colour: "--gold" }];
  drawGraph(byId("tick-graph", HTMLCanvasElement), ticks, " ms");
  showRows("nodes", nodes.map(({ url, region, state, player_count: players, arena_count: arenas, history }) => ({
    key: url,
    cells: [shortened(url), region, state, players, arenas, `${(history.at(-1)?.[1] ?? 0).toFixed(2)} ms`],
  })));
}

/**
 * @param {Node[]} nodes
 * @param {Actions} actions
 */
function showPlayers(nodes, { confirm, run, watch }) {
  const rows = nodes.flatMap(({ url, players }) => players.map((player) => ({
    key: `${player.player} ${player.arena} ${player.name}`,
    cells: [player.name, { text: player.player, kind: "dim id" }, player.mode, player.arena, shortened(url), player.rtt_ms === null ? "" : `${player.rtt_ms} ms`],
    buttons: {
      Watch: () => watch(url, player),
      Rename: () => confirm("rename", player),
      ...(player.muted ? { Unmute: () => run("unmute", player) } : { Mute: () => confirm("mute", player) }),
      Kick: () => confirm("kick", player),
      Ban: () => confirm("ban", player),
    },
  })));
  showRows("players", rows.sort((a, b) => String(a.cells[0]).localeCompare(String(b.cells[0]))));
  return rows.length;
}

/**
 * @param {Node[]} nodes
 * @param {Actions} actions
 */
function showArenas(nodes, { watch }) {
  const rows = nodes.flatMap(({ url, arenas }) => arenas.map((arena) => ({
    key: `${url} ${arena.arena}`,
    cells: [
      arena.arena, `${arena.mode}${arena.public ? "" : ", private"}`, shortened(url),
      `${arena.players}${arena.spectators ? `, ${arena.spectators} watching` : ""}`,
    ],
    buttons: { Watch: () => watch(url, arena) },
  })));
  showRows("arenas", rows.sort((a, b) => a.key.localeCompare(b.key)));
  return rows.length;
}

/**
 * @param {Node[]} nodes
 * @param {Actions} actions
 */
function showChat(nodes, { confirm }) {
  const lines = nodes.flatMap(({ chat }) => chat).sort((a, b) => b.at - a.at).slice(0, MOST_LINES);
  showRows("chat", lines.map((line) => ({
    key: `${line.at} ${line.player}`,
    cells: [
      dim(new Date(1000 * line.at).toLocaleTimeString()), line.name,
      dim(`in ${line.arena}${line.team ? ", to team" : ""}${line.hidden ? ", hidden by the mode" : ""}`), { text: line.text, kind: "text" },
    ],
    buttons: { Mute: () => confirm("mute", line), Ban: () => confirm("ban", line) },
  })));
  say(byId("chat-note"), lines.length ? "the newest first" : "nobody has spoken");
}

/**
 * @param {Sanction[]} sanctions
 * @param {Actions} actions
 */
function showSanctions(sanctions, { run }) {
  showRows("sanctions", sanctions.map((sanction) => {
    const { kind, player, name, reason, address, left } = sanction, [state, undo] = SANCTIONS[kind];
    return {
      key: `${kind} ${player}`,
      cells: [name, `${state}${address ? ", with address" : ""}`, dim(left), { text: reason, kind: "text" }],
      buttons: { [undo]: () => run(`un${kind}`, sanction) },
    };
  }));
  say(byId("sanctions-note"), sanctions.length ? "" : "none");
}

/**
 * @param {{nodes: Node[], sanctions: Sanction[]}} overview
 * @param {Actions} actions
 */
export function showOverview({ nodes, sanctions }, actions) {
  const players = sum(nodes.map((node) => node.player_count)), arenas = sum(nodes.map((node) => node.arena_count));
  say(byId("totals"), `${counted(players, "player")} in ${counted(arenas, "arena")} on ${counted(nodes.length, "node")}`);
  showNodes(nodes);
  const playersShown = showPlayers(nodes, actions), arenasShown = showArenas(nodes, actions);
  say(byId("players-note"), players ? (playersShown < players ? `${playersShown} of ${players}` : "") : "nobody");
  say(byId("arenas-note"), arenasShown < arenas ? `the ${arenasShown} busiest` : "");
  showChat(nodes, actions);
  showSanctions(sanctions, actions);
}
