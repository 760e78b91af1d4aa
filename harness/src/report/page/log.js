// The list of events. A run can have 200,000, so only those near the present are in the page.

/** The log shows this many events on each side of the present, and this many more on request. */
const EVENTS_AROUND = 150;
const NOISY_EVENTS = ["sound", "lightstyle", "stuffcmd"];

class Log {
  /** @type {LogEntry[]} Those that pass the filter. */
  events = [];
  /** How many of those have happened. */
  now = -1;
  from = 0;
  to = 0;

  /** @param {Scene} scene */
  filter(scene) {
    const wanted = input("filter").value.toLowerCase(), showsAll = wanted || input("sounds").checked;
    this.events = scene.events.filter(event => (showsAll || !NOISY_EVENTS.includes(event.kind)) && event.line.toLowerCase().includes(wanted));
    this.now = -1;
    byId("events-title").textContent = `Events (${this.events.length})`;
    byId("log").replaceChildren();
  }

  /** @param {number} tick */
  show(tick) {
    const now = countUpTo(this.events, tick, event => event.tick), log = byId("log");
    if (now === this.now) return;
    [this.now, this.from, this.to] = [now, Math.max(now - EVENTS_AROUND, 0), now + EVENTS_AROUND];
    const rows = this.fill();
    log.scrollTop = (rows[now - this.from - 1]?.offsetTop ?? 0) - log.clientHeight / 2;
  }

  /** Gives the events' rows. */
  fill() {
    const { events, from, to } = this, log = byId("log");
    /** @param {number} count @param {string} side @param {() => void} extend @returns {Row[]} */
    const more = (count, side, extend) => count <= 0 ? [] : [{
      key: `${count} ${side}`,
      make: () => row("more", "\u2026", `${count} ${side} ${count > 1 ? "events" : "event"}: show more`, () => { extend(); this.fill(); }),
    }];
    const earlier = more(from, "earlier", () => { this.from = Math.max(this.from - EVENTS_AROUND, 0); });
    const shown = events.slice(from, to).map((event, index) => ({
      key: `${from + index}`,
      make: () => row(event.kind, `${event.tick}`, event.line, () => visit(placeOfEvent(event))),
    }));
    const later = more(events.length - to, "later", () => { this.to += EVENTS_AROUND; });
    const rows = setRows(log, [...earlier, ...shown, ...later]).slice(earlier.length, earlier.length + shown.length);
    rows.forEach((row, index) => row.classList.toggle("later", from + index >= this.now));
    return rows;
  }
}
