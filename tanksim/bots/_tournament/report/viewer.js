// Plays the clip of a match, from above. clip.py writes the clips.

/** @typedef {Record<string, number[]>} Columns Until `summed`, each value is a change from the last. */
/** @typedef {Record<string, number>} Row */
/** @typedef {Record<string, Columns>} Tracks By slot, its rows. Each holds from its `frame` on. */
/** @typedef {{name: string, team: number, points: number[][], move?: {to: number[][], tick: number, ticks: number}}} Zone */
/** @typedef {{joined?: [number, string, boolean][], zones?: Zone[], teams?: number[][]}} News */
/** @typedef {{bounds: number[], walls: [boolean, number[][]][]}} GameMap */
/**
 * @typedef {object} Clip
 * @property {number} tickRate
 * @property {number} firstTick of the world, by which shots and zones are timed
 * @property {number} ticks
 * @property {number} frameTicks
 * @property {number} turretOffset
 * @property {[number, News][]} news
 * @property {Columns} shots
 * @property {Tracks} poses
 * @property {Tracks} tanks
 * @property {Tracks} props
 * @property {Tracks} bodies
 */

// A clip's steps, in units, radians and sizes.
const PLACE = 2, ANGLE = Math.PI / 64, SHOT_ANGLE = Math.PI / 512, SIZE = 0.01;
const HULL_LENGTH = 60, HULL_WIDTH = 40, BARREL_LENGTH = 44;
/** @type {Record<number, [number, string]>} By look, the side and the colour of a wall and a crate. */
const BOXES = { 1: [80, "#3d434d"], 2: [44, "#b9854a"] };
const BLAST = 3, BLAST_SECONDS = 0.3;
const INK = "#1d2230", GROUND = "#efe9da", WALL = "#3d434d", LOW_WALL = "#8fb8c9", NEUTRAL = "#a05ce6";
const BOT_COLOURS = ["#0b8573", "#d1402c"], OTHER_COLOUR = "#737a8c";
const TEAM_COLOURS = ["#e5483a", "#3b78e7", "#3faa4c", "#c79a10", "#9a5bd6", "#f08a24"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const dialog = /** @type {HTMLDialogElement} */ (byId("viewer"));
const canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
const position = /** @type {HTMLInputElement} */ (byId("position"));
const speed = /** @type {HTMLSelectElement} */ (byId("speed"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {string} text */
function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @param {Clip} clip */
function summed(clip) {
  const tracks = [clip.poses, clip.tanks, clip.props, clip.bodies].flatMap((table) => Object.values(table));
  for (const column of [clip.shots, ...tracks].flatMap((columns) => Object.values(columns))) {
    for (let i = 1; i < column.length; i++) column[i] += column[i - 1];
  }
  return clip;
}

/** @param {Columns} columns @param {number} index @returns {Row} */
const rowOf = (columns, index) => Object.fromEntries(Object.keys(columns).map((key) => [key, columns[key][index] ?? 0]));

/** @param {Columns} track @param {number} frame */
const rowAt = (track, frame) => rowOf(track, track.frame.findLastIndex((each) => each <= frame));

/** Between the two frames on either side. @param {Columns} track @param {number} frame */
function blendedAt(track, frame) {
  const from = rowAt(track, frame), to = rowAt(track, frame + 1), share = frame % 1;
  if (from.id !== to.id) return from;
  for (const key of ["x", "y"]) from[key] += share * (to[key] - from[key]);
  for (const key of ["heading", "turret"].filter((key) => key in from)) {
    const turn = (to[key] - from[key]) * ANGLE;
    from[key] += (share * Math.atan2(Math.sin(turn), Math.cos(turn))) / ANGLE;
  }
  return from;
}

/** @param {number} team */
const teamColour = (team) => (team ? TEAM_COLOURS[(team - 1) % TEAM_COLOURS.length] : NEUTRAL);

/** What there is to draw at one tick. @param {Clip} clip @param {number} tick */
function sceneAt(clip, tick) {
  const frame = tick / clip.frameTicks;
  /** @type {Required<News>} */
  const news = Object.assign({ zones: [], teams: [] }, ...clip.news.filter(([at]) => at <= tick).map(([, each]) => each));
  const roster = clip.news.flatMap(([, each]) => each.joined ?? []);
  const entrants = [...new Map(roster.filter(([, , isBuiltIn]) => !isBuiltIn).map(([id, name]) => [id, name]))];
  const tanks = Object.entries(clip.tanks).map(([slot, track]) => {
    const state = rowAt(track, frame), side = entrants.findIndex(([id]) => id === state.id);
    const isReborn = rowAt(track, frame + 1).life !== state.life;
    const colour = state.team ? teamColour(state.team) : BOT_COLOURS[side] ?? OTHER_COLOUR;
    return { state, pose: (isReborn ? rowAt : blendedAt)(clip.poses[slot], frame), side, name: entrants[side]?.[1], colour };
  });
  return {
    news,
    tanks: tanks.filter(({ state }) => state.id),
    props: Object.values(clip.props).map((track) => rowAt(track, frame)).filter(({ id }) => id),
    bodies: Object.values(clip.bodies).map((track) => blendedAt(track, frame)).filter(({ id }) => id),
  };
}
/** @typedef {ReturnType<typeof sceneAt>} Scene */

/** @param {number[][]} points @param {string} colour */
function fillPolygon(points, colour) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
  pen.fillStyle = pen.strokeStyle = colour;
  pen.fill();
}

/** @param {number} x @param {number} y @param {number} radius @param {string} colour */
function fillCircle(x, y, radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

/** A rectangle from `back` to `front` along an angle, from a place.
 * @param {number[]} place @param {number} angle @param {number[]} extent @param {string} colour */
function fillBox([x, y], angle, [back, front, width], colour) {
  const cos = Math.cos(angle), sin = Math.sin(angle), half = width / 2;
  const corners = [[back, -half], [front, -half], [front, half], [back, half]];
  fillPolygon(corners.map(([a, b]) => [x + a * cos - b * sin, y + a * sin + b * cos]), colour);
}

/** Fits the map into the canvas, and returns the units that one pixel spans. @param {GameMap} map */
function drawGround({ bounds: [left, top, width, height] }) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const scale = Math.min(canvas.width / width, canvas.height / height);
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.scale(scale, scale);
  pen.translate(-left - width / 2, -top - height / 2);
  pen.fillStyle = GROUND;
  pen.fillRect(left, top, width, height);
  return devicePixelRatio / scale;
}

/** @param {Zone} zone @param {number} worldTick */
function drawZone({ points, move, team }, worldTick) {
  const share = move ? Math.min(Math.max((worldTick - move.tick) / move.ticks, 0), 1) : 0;
  const outline = points.map((point, i) => point.map((from, axis) => from + share * ((move?.to ?? points)[i][axis] - from)));
  fillPolygon(outline, `${teamColour(team)}28`);
  pen.strokeStyle = teamColour(team);
  pen.stroke();
}

/** @param {Row} prop @param {number} pixel */
function drawProp({ x, y, angle, look, team }, pixel) {
  if (!BOXES[look]) return fillCircle(x * PLACE, y * PLACE, Math.max(12, 2 * pixel), teamColour(team));
  const [side, colour] = BOXES[look];
  fillBox([x * PLACE, y * PLACE], angle * ANGLE, [-side / 2, side / 2, side], colour);
}

/** @param {Scene["tanks"][number]} tank @param {number} turretOffset @param {number} pixel */
function drawTank({ state, pose, name, colour }, turretOffset, pixel) {
  const size = state.size * SIZE, heading = pose.heading * ANGLE, x = pose.x * PLACE, y = pose.y * PLACE;
  const length = Math.max(HULL_LENGTH * size, 6 * pixel), width = (length * HULL_WIDTH) / HULL_LENGTH;
  pen.globalAlpha = state.hp ? 1 : 0.2;
  fillBox([x, y], heading, [-length / 2, length / 2, width], colour);
  const pivot = [x + Math.cos(heading) * turretOffset, y + Math.sin(heading) * turretOffset];
  fillBox(pivot, pose.turret * ANGLE, [0, BARREL_LENGTH * size, 6 * size], INK);
  fillCircle(pivot[0], pivot[1], 11 * size, INK);
  pen.globalAlpha = 1;
  if (!state.hp || !name) return;
  const bar = [x - 18 * pixel, y - 0.6 * length - 4 * pixel];
  fillBox(bar, 0, [0, 36 * pixel, 4 * pixel], "#1d223030");
  fillBox(bar, 0, [0, (36 * pixel * state.hp) / state.max_hp, 4 * pixel], colour);
  Object.assign(pen, { strokeStyle: GROUND, lineWidth: 3 * pixel, lineJoin: "round" });
  pen.strokeText(name, x, bar[1] - 6 * pixel);
  pen.fillText(name, x, bar[1] - 6 * pixel);
}

/** @param {Clip} clip @param {Scene} scene @param {number} worldTick @param {number} pixel */
function drawShots({ shots, tickRate }, { tanks }, worldTick, pixel) {
  shots.born.forEach((born, index) => {
    const ticks = worldTick - born, seconds = ticks / tickRate, reach = shots.reach[index] * PLACE;
    const flown = seconds * shots.speed[index], isBlast = shots.style[index] === BLAST;
    if (ticks < 0 || ticks >= (shots.ticks[index] || Infinity) || (isBlast ? seconds > BLAST_SECONDS : flown > reach)) return;
    const { x, y, angle, owner } = rowOf(shots, index);
    if (isBlast) return fillCircle(x * PLACE, y * PLACE, reach, "#ff9a3c70");
    const colour = tanks.find(({ state }) => state.id === owner)?.colour ?? INK;
    fillBox([x * PLACE, y * PLACE], angle * SHOT_ANGLE, [Math.max(flown - 24, 0), flown, Math.max(6, 2 * pixel)], colour);
  });
}

/** @param {GameMap} map @param {Clip} clip @param {Scene} scene @param {number} tick */
function draw(map, clip, scene, tick) {
  const pixel = drawGround(map), worldTick = clip.firstTick + tick;
  Object.assign(pen, { lineWidth: pixel, textAlign: "center", font: `600 ${12 * pixel}px system-ui, sans-serif` });
  for (const zone of scene.news.zones) drawZone(zone, worldTick);
  for (const [stopsBullets, points] of map.walls) {
    fillPolygon(points, stopsBullets ? WALL : LOW_WALL);
    pen.stroke(); // or the pieces of one wall would show a seam
  }
  for (const prop of scene.props) drawProp(prop, pixel);
  for (const { x, y, radius, team } of scene.bodies) fillCircle(x * PLACE, y * PLACE, radius * PLACE, teamColour(team));
  for (const tank of scene.tanks) drawTank(tank, clip.turretOffset, pixel);
  drawShots(clip, scene, worldTick, pixel);
}

/** @param {Scene} scene */
function showScores({ tanks, news }) {
  const entrants = tanks.filter(({ name }) => name).sort((a, b) => a.side - b.side);
  byId("scores").replaceChildren(...entrants.map(({ name, state, colour }) => {
    const line = document.createElement("bdi"), teamScore = news.teams.find(([team]) => team === state.team)?.[1];
    line.textContent = `${name}: ${teamScore ?? state.score}`;
    line.style.color = colour;
    return line;
  }));
}

/** @param {number} seconds */
const clockText = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

let frameRequest = 0;

/** Until the dialog closes. The slider holds the position, in seconds. @param {GameMap} map @param {Clip} clip */
function play(map, clip) {
  const length = clip.ticks / clip.tickRate;
  let isPlaying = true, before = performance.now();
  canvas.style.aspectRatio = `${map.bounds[2]} / ${map.bounds[3]}`;
  Object.assign(position, { max: length, value: 0 });
  const isOver = () => position.valueAsNumber > length - 0.001;
  byId("play").onclick = () => {
    if (isOver()) position.valueAsNumber = 0;
    isPlaying = !isPlaying;
  };
  (function showFrame() {
    const now = performance.now();
    if (isPlaying) position.valueAsNumber += (Math.min(now - before, 250) / 1000) * Number(speed.value);
    before = now;
    isPlaying &&= !isOver();
    const tick = position.valueAsNumber * clip.tickRate, scene = sceneAt(clip, tick);
    draw(map, clip, scene, tick);
    showScores(scene);
    const label = isPlaying ? "Pause" : "Play";
    if (byId("play").textContent !== label) byId("play").textContent = label; // a new node would lose a click
    byId("clock").textContent = `${clockText(position.valueAsNumber)} / ${clockText(length)}`;
    if (dialog.open) frameRequest = requestAnimationFrame(showFrame);
  })();
}

/** @param {DOMStringMap} match */
async function showMatch({ title = "", replay = "", map, clip }) {
  const packedMap = map && /** @type {HTMLDataElement} */ (byId(`map-${map}`)).value;
  const parts = packedMap && clip ? await Promise.all([unpack(packedMap), unpack(clip)]) : null;
  cancelAnimationFrame(frameRequest);
  byId("title").textContent = title;
  Object.assign(byId("file"), { textContent: replay, href: replay.split("/").map(encodeURIComponent).join("/") });
  byId("player").hidden = !parts;
  byId("missing").hidden = Boolean(parts);
  dialog.showModal();
  if (parts) play(parts[0], summed(parts[1]));
}

byId("grid").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) showMatch(target.dataset);
});
