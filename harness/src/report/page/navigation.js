// What is being shown of the open scene, and the ways in which that changes.

/**
 * @typedef {object} View
 * @property {Scene} scene
 * @property {number} tick
 * @property {Level} level The one that is drawn. The other run is drawn too while it is there.
 * @property {Life} [chosen]
 * @property {string} [remark] Said above the fields, until the reader goes elsewhere.
 * @property {boolean} [isPlaying]
 * @property {boolean} [isHeld] The pointer is down on a list, whose rows must stay under it.
 */

/** A finding is shown at least this large, in pixels for a unit. */
const CLOSE_SCALE = 0.5;
/** The height filter lets through this much above and below what the reader goes to. */
const HEIGHT_MARGIN = 64;

const picture = new Picture(/** @type {HTMLCanvasElement} */ (byId("map"))), log = new Log();
/** @type {View} */
let view;
let animation = 0;

/** @param {Scene} scene @param {number | null} start */
function openScene(scene, start) {
  const opening = scene.pins.find(pin => start === null ? pin.severity === "error" : pin.tick === start && pin.life);
  const tick = Math.min(Math.max(start ?? opening?.tick ?? 0, scene.first), scene.last);
  const level = opening?.level ?? scene.runs[0].level(tick);
  const player = scene.runs.map(run => run.levels[1]?.slots[Math.min(run.data.players, 1)]?.[0]).find(Boolean);
  view = { scene, tick, level, chosen: opening?.life ?? player };
  Object.assign(input("time"), { min: scene.first, max: scene.last });
  byId("fields").replaceChildren();
  log.filter(scene);
  showLegend(scene);
  showPins(scene);
  setPlaying(false);
  showClock(view);
  showWholeLevel();
  goTo(tick);
}

/** The chosen entity, in the run that is drawn if that has it now, and otherwise in the other. */
function presentChoice() {
  const { scene, chosen, tick, level } = view;
  const lives = chosen ? scene.counterparts(chosen, tick) : [];
  return [lives[level.run.side], ...lives].find(life => life?.exists(tick));
}

/** @param {number} tick @param {Run} run */
function moveTo(tick, run = view.level.run) {
  const { scene, level: before } = view;
  view.tick = Math.min(Math.max(Math.floor(tick), scene.first), scene.last);
  view.level = run.level(view.tick);
  view.remark = undefined;
  input("time").valueAsNumber = view.tick;
  if (view.level.name !== before.name) showWholeLevel();
}

/** @param {number} tick */
function goTo(tick) {
  moveTo(tick);
  refresh();
}

/** @param {number} tick */
function seek(tick) {
  setPlaying(false);
  goTo(tick);
}

function showWholeLevel() {
  const { level, tick } = view;
  const bounds = level.plan?.[0].layers.length ? level.plan[0].bounds : boundsOf(level.entities(tick).map(life => appearance(life, tick).middle));
  const [min, max] = [Math.floor(bounds.low[2]) - 16, Math.ceil(bounds.high[2]) + 64];
  Object.assign(input("low"), { min, max, value: min });
  Object.assign(input("high"), { min, max, value: max });
  picture.fit(bounds);
}

/** @returns {Filter} */
function readFilter() {
  const [low, high] = [input("low"), input("high")];
  return {
    // At its end a slider hides nothing, not even what has fallen out of the level.
    low: low.value === low.min ? -Infinity : low.valueAsNumber,
    high: high.value === high.max ? Infinity : high.valueAsNumber,
    hidden: [input("triggers").checked ? "" : "trigger", input("others").checked ? "" : "marker"],
  };
}

function refresh() {
  const followed = input("follow").checked ? presentChoice() : undefined;
  if (followed && followed.level.title !== view.level.title) moveTo(view.tick, followed.level.run);
  picture.centre(positionOf(followed, view.tick));
  byId("heights").textContent = `${input("low").value} to ${input("high").value}`;
  showClock(view);
  picture.draw(view, readFilter());
  if (view.isHeld) return;
  showFields(view);
  log.show(view.tick);
}

/** Goes to a place and chooses its entity, undoing whatever would keep it out of sight. @param {Place} place */
function reveal({ tick, level, life, position }) {
  moveTo(tick, level.run);
  view.chosen = life ?? view.chosen;
  if (position) {
    if (!life?.exists(view.tick)) input("follow").checked = false;
    input("low").valueAsNumber = Math.min(input("low").valueAsNumber, position[2] - HEIGHT_MARGIN);
    input("high").valueAsNumber = Math.max(input("high").valueAsNumber, position[2] + HEIGHT_MARGIN);
    picture.centre(position);
  }
  refresh();
}

/** Pauses at a place. @param {Place} place */
function visit(place) {
  setPlaying(false);
  reveal(place);
}

/** @param {Pin} pin */
function visitPin(pin) {
  // Another level is first shown whole, which would undo the zoom.
  moveTo(pin.tick, pin.level.run);
  if (pin.position) picture.scale = Math.max(picture.scale, CLOSE_SCALE);
  // The fields of whatever was chosen before would be taken for the finding's.
  view.chosen = undefined;
  visit(pin);
}

/** @param {string} wanted */
function findNext(wanted) {
  const found = view.scene.search(wanted, view.tick, view.chosen);
  if (found) return found.tick === view.tick ? reveal(found) : visit(found);
  view.remark = "No entity has that name or number.";
  refresh();
}

/** @param {boolean} isPlaying */
function setPlaying(isPlaying) {
  cancelAnimationFrame(animation);
  view.isPlaying = isPlaying;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  const { first, last, rate } = view.scene;
  let exactTick = view.tick === last ? first : view.tick, before = Infinity;
  const advance = (/** @type {number} */ now) => {
    exactTick += Math.min(Math.max(now - before, 0), 250) / 1000 * rate * Number(menu("speed").value);
    before = now;
    goTo(exactTick);
    if (view.tick === last) setPlaying(false); else animation = requestAnimationFrame(advance);
  };
  if (isPlaying) animation = requestAnimationFrame(advance);
}
