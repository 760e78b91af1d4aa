// A scene: one run or two, with the pins and events that point into them.

/**
 * @typedef {"error" | "warning" | "note"} Severity
 *
 * @typedef {object} PinData What `pin.rs` writes.
 * @property {number} run
 * @property {number} tick
 * @property {number | null} [entity]
 * @property {number[] | null} [position]
 * @property {boolean} [is_shared]
 * @property {Severity} severity
 * @property {string} text
 *
 * @typedef {{ title: string, runs: RunData[], pins: PinData[], start: number | null }} SceneData
 *
 * @typedef {object} Place Where a pin, an event, a link or a search leads.
 * @property {number} tick
 * @property {Level} level It belongs to one run.
 * @property {Life} [life]
 * @property {number[]} [position]
 *
 * @typedef {Place & { number: number, severity: Severity, text: string }} Pin
 * @typedef {GameEvent & { line: string }} LogEntry
 */

const SEVERITY_ORDER = ["error", "warning", "note"];
const SEARCHED_FIELDS = ["classname", "targetname", "netname"];

class Scene {
  /** @param {SceneData} data @param {Run[]} runs */
  constructor(data, runs) {
    this.runs = runs;
    this.first = runs[0].first;
    this.last = Math.max(...runs.map(run => run.last));
    this.rate = runs[0].data.rate;
    this.pins = this.listPins(data.pins.concat(runs.flatMap(omissions)));
    this.events = this.listEvents();
  }

  /** What marks something as one build's, if there are two. @param {Run} run */
  prefix(run) {
    return this.runs.length > 1 ? `${"AB"[run.side]}: ` : "";
  }

  /** @param {PinData[]} pins @returns {Pin[]} */
  listPins(pins) {
    pins.sort((first, second) => SEVERITY_ORDER.indexOf(first.severity) - SEVERITY_ORDER.indexOf(second.severity));
    return pins.map(({ run: side, tick, entity, position, is_shared, severity, text }, index) => {
      const run = this.runs[side], level = run.level(tick), life = level.latest(entity ?? -1, tick);
      const marked = (is_shared ? "" : this.prefix(run)) + text;
      return { tick, level, life, position: position ?? positionOf(life, tick), number: index + 1, severity, text: marked };
    });
  }

  /** Both runs' events in order, with those that they share given once. @returns {LogEntry[]} */
  listEvents() {
    const { runs } = this, key = (/** @type {GameEvent} */ { tick, kind, slot, text }) => `${tick} ${kind} ${slot} ${text}`;
    const sides = runs.map(run => new Set(runs.length > 1 ? run.events.map(key) : []));
    const events = runs.flatMap(run => run.events.flatMap(event => {
      const isShared = runs.length === 1 || sides[1 - run.side].has(key(event));
      if (isShared && run.side || !event.text.trim()) return [];
      const isSpeech = /^(.print|centerprint|level)$/.test(event.kind) && event.kind !== "dprint";
      const who = event.slot !== undefined && (!isSpeech || run.data.players > 1) && `#${event.slot}`;
      const line = [!isSpeech && event.kind, who, event.text.trim()].filter(Boolean).join(" ");
      return [{ ...event, line: (isShared ? "" : this.prefix(run)) + line }];
    }));
    return events.sort((first, second) => first.tick - second.tick);
  }

  /**
   * The same entity in each run that ever has it: in the same slot of the same level, and spawned
   * in the same tick or with that level. A player is the same person on every level.
   * @param {Life} life @param {number} tick
   */
  counterparts(life, tick) {
    return this.runs.map(run => {
      if (life.isPlayer) return run.level(tick).latest(life.slot, tick);
      if (run === life.level.run) return life;
      const level = run.levels.find(level => level.title === life.level.title);
      const born = life.born === life.level.start ? level?.start : life.born;
      return level?.slots[life.slot]?.findLast(other => other.born === born);
    });
  }

  /**
   * The next entity after this one with that number or name, in either run. If there is none now,
   * it is the next to spawn, or else the last that was.
   * @param {string} wanted @param {number} tick @param {Life | undefined} after @returns {Place | undefined}
   */
  search(wanted, tick, after) {
    const isMatch = (/** @type {Life} */ life, /** @type {number} */ when) => /^#?\d+$/.test(wanted)
      ? life.slot === Number(wanted.replace("#", ""))
      : SEARCHED_FIELDS.some(name => life.text(name, when).toLowerCase().includes(wanted));
    const present = new Set(this.runs.flatMap(run => run.level(tick).entities(tick).filter(life => isMatch(life, tick))));
    for (const life of present) {
      for (const other of this.counterparts(life, tick)) if (other && other !== life) present.delete(other);
    }
    const matches = [...present].sort((first, second) => first.slot - second.slot);
    const chosen = after ? this.counterparts(after, tick) : [];
    const next = matches[(matches.findIndex(life => chosen.includes(life)) + 1) % matches.length];
    if (next) return placeOf(next, tick);
    const all = this.runs.flatMap(run => run.levels.flatMap(level => level.slots.flat()));
    const others = all.filter(life => isMatch(life, life.born)).sort((first, second) => first.born - second.born);
    const found = others.find(life => life.born > tick) ?? others.at(-1);
    return found && placeOf(found, found.born);
  }
}

/** Notes of what a run's recording leaves out. @param {Run} run @returns {PinData[]} */
function omissions({ data, side, last }) {
  return [
    data.stride > 1 ? `This run is long, so by its end entities are shown only every ${data.stride} ticks.` : "",
    data.lost_events ? `The log leaves out the last ${data.lost_events} events.` : "",
    data.lost_warnings ? `The list leaves out ${data.lost_warnings} more warnings.` : "",
  ].filter(Boolean).map(text => ({ text, severity: "note", tick: last, run: side }));
}

/** The world entity has none. @param {Life | undefined} life @param {number} tick */
function positionOf(life, tick) {
  return life?.slot ? appearance(life, tick).middle : undefined;
}

/** @param {Life} life @param {number} tick @returns {Place} */
function placeOf(life, tick) {
  return { tick, level: life.level, life, position: positionOf(life, tick) };
}

/** An entity may make a sound in the tick that removes it. @param {GameEvent} event @returns {Place} */
function placeOfEvent({ tick, level, slot }) {
  const life = slot ? level.latest(slot, tick) : undefined;
  return life && life.died >= tick && tick < level.end ? placeOf(life, tick) : { tick, level };
}
