// Reads a run's trace into something that can be asked about any tick.

async function unpack(base64) {
  const binary = atob(base64), bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

/** How many of the sorted items come no later than the tick. */
function countUpTo(items, tick, tickOf = item => item) {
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

/** An entity from its spawn to its removal, or a level's globals. Values are as traces spell them. */
class Life {
  constructor(slot, born) {
    Object.assign(this, { slot, born, died: Infinity, fields: new Map() });
  }
  set(name, tick, value) {
    if (!this.fields.has(name)) this.fields.set(name, { ticks: [], values: [] });
    const { ticks, values } = this.fields.get(name);
    ticks.push(tick);
    values.push(value);
  }
  get(name, tick) {
    const field = this.fields.get(name);
    return field?.values[countUpTo(field.ticks, tick) - 1];
  }
  changes(name, tick) {
    const ticks = this.fields.get(name)?.ticks ?? [];
    return tick > this.born && ticks[countUpTo(ticks, tick) - 1] === tick;
  }
  number(name, tick) { return Number(this.get(name, tick)) || 0; }
  vector(name, tick) { return toVector(this.get(name, tick)); }
  text(name, tick) { return unquote(this.get(name, tick)); }
  label(tick) { return `#${this.slot} ${this.text("classname", tick)}`.trim(); }
}

class Level {
  constructor(name, start, plan) {
    Object.assign(this, { name, start, plan, slots: [], globals: new Life(0, start) });
  }
  entity(slot, tick) {
    const lives = this.slots[slot] ?? [];
    const life = lives[countUpTo(lives, tick, life => life.born) - 1];
    return life && tick < life.died ? life : undefined;
  }
  entities(tick) {
    return this.slots.map((_, slot) => this.entity(slot, tick)).filter(Boolean);
  }
}

class Run {
  constructor(data, trace, plans) {
    Object.assign(this, data, { levels: [new Level("", -1)], events: [], first: Infinity, last: 0 });
    let level = this.levels[0];
    for (const line of trace.split("\n")) {
      const space = line.indexOf(" "), tick = this.last;
      if (space < 0) continue;
      const word = line.slice(0, space), rest = line.slice(space + 1), dot = word.indexOf(".");
      if (dot > 0) {
        const owner = word.startsWith("global.") ? level.globals : level.slots[word.slice(0, dot)].at(-1);
        owner.set(word.slice(dot + 1), tick, rest);
      } else if (word === "tick") {
        this.last = Number(rest);
        this.first = Math.min(this.first, this.last);
      } else if (word === "spawn") {
        (level.slots[rest] ??= []).push(new Life(Number(rest), tick));
      } else if (word === "free") {
        level.slots[rest].at(-1).died = tick;
      } else if (word === "level") {
        this.levels.push(level = new Level(unquote(rest), tick, plans[this.levels.length - 1]));
        this.hear(tick, word, `--- ${level.name} ---`);
      } else if (word !== "rng") {
        const quote = rest.indexOf('"'), text = unquote(rest.slice(quote, rest.lastIndexOf('"') + 1));
        const number = quote > 0 ? parseInt(rest) : undefined;
        if (word === "lightstyle") this.hear(tick, word, `${number} ${text}`);
        else this.hear(tick, word, text, number);
      }
    }
    for (const [tick, kind, text] of data.remarks) this.hear(tick, kind, text);
    this.events.sort((first, second) => first.tick - second.tick);
    this.first = Math.min(this.first, this.last);
  }

  /** Games print a line in pieces, and repeat a message to keep it on screen. */
  hear(tick, kind, text, slot) {
    const last = this.events.at(-1), isAlike = last?.kind === kind && last.slot === slot;
    if (isAlike && last.tick === tick && /^(.print|console)$/.test(kind) && !last.text.endsWith("\n")) {
      last.text += text;
    } else if (isAlike && kind === "centerprint" && last.text === text && tick - last.seen < 2 * this.rate) {
      last.seen = tick;
    } else {
      this.events.push({ tick, seen: tick, kind, text, slot });
    }
  }

  level(tick) {
    return this.levels[countUpTo(this.levels, tick, level => level.start) - 1];
  }
}
