// Reads a run's trace into something that can be asked about any tick.

/**
 * @typedef {object} RunData What `recording.rs` writes.
 * @property {number} rate
 * @property {number} players
 * @property {number} stride
 * @property {number} lost_events
 * @property {number} lost_warnings
 * @property {(number | null)[]} plans For each level, its floor plan's place in the report.
 * @property {[tick: number, slot: number][]} replacements New entities that the trace takes for old ones.
 * @property {[tick: number, kind: string, text: string][]} remarks
 * @property {number[][]} covered Places that a search for a route got to.
 * @property {string} trace
 *
 * @typedef {{ tick: number, seen: number, kind: string, text: string, level: Level, slot?: number }} GameEvent
 */

/** @param {string} base64 */
async function unpack(base64) {
  const binary = atob(base64), bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/**
 * How many of the sorted items come no later than the tick.
 * @template Item
 * @param {Item[]} items @param {number} tick @param {(item: Item) => number} tickOf
 */
function countUpTo(items, tick, tickOf) {
  let low = 0, high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (tickOf(items[middle]) <= tick) low = middle + 1; else high = middle;
  }
  return low;
}

/** A trace's quoted string as plain text. Quake's coloured letters lose their colour. */
function unquote(quoted = '""') {
  return quoted.slice(1, -1).replace(/\\(x..|.)/g, (_, code) => {
    if (code.length === 1) return code === "n" ? "\n" : code;
    const plain = parseInt(code.slice(1), 16) & 127;
    if (plain >= 16 && plain < 28) return "[]0123456789"[plain - 16];
    return plain < 32 || plain === 127 ? " " : String.fromCharCode(plain);
  });
}

function toVector(text = "0 0 0") {
  return text.split(" ").map(part => Number(part) || 0);
}

/**
 * An entity from its spawn until its slot is freed or its level ends, or else a level's globals.
 * Values are as traces spell them, and after its end they stay as they were last seen.
 */
class Life {
  died = Infinity;
  /** @type {Map<string, { ticks: number[], values: string[] }>} */
  fields = new Map();
  /** @type {number[][] | undefined} Its origins, once its path has been drawn. */
  points;

  /** @param {Level} level @param {number} slot @param {number} born */
  constructor(level, slot, born) {
    this.level = level;
    this.slot = slot;
    this.born = born;
  }
  /** @param {string} name @param {number} tick @param {string} value */
  set(name, tick, value) {
    let field = this.fields.get(name);
    if (!field) this.fields.set(name, field = { ticks: [], values: [] });
    field.ticks.push(tick);
    field.values.push(value);
  }
  /** @param {string} name @param {number} tick @returns {string | undefined} */
  get(name, tick) {
    const field = this.fields.get(name);
    return field?.values[countUpTo(field.ticks, tick, Number) - 1];
  }
  /** @param {string} name @param {number} tick */
  changes(name, tick) {
    const ticks = this.fields.get(name)?.ticks ?? [];
    return tick > this.born && ticks[countUpTo(ticks, tick, Number) - 1] === tick;
  }
  /** @param {string} name @param {number} tick */
  number(name, tick) { return Number(this.get(name, tick)) || 0; }
  /** @param {string} name @param {number} tick */
  vector(name, tick) { return toVector(this.get(name, tick)); }
  /** @param {string} name @param {number} tick */
  text(name, tick) { return unquote(this.get(name, tick)); }
  /** @param {number} tick */
  label(tick) { return `#${this.slot} ${this.text("classname", Math.max(tick, this.born))}`.trim(); }
  /** @param {number} tick */
  exists(tick) { return this.born <= tick && tick < Math.min(this.died, this.level.end); }
  get isPlayer() { return this.slot >= 1 && this.slot <= this.level.run.data.players; }
}

/** One stay on a map. */
class Level {
  end = Infinity;
  /** @type {Life[][]} By slot, in order. */
  slots = [];

  /** @param {Run} run @param {string} name @param {number} visit Counts from 1 for each map. @param {number} start @param {Model[]} [plan] */
  constructor(run, name, visit, start, plan) {
    this.run = run;
    this.name = name;
    this.start = start;
    this.plan = plan;
    /** Two runs' levels with the same title are drawn one over the other. */
    this.title = visit > 1 ? `${name}, visit ${visit}` : name;
    this.globals = new Life(this, 0, start);
  }
  /** The last entity to have had a slot by then. @param {number} slot @param {number} tick @returns {Life | undefined} */
  latest(slot, tick) {
    const lives = this.slots[slot] ?? [];
    return lives[countUpTo(lives, tick, life => life.born) - 1];
  }
  /** @param {number} slot @param {number} tick */
  entity(slot, tick) {
    const life = this.latest(slot, tick);
    return life?.exists(tick) ? life : undefined;
  }
  /** @param {number} tick */
  entities(tick) {
    return this.slots.flatMap((_, slot) => this.entity(slot, tick) ?? []);
  }
  /** @param {number} slot @param {number} tick */
  spawn(slot, tick) {
    const life = new Life(this, slot, tick);
    (this.slots[slot] ??= []).push(life);
    return life;
  }
  /** The trace gives only how the new entity differs from the old. @param {number} slot @param {number} tick */
  replace(slot, tick) {
    const old = this.entity(slot, tick);
    if (!old) return;
    old.died = tick;
    const life = this.spawn(slot, tick);
    for (const [name, { values }] of old.fields) life.set(name, tick, values[values.length - 1]);
  }
}

class Run {
  /** @type {Level[]} The first stands for the time before any has spawned. */
  levels = [new Level(this, "", 1, -1)];
  /** @type {GameEvent[]} */
  events = [];
  first = Infinity;
  last = 0;

  /** @param {RunData} data @param {number} side 0 for A and 1 for B. @param {string} trace @param {(Model[] | undefined)[]} plans */
  constructor(data, side, trace, plans) {
    this.data = data;
    this.side = side;
    const visits = new Map(), { replacements } = data;
    let level = this.levels[0], replaced = 0;
    for (const line of trace.split("\n")) {
      const space = line.indexOf(" "), tick = this.last;
      if (space < 0) continue;
      const word = line.slice(0, space), rest = line.slice(space + 1), dot = word.indexOf(".");
      if (dot > 0) {
        const owner = word.startsWith("global.") ? level.globals : level.slots[parseInt(word)].at(-1);
        owner?.set(word.slice(dot + 1), tick, rest);
      } else if (word === "tick") {
        this.last = Number(rest);
        this.first = Math.min(this.first, this.last);
        while (replacements[replaced]?.[0] <= this.last) level.replace(replacements[replaced++][1], this.last);
      } else if (word === "spawn") {
        level.spawn(Number(rest), tick);
      } else if (word === "free") {
        const life = level.latest(Number(rest), tick);
        if (life) life.died = tick;
      } else if (word === "level") {
        const name = unquote(rest);
        visits.set(name, (visits.get(name) ?? 0) + 1);
        level.end = tick;
        this.levels.push(level = new Level(this, name, visits.get(name), tick, plans[this.levels.length - 1]));
        this.hear(tick, level, word, `--- ${name} ---`);
      } else if (word !== "rng") {
        const quote = rest.indexOf('"'), text = unquote(rest.slice(quote, rest.lastIndexOf('"') + 1));
        const number = quote > 0 ? parseInt(rest) : undefined;
        if (word === "lightstyle") this.hear(tick, level, word, `${number} ${text}`);
        else this.hear(tick, level, word, text, number);
      }
    }
    for (const [tick, kind, text] of data.remarks) this.hear(tick, this.level(tick), kind, text);
    this.events.sort((first, second) => first.tick - second.tick);
    this.first = Math.min(this.first, this.last);
  }

  /**
   * Games print a line in pieces, and repeat a message to keep it on screen.
   * @param {number} tick @param {Level} level @param {string} kind @param {string} text @param {number} [slot]
   */
  hear(tick, level, kind, text, slot) {
    const last = this.events.at(-1), isAlike = last?.kind === kind && last.slot === slot;
    if (isAlike && last.tick === tick && /^(.print|console)$/.test(kind) && !last.text.endsWith("\n")) {
      last.text += text;
    } else if (isAlike && kind === "centerprint" && last.text === text && tick - last.seen < 2 * this.data.rate) {
      last.seen = tick;
    } else {
      this.events.push({ tick, seen: tick, level, kind, text, slot });
    }
  }

  /** @param {number} tick */
  level(tick) {
    return this.levels[countUpTo(this.levels, tick, level => level.start) - 1];
  }
}
