// The lists beside the picture. Text from the game enters the page only as text nodes.

/** @typedef {{ key: string, make: () => HTMLElement }} Row */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
const menu = (/** @type {string} */ id) => /** @type {HTMLSelectElement} */ (byId(id));
const FIRST_FIELDS = ["classname", "origin", "velocity", "health", "think", "nextthink", "targetname", "target"];

/** @param {string} tag @param {string} className @param {...(Node | string)} children */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** @param {string} className @param {string} label @param {string} text @param {() => void} onclick */
function row(className, label, text, onclick) {
  const made = element("button", `row ${className}`, element("span", "", label), element("span", "", text));
  return Object.assign(made, { onclick });
}

/**
 * Keeps each child whose key is wanted again, so that it can be clicked or focused while the run plays.
 * @param {HTMLElement} parent @param {Row[]} rows
 */
function setRows(parent, rows) {
  const old = new Map([...parent.children].map(child => [child.getAttribute("data-key"), /** @type {HTMLElement} */ (child)]));
  const wanted = rows.map(({ key, make }) => {
    const kept = old.get(key);
    if (kept) { old.delete(key); return kept; }
    const made = make();
    made.dataset.key = key;
    return made;
  });
  for (const child of old.values()) child.remove();
  let next = parent.firstElementChild;
  for (const child of wanted) {
    if (child === next) next = child.nextElementSibling; else parent.insertBefore(child, next);
  }
  return wanted;
}

/** @param {Scene} scene */
function showLegend({ runs }) {
  /** @param {string} name @param {string} colour */
  const entry = (name, colour, sign = "\u25cf") => {
    const mark = element("b", "", sign);
    mark.style.color = colour;
    return element("span", "", mark, name);
  };
  const builds = runs.length > 1 ? [entry("B, where it differs", SECOND_RUN), entry("not in B", SECOND_RUN, "\u00d7")] : [];
  const ground = runs[0].data.covered.length ? [entry("ground covered", COVERED, "\u25a0")] : [];
  byId("legend").replaceChildren(...Object.entries(COLOURS).map(([name, colour]) => entry(name, colour)), ...builds, ...ground);
}

/** @param {Scene} scene */
function showPins({ pins, runs, first, last }) {
  byId("findings").hidden = !pins.length;
  byId("findings-title").textContent = `Findings (${pins.length})`;
  byId("pins").replaceChildren(...pins.map(pin =>
    Object.assign(row(pin.severity, `${pin.number}`, pin.text, () => visitPin(pin)), { title: `${pin.severity}, tick ${pin.tick}` })));
  const changes = runs.flatMap(run => run.levels.slice(2)).map(level => ({ severity: "level", tick: level.start }));
  byId("marks").replaceChildren(...changes.concat(pins.toReversed()).map(({ severity, tick }) => {
    const mark = element("i", severity);
    mark.style.left = `${100 * (tick - first) / Math.max(last - first, 1)}%`;
    return mark;
  }));
}

/** @param {View} view */
function showClock({ scene, tick, level }) {
  const seconds = tick / scene.rate, minutes = Math.floor(seconds / 60);
  byId("clock").textContent = `${minutes}:${(seconds % 60).toFixed(2).padStart(5, "0")} \u00b7 tick ${tick} of ${scene.last}`;
  const scores = scene.runs.map(run => {
    const { title, globals } = run.level(tick);
    const count = (/** @type {string} */ part, /** @type {string} */ whole) => `${globals.number(part, tick)}/${globals.number(whole, tick)}`;
    const parts = title ? [title, `kills ${count("killed_monsters", "total_monsters")}`, `secrets ${count("found_secrets", "total_secrets")}`] : ["no level"];
    return scene.prefix(run) + parts.concat(tick > run.last ? `ended in tick ${run.last}` : []).join(" \u00b7 ");
  });
  byId("score").textContent = scores.join("\n");

  const labels = scene.runs.map(run => scene.prefix(run) + (run.level(tick).title || "no level"));
  setRows(menu("build"), labels.map(key => ({ key, make: () => new Option(key) })));
  menu("build").selectedIndex = level.run.side;
  menu("build").hidden = scene.runs.every(run => run.level(tick).title === level.title);
}

/** Why a run does not have an entity now, or else nothing. @param {Life | undefined} life @param {number} tick */
function absence(life, tick) {
  if (!life) return "no such entity";
  if (tick < life.born) return `spawns in tick ${life.born}`;
  if (tick >= life.died) return `removed in tick ${life.died}`;
  return tick >= life.level.end ? `ended with ${life.level.title} in tick ${life.level.end}` : "";
}

/** @param {View} view */
function showFields({ scene, tick, chosen, remark }) {
  const all = chosen ? scene.counterparts(chosen, tick) : [];
  const isAnyPresent = all.some(life => life?.exists(tick));
  // Once no run has it, the fields that it was removed with are still worth reading.
  const lives = all.map(life => life && (isAnyPresent ? life.exists(tick) : life.died <= tick && tick < life.level.end) ? life : undefined);
  const known = lives.find(Boolean);
  const absences = all.flatMap((life, side) => absence(life, tick) ? scene.prefix(scene.runs[side]) + absence(life, tick) : []);
  byId("entity-title").textContent = known?.label(tick) ?? "No entity";
  byId("entity-state").textContent = remark || [...chosen && !known ? [chosen.label(tick)] : [], ...absences].join(" \u00b7 ");
  byId("fields").classList.toggle("gone", !isAnyPresent);

  const names = new Set([...FIRST_FIELDS, ...lives.flatMap(life => [...life?.fields.keys() ?? []])]);
  const rows = known ? [...names].flatMap(name => fieldRow(name, lives, known, tick) ?? []) : [];
  const heading = () => element("tr", "", element("td", ""), element("th", "", "A"), element("th", "", "B"));
  const headings = known && lives.length > 1 ? [{ key: "", make: heading }] : [];
  setRows(byId("fields"), [...headings, ...rows.filter(row => row.differs), ...rows.filter(row => !row.differs)]);
}

/** @param {string} name @param {(Life | undefined)[]} lives @param {Life} known @param {number} tick */
function fieldRow(name, lives, known, tick) {
  const values = lives.map(life => life?.get(name, tick));
  const isZero = (value = "0") => /^(0|0 0 0|""|#0|\(\))$/.test(value), areZero = values.every(isZero);
  if (areZero && !known.changes(name, tick)) return undefined;
  const differs = !areZero && lives.every(Boolean) && values.some(value => value !== values[0]);
  const className = differs ? "differs" : known.changes(name, tick) ? "changed" : "";
  const cells = values.map((value = "\u2013", side) => {
    const other = /^#\d+$/.test(value) ? lives[side]?.level.entity(Number(value.slice(1)), tick) : undefined;
    return { text: other?.label(tick) ?? value, other };
  });
  const make = () => element("tr", className, element("td", "", name), ...cells.map(({ text, other }) =>
    element("td", "", other ? Object.assign(element("button", "", text), { onclick: () => reveal(placeOf(other, view.tick)) }) : text)));
  // A link holds its entity, so the key must tell that from any other with its label.
  const key = JSON.stringify([name, className, cells.map(({ text, other }) => [text, other?.born])]);
  return { key, make, differs };
}
