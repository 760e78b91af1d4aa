// Draws the level from above. North is up.

const COLOURS = {
  player: "#58d6ff", monster: "#ff6b57", item: "#7ee787", "door or lift": "#e8a33d",
  missile: "#fff6a8", trigger: "#b18cff", other: "#aab4c0",
};
const SECOND_RUN = "#ff7ae0", BACKGROUND = "#0e1116";
const SEVERITIES = { error: "#ff5d5d", warning: "#ffc247", note: "#9db4d0" };
const LIQUIDS = { water: "#2b6cb088", slime: "#4d8a2aaa", lava: "#c2410cbb" };
const FLAG_MONSTER = 32, FLAG_ITEM = 256, SOLID_TRIGGER = 1;
/** No player runs this far in a tick, so the path shows it as a teleport. */
const TELEPORT_SPEED = 2500;

/** A brush model's floors, lowest first. Edges that no two floors share are walls or drops. */
function readModel(faces) {
  const uses = new Map(), key = (from, to) => `${from} ${to}`;
  const floors = faces.map(([material, ...numbers]) => {
    const corners = [];
    for (let index = 0; index < numbers.length; index += 3) corners.push(numbers.slice(index, index + 3));
    const edges = corners.map((corner, index) => [corner, corners[(index + 1) % corners.length]]);
    if (!material) for (const [from, to] of edges) uses.set(key(from, to), true);
    const heights = corners.map(corner => corner[2]);
    return { material, corners, edges, low: Math.min(...heights), high: Math.max(...heights) };
  });
  // One path for all that are alike is quicker, and shows no seams.
  const layers = new Map();
  for (const { material, corners, edges, low, high } of floors) {
    const name = `${material} ${low} ${high}`;
    if (!layers.has(name)) layers.set(name, { material, low, high, area: new Path2D(), outline: new Path2D() });
    const { area, outline } = layers.get(name);
    corners.forEach(([x, y], index) => index ? area.lineTo(x, y) : area.moveTo(x, y));
    area.closePath();
    for (const [from, to] of material ? [] : edges) {
      if (uses.has(key(to, from))) continue;
      outline.moveTo(from[0], from[1]);
      outline.lineTo(to[0], to[1]);
    }
  }
  const bounds = boundsOf(floors.flatMap(floor => floor.corners));
  return { bounds, layers: [...layers.values()].sort((a, b) => a.low + a.high - b.low - b.high) };
}

function boundsOf(points) {
  if (!points.length) return { low: [-256, -256, -256], high: [256, 256, 256] };
  const extreme = choose => [0, 1, 2].map(axis => points.reduce((best, point) => choose(best, point[axis]), points[0][axis]));
  return { low: extreme(Math.min), high: extreme(Math.max) };
}

/** What an entity is and where, at a tick. */
function appearance(run, life, tick) {
  const origin = life.vector("origin", tick), model = life.text("model", tick);
  const [low, high] = ["mins", "maxs"].map(name => life.vector(name, tick).map((part, axis) => part + origin[axis]));
  const flags = life.number("flags", tick), classname = life.text("classname", tick);
  const isTrigger = life.number("solid", tick) === SOLID_TRIGGER;
  let kind = "marker";
  if (life.slot >= 1 && life.slot <= run.players) kind = "player";
  else if (model.startsWith("*")) kind = "door or lift";
  else if (flags & FLAG_MONSTER || classname.startsWith("monster_")) kind = "monster";
  else if (flags & FLAG_ITEM) kind = model ? "item" : "marker";
  else if (model) kind = life.vector("velocity", tick).some(Boolean) ? "missile" : isTrigger ? "item" : "other";
  else if (isTrigger) kind = "trigger";
  const middle = low.map((part, axis) => (part + high[axis]) / 2);
  return { life, kind, model, origin, low, high, middle };
}

class Picture {
  constructor(canvas) {
    Object.assign(this, { canvas, pen: canvas.getContext("2d"), x: 0, y: 0, scale: 1, targets: [] });
    this.ground = document.createElement("canvas");
  }

  toScreen([x, y]) {
    return [(x - this.x) * this.scale + this.canvas.clientWidth / 2, (this.y - y) * this.scale + this.canvas.clientHeight / 2];
  }

  fit({ low, high }) {
    const room = [this.canvas.clientWidth - 50, this.canvas.clientHeight - 120];
    this.scale = Math.min(...room.map((pixels, axis) => Math.max(pixels, 50) / Math.max(high[axis] - low[axis], 64)));
    [this.x, this.y] = [0, 1].map(axis => (low[axis] + high[axis]) / 2);
  }

  /** Keeps what is under a point of the screen where it is. */
  zoom(factor, [left, top]) {
    const scale = Math.min(Math.max(this.scale * factor, 0.005), 20), change = 1 / this.scale - 1 / scale;
    this.x += (left - this.canvas.clientWidth / 2) * change;
    this.y -= (top - this.canvas.clientHeight / 2) * change;
    this.scale = scale;
  }

  /** Has a pen take the level's coordinates, or with no origin, the screen's. */
  aim(pen, origin) {
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    if (origin) pen.transform(this.scale, 0, 0, -this.scale, ...this.toScreen(origin));
    pen.lineWidth = origin ? 1 / this.scale : 1;
    pen.lineJoin = "round";
  }

  draw(view) {
    const { canvas, pen } = this, { runs, tick, low, high } = view, level = view.level;
    canvas.width = Math.max(1, canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.max(1, canvas.clientHeight * devicePixelRatio);
    this.drawGround(level.plan?.[0], low, high);
    pen.drawImage(this.ground, 0, 0);
    this.targets = [];
    const order = ["trigger", "door or lift", "path", "marker", "other", "item", "monster", "missile", "player"];
    const casts = runs.map(run => run.level(tick).name !== level.name ? [] : run.level(tick).entities(tick)
      .filter(life => life.slot > 0).map(life => appearance(run, life, tick)));
    // The second run shows only where it differs.
    const signature = look => `${look.life.slot} ${look.kind} ${look.origin}`;
    const same = new Set(casts.length > 1 ? casts[0].map(signature) : []);
    for (const kind of order) {
      // A's path covers B's wherever they agree.
      for (const side of kind === "path" ? [1, 0] : []) {
        for (const look of casts[side] ?? []) if (look.kind === "player") this.drawPath(look.life, runs[side], view, side);
      }
      casts.forEach((cast, side) => {
        for (const look of cast) {
          const isChosen = look.life.slot === view.slot;
          const isHidden = look.high[2] < low || look.low[2] > high || view.hidden.includes(kind);
          if (look.kind !== kind || isHidden && !isChosen || side && same.has(signature(look))) continue;
          this.drawEntity(look, level.plan, tick, side, isChosen);
        }
      });
    }
    for (const pin of view.pins.toReversed()) {
      const isHere = pin.position && pin.run.level(pin.tick).name === level.name;
      if (isHere && pin.position[2] >= low - 64 && pin.position[2] <= high + 64) this.drawPin(pin);
    }
  }

  /** The floors are drawn again only when the view changes. */
  drawGround(model, low, high) {
    const { ground, canvas } = this, state = [this.x, this.y, this.scale, low, high, canvas.width, canvas.height].join();
    if (this.drawn?.state === state && this.drawn.model === model) return;
    this.drawn = { state, model };
    [ground.width, ground.height] = [canvas.width, canvas.height];
    const pen = ground.getContext("2d");
    const layers = model?.layers.filter(layer => layer.high >= low && layer.low <= high) ?? [];
    this.aim(pen, [0, 0]);
    layers.forEach((layer, index) => {
      const rank = (index + 0.5) / layers.length;
      pen.fillStyle = LIQUIDS[layer.material] ?? `hsl(${222 - 16 * rank} ${22 - 8 * rank}% ${16 + 21 * rank}%)`;
      pen.fill(layer.area);
      // Hides the hairline where a slope meets a floor.
      pen.strokeStyle = pen.fillStyle;
      if (!layer.material) pen.stroke(layer.area);
      pen.strokeStyle = `hsl(212 18% ${36 + 24 * rank}%)`;
      pen.stroke(layer.outline);
    });
  }

  drawPath(life, run, { tick, low, high }, side) {
    const { pen } = this, { ticks, values } = life.fields.get("origin") ?? { ticks: [], values: [] };
    const points = life.points ??= values.map(toVector);
    const [past, future, jumps] = [new Path2D(), new Path2D(), new Path2D()];
    let pathSoFar;
    for (let index = 1; index < points.length; index++) {
      const from = points[index - 1], to = points[index];
      const isJump = Math.hypot(to[0] - from[0], to[1] - from[1]) > 32 + TELEPORT_SPEED * run.stride / run.rate;
      const isPast = ticks[index] <= tick;
      const path = to[2] < low || to[2] > high ? null : isJump ? isPast && jumps : isPast ? past : future;
      if (path && path !== pathSoFar) path.moveTo(from[0], from[1]);
      if (path) path.lineTo(to[0], to[1]);
      pathSoFar = path;
    }
    this.aim(pen, [0, 0]);
    pen.save();
    pen.strokeStyle = side ? SECOND_RUN : COLOURS.player;
    for (const [path, alpha, width, dash] of [[future, 0.3, 1.5, 0], [past, 1, side ? 1.6 : 2.2, 0], [jumps, 0.5, 1, 5]]) {
      [pen.globalAlpha, pen.lineWidth] = [alpha, width / this.scale];
      pen.setLineDash(dash ? [dash / this.scale] : []);
      pen.stroke(path);
    }
    pen.restore();
  }

  drawEntity(look, plan, tick, side, isChosen) {
    const { pen } = this, { life, kind, low, high } = look, [x, y] = this.toScreen(look.middle);
    const colour = side ? SECOND_RUN : COLOURS[kind] ?? COLOURS.other;
    const isBox = kind === "trigger" || kind === "door or lift", least = { player: 6, monster: 4.5, item: 3 }[kind] ?? 2;
    const halves = [0, 1].map(axis => Math.max((high[axis] - low[axis]) * this.scale * (kind === "item" ? 0.35 : 0.5), least));
    const [across, down] = isBox ? halves : [halves[0], halves[0]];
    this.targets.push({ x, y, across, down, slot: life.slot, text: (side ? "B " : "") + life.label(tick) });
    const layers = kind === "door or lift" ? plan?.[look.model.slice(1)]?.layers : undefined;
    pen.save();
    this.aim(pen, layers?.length ? look.origin : undefined);
    pen.strokeStyle = colour;
    pen.fillStyle = colour + (kind === "trigger" ? "12" : side ? "30" : "80");
    if (layers?.length) {
      // Rising and sinking cannot be seen from above, so a mover pales as it leaves its first height.
      const rise = Math.abs(look.origin[2] - life.vector("origin", life.born)[2]);
      if (!side) pen.fillStyle = colour + Math.round(160 - Math.min(rise, 128)).toString(16);
      for (const layer of layers) { pen.fill(layer.area); pen.stroke(layer.outline); }
    } else if (isBox) {
      if (kind === "trigger") { pen.setLineDash([4, 3]); pen.strokeStyle = colour + "90"; }
      pen.rect(x - across, y - down, 2 * across, 2 * down);
    } else if (kind === "player" || kind === "monster") {
      const isDead = life.number("health", tick) <= 0 && life.get("health", tick) !== undefined;
      pen.translate(x, y);
      pen.rotate(-life.vector("angles", tick)[1] * Math.PI / 180);
      pen.arc(0, 0, across, 0.85, -0.85);
      pen.lineTo(across * 1.6, 0);
      pen.closePath();
      if (!isDead && !side) [pen.fillStyle, pen.strokeStyle] = [colour, BACKGROUND];
      if (isDead) pen.globalAlpha = 0.45;
      pen.lineWidth = 1.5;
    } else {
      pen.fillStyle = colour;
      if (kind === "item") pen.roundRect(x - across, y - down, 2 * across, 2 * down, 2);
      else pen.arc(x, y, Math.min(across, 6), 0, 2 * Math.PI);
    }
    pen.fill();
    pen.stroke();
    pen.restore();
    this.aim(pen);
    pen.beginPath();
    if (isChosen) {
      pen.strokeStyle = "#fff";
      pen.strokeRect(x - across - 5, y - down - 5, 2 * across + 10, 2 * down + 10);
    }
  }

  drawPin(pin) {
    const { pen } = this, [x, tip] = this.toScreen(pin.position), y = tip - 19;
    this.aim(pen);
    pen.beginPath();
    pen.arc(x, y, 10, Math.PI * 0.8, Math.PI * 0.2);
    pen.lineTo(x, tip);
    pen.closePath();
    [pen.fillStyle, pen.strokeStyle] = [SEVERITIES[pin.severity], BACKGROUND];
    pen.fill();
    pen.stroke();
    Object.assign(pen, { fillStyle: "#000", font: "bold 11px system-ui", textAlign: "center" });
    pen.fillText(pin.number, x, y + 4);
    this.targets.push({ x, y, across: 10, down: 10, pin, text: pin.text });
  }

  /** The pin, or else the smallest entity, at a point of the screen. */
  targetAt([left, top]) {
    const isHit = ({ x, y, across, down }) => Math.abs(left - x) <= across + 3 && Math.abs(top - y) <= down + 3;
    const size = target => target.pin ? 0 : target.across * target.down;
    return this.targets.filter(isHit).reverse().sort((first, second) => size(first) - size(second))[0];
  }
}
