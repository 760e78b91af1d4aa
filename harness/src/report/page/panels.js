// The lists beside the picture. Text from the game enters the page only as text nodes.

const byId = id => document.getElementById(id);
/** The log shows this many events on each side of the present. */
const EVENTS_AROUND = 150;
const FIRST_FIELDS = ["classname", "origin", "velocity", "health", "think", "nextthink", "targetname", "target"];
const NOISY_EVENTS = ["sound", "lightstyle", "stuffcmd"];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function row(className, label, text, onclick) {
  const made = element("button", `row ${className}`, element("span", "", label), element("span", "", text));
  return Object.assign(made, { onclick });
}

function showLegend({ runs }) {
  const entries = Object.entries(COLOURS).concat(runs.length > 1 ? [["B, where it differs", SECOND_RUN]] : []);
  byId("legend").replaceChildren(...entries.map(([name, colour]) => {
    const dot = element("i", "");
    dot.style.background = colour;
    return element("span", "", dot, name);
  }));
}

function showPins({ pins, runs, first, last }, choosePin) {
  byId("findings").hidden = !pins.length;
  byId("findings-title").textContent = `Findings (${pins.length})`;
  byId("pins").replaceChildren(...pins.map(pin =>
    Object.assign(row(pin.severity, pin.number, pin.text, () => choosePin(pin)), { title: `${pin.severity}, tick ${pin.tick}` })));
  const changes = runs[0].levels.slice(2).map(level => ({ severity: "level", tick: level.start }));
  byId("marks").replaceChildren(...changes.concat(pins.toReversed()).map(({ severity, tick }) => {
    const mark = element("i", severity);
    mark.style.left = `${100 * (tick - first) / Math.max(last - first, 1)}%`;
    return mark;
  }));
}

function showClock({ runs, tick, last, level }) {
  const seconds = tick / runs[0].rate, minutes = Math.floor(seconds / 60);
  byId("clock").value = `${minutes}:${(seconds % 60).toFixed(2).padStart(5, "0")} \u00b7 tick ${tick} of ${last}`;
  const count = (part, whole) => `${level.globals.number(part, tick)}/${level.globals.number(whole, tick)}`;
  const parts = [level.name, `kills ${count("killed_monsters", "total_monsters")}`, `secrets ${count("found_secrets", "total_secrets")}`];
  byId("score").textContent = level.name ? parts.join("  \u00b7  ") : "no level";
}

function showFields({ runs, tick, slot }, chooseEntity) {
  const lives = runs.map(run => run.level(tick).entity(slot, tick)), known = lives.find(Boolean);
  byId("entity-title").textContent = known?.label(tick) ?? `#${slot} is not in use`;
  const isZero = value => /^(0|0 0 0|""|#0|\(\))$/.test(value ?? "0");
  const names = new Set([...FIRST_FIELDS, ...lives.flatMap(life => [...life?.fields.keys() ?? []])]);
  const cell = (value = "\u2013", side) => {
    const other = /^#\d+$/.test(value) && runs[side].level(tick).entity(Number(value.slice(1)), tick);
    if (!other) return element("td", "", value);
    const link = element("button", "", other.label(tick));
    link.onclick = () => chooseEntity(other.slot);
    return element("td", "", link);
  };
  const rows = [];
  for (const name of names) {
    const values = lives.map(life => life?.get(name, tick));
    if (values.every(isZero) && !known?.changes(name, tick)) continue;
    const differs = values.some(value => value !== values[0]);
    const className = differs ? "differs" : known.changes(name, tick) ? "changed" : "";
    rows.push(element("tr", className, element("td", "", name), ...values.map(cell)));
  }
  rows.sort((first, second) => (second.className === "differs") - (first.className === "differs"));
  if (runs.length > 1) rows.unshift(element("tr", "", element("td", ""), element("th", "", "A"), element("th", "", "B")));
  byId("fields").replaceChildren(...rows);
}

/** Both runs' events in order, with those that they share given once. */
function listEvents(runs) {
  const key = ({ tick, kind, slot, text }) => `${tick} ${kind} ${slot} ${text}`;
  const sides = runs.map(run => new Set(runs.length > 1 ? run.events.map(key) : []));
  const events = runs.flatMap((run, side) => run.events.flatMap(event => {
    const isShared = runs.length === 1 || sides[1 - side].has(key(event));
    if (isShared && side || !event.text.trim()) return [];
    const isSpeech = /^(.print|centerprint|level)$/.test(event.kind) && event.kind !== "dprint";
    const who = event.slot !== undefined && (!isSpeech || run.players > 1) && `#${event.slot}`;
    const parts = [!isShared && `${"AB"[side]}:`, !isSpeech && event.kind, who, event.text.trim()];
    return [{ ...event, line: parts.filter(Boolean).join(" ") }];
  }));
  return events.sort((first, second) => first.tick - second.tick);
}

function filterEvents(events) {
  const wanted = byId("filter").value.toLowerCase(), showsAll = wanted || byId("sounds").checked;
  return events.filter(event => (showsAll || !NOISY_EVENTS.includes(event.kind)) && event.line.toLowerCase().includes(wanted));
}

function showLog(view, chooseEvent) {
  const { shownEvents: events, tick } = view, log = byId("log"), now = countUpTo(events, tick, event => event.tick);
  if (view.logged?.events === events && view.logged.now === now) return;
  view.logged = { events, now };
  const start = Math.max(now - EVENTS_AROUND, 0);
  log.replaceChildren(...events.slice(start, now + EVENTS_AROUND).map(event =>
    row(event.kind + (event.tick > tick ? " later" : ""), event.tick, event.line, () => chooseEvent(event))));
  log.scrollTop = (log.children[now - start - 1]?.offsetTop ?? 0) - log.clientHeight / 2;
}
