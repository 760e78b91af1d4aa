// Draws the level from above. North is up.

/**
 * @typedef {{ low: number[], high: number[] }} Bounds
 * @typedef {{ material: string, low: number, high: number, area: Path2D, outline: Path2D }} Layer
 * @typedef {{ bounds: Bounds, layers: Layer[] }} Model
 * @typedef {{ low: number, high: number, hidden: string[] }} Filter The heights that are shown, and the kinds that are not.
 * @typedef {ReturnType<typeof appearance>} Look
 * @typedef {{ x: number, y: number, across: number, down: number, text: string, life?: Life, pin?: Pin }} Target
 */

/** @type {Record<string, string>} */
const COLOURS = {
  player: "#58d6ff", monster: "#ff6b57", item: "#7ee787", "door or lift": "#e8a33d",
  missile: "#fff6a8", trigger: "#b18cff", other: "#aab4c0",
};
const SECOND_RUN = "#ff7ae0", BACKGROUND = "#0e1116", COVERED = "#3fb9a0";
/** The side of the squares that a search divides a level into. */
const CELL = 64;
const SEVERITIES = { error: "#ff5d5d", warning: "#ffc247", note: "#9db4d0" };
/** @type {Record<string, string>} */
const LIQUIDS = { water: "#2b6cb088", slime: "#4d8a2aaa", lava: "#c2410cbb" };
/** Later kinds cover earlier ones. */
const DRAWING_ORDER = ["trigger", "door or lift", "path", "marker", "other", "item", "monster", "missile", "player"];
const FLAG_MONSTER = 32, FLAG_ITEM = 256, SOLID_TRIGGER = 1;
/** No player runs this far in a tick, so the path shows it as a teleport. */
const TELEPORT_SPEED = 2500;

/**
 * A brush model's floors, lowest first. Edges that no two floors share are walls or drops.
 * @param {[string, ...number[]][]} faces @returns {Model}
 */
function readModel(faces) {
  const uses = new Map(), key = (/** @type {number[]} */ from, /** @type {number[]} */ to) => `${from} ${to}`;
  const floors = faces.map(([material, ...numbers]) => {
    /** @type {number[][]} */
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

/** @param {number[][]} points @returns {Bounds} */
function boundsOf(points) {
  if (!points.length) return { low: [-256, -256, -256], high: [256, 256, 256] };
  const extreme = (/** @type {typeof Math.min} */ choose) =>
    [0, 1, 2].map(axis => points.reduce((best, point) => choose(best, point[axis]), points[0][axis]));
  return { low: extreme(Math.min), high: extreme(Math.max) };
}

/** What an entity is and where, at a tick. @param {Life} life @param {number} tick */
function appearance(life, tick) {
  const origin = life.vector("origin", tick), model = life.text("model", tick);
  const [low, high] = ["mins", "maxs"].map(name => life.vector(name, tick).map((part, axis) => part + origin[axis]));
  const flags = life.number("flags", tick), classname = life.text("classname", tick);
  const isTrigger = life.number("solid", tick) === SOLID_TRIGGER;
  let kind = "marker";
  if (life.isPlayer) kind = "player";
  else if (model.startsWith("*")) kind = "door or lift";
  else if (flags & FLAG_MONSTER || classname.startsWith("monster_")) kind = "monster";
  else if (flags & FLAG_ITEM) kind = model ? "item" : "marker";
  else if (model) kind = life.vector("velocity", tick).some(Boolean) ? "missile" : isTrigger ? "item" : "other";
  else if (isTrigger) kind = "trigger";
  const middle = low.map((part, axis) => (part + high[axis]) / 2);
  const health = life.get("health", tick), isDead = health !== undefined && Number(health) <= 0;
  return { life, kind, model, origin, low, high, middle, health, isDead };
}

/** Two runs' entities with the same signature are drawn once. @param {Look} look */
function signature({ life, kind, model, origin, health }) {
  return `${life.slot} ${kind} ${model} ${origin} ${health ?? 0}`;
}

/** @param {HTMLCanvasElement} canvas */
function penOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

class Picture {
  x = 0;
  y = 0;
  scale = 1;
  /** @type {Target[]} */
  targets = [];
  ground = document.createElement("canvas");
  /** @type {{ state: string, model?: Model } | undefined} What `ground` shows. */
  drawn;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = penOf(canvas);
  }

  /** @param {number[] | undefined} point */
  centre(point) {
    if (point) [this.x, this.y] = point;
  }

  /** @param {number[]} point */
  toScreen([x, y]) {
    return [(x - this.x) * this.scale + this.canvas.clientWidth / 2, (this.y - y) * this.scale + this.canvas.clientHeight / 2];
  }

  /** @param {Bounds} bounds */
  fit({ low, high }) {
    const room = [this.canvas.clientWidth - 50, this.canvas.clientHeight - 120];
    this.scale = Math.min(...room.map((pixels, axis) => Math.max(pixels, 50) / Math.max(high[axis] - low[axis], 64)));
    [this.x, this.y] = [0, 1].map(axis => (low[axis] + high[axis]) / 2);
  }

  /** Keeps what is under a point of the screen where it is. @param {number} factor @param {number[]} point */
  zoom(factor, [left, top]) {
    const scale = Math.min(Math.max(this.scale * factor, 0.005), 20), change = 1 / this.scale - 1 / scale;
    this.x += (left - this.canvas.clientWidth / 2) * change;
    this.y -= (top - this.canvas.clientHeight / 2) * change;
    this.scale = scale;
  }

  /**
   * Has a pen take the level's coordinates, or with no origin, the screen's.
   * @param {CanvasRenderingContext2D} pen @param {number[]} [origin]
   */
  aim(pen, origin) {
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    const [x, y] = this.toScreen(origin ?? [0, 0]);
    if (origin) pen.transform(this.scale, 0, 0, -this.scale, x, y);
    pen.lineWidth = origin ? 1 / this.scale : 1;
    pen.lineJoin = "round";
  }

  /** @param {View} view @param {Filter} filter */
  draw(view, filter) {
    const { canvas, pen } = this, { scene, tick, level } = view, { low, high } = filter;
    canvas.width = Math.max(1, canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.max(1, canvas.clientHeight * devicePixelRatio);
    this.drawGround(level.plan?.[0], level.run.data.covered, low, high);
    pen.drawImage(this.ground, 0, 0);
    this.targets = [];
    const levels = scene.runs.map(run => run.level(tick)).filter(other => other.title === level.title);
    const [base, overlay] = levels.map(level => level.entities(tick).filter(life => life.slot > 0).map(life => appearance(life, tick)));
    // B is drawn over A only where it differs.
    const [inBase, inOverlay] = [base, overlay ?? []].map(looks => new Set(looks.map(signature)));
    const differing = overlay?.filter(look => !inBase.has(signature(look))) ?? [];
    const chosen = view.chosen ? scene.counterparts(view.chosen, tick) : [];
    for (const kind of DRAWING_ORDER) {
      if (kind === "path") {
        // A's path covers B's wherever they agree.
        for (const look of overlay ?? []) if (look.kind === "player") this.drawPath(look.life, tick, filter, true);
        for (const look of base) if (look.kind === "player") this.drawPath(look.life, tick, filter, false);
      }
      for (const looks of [base, differing]) {
        for (const look of looks.filter(look => look.kind === kind)) {
          const { life } = look, isShared = looks === base && inOverlay.has(signature(look));
          const isChosen = chosen.includes(life) || isShared && chosen.includes(levels[1].entity(life.slot, tick));
          if (!isChosen && (look.high[2] < low || look.low[2] > high || filter.hidden.includes(kind))) continue;
          const target = this.drawEntity(look, tick, looks === differing);
          this.targets.push({ ...target, life, text: (isShared ? "" : scene.prefix(life.level.run)) + life.label(tick) });
          if (isChosen) this.drawFrame(target);
          if (overlay && !isShared && !scene.counterparts(life, tick)[1]?.exists(tick)) this.drawCross(target);
        }
      }
    }
    for (const pin of scene.pins.toReversed()) {
      const { position } = pin;
      if (position && pin.level.title === level.title && position[2] >= low - 64 && position[2] <= high + 64) this.drawPin(pin, position);
    }
  }

  /**
   * The floors are drawn again only when the view changes.
   * @param {Model | undefined} model @param {number[][]} covered @param {number} low @param {number} high
   */
  drawGround(model, covered, low, high) {
    const { ground, canvas } = this, state = [this.x, this.y, this.scale, low, high, canvas.width, canvas.height].join();
    if (this.drawn?.state === state && this.drawn.model === model) return;
    this.drawn = { state, model };
    [ground.width, ground.height] = [canvas.width, canvas.height];
    const pen = penOf(ground);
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
    pen.beginPath();
    for (const [x, y, z] of covered) {
      if (z >= low && z <= high + CELL) pen.rect(Math.floor(x / CELL) * CELL, Math.floor(y / CELL) * CELL, CELL, CELL);
    }
    pen.fillStyle = COVERED + "48";
    pen.fill();
  }

  /** @param {Life} life @param {number} tick @param {Filter} filter @param {boolean} isOverlay */
  drawPath(life, tick, { low, high }, isOverlay) {
    const { stride, rate } = life.level.run.data;
    const { pen } = this, { ticks, values } = life.fields.get("origin") ?? { ticks: [], values: [] };
    const points = life.points ??= values.map(toVector);
    const [past, future, jumps] = [new Path2D(), new Path2D(), new Path2D()];
    let pathSoFar;
    for (let index = 1; index < points.length; index++) {
      const from = points[index - 1], to = points[index];
      const isJump = Math.hypot(to[0] - from[0], to[1] - from[1]) > 32 + TELEPORT_SPEED * stride / rate;
      const isPast = ticks[index] <= tick;
      const path = to[2] < low || to[2] > high ? null : isJump ? isPast && jumps : isPast ? past : future;
      if (path && path !== pathSoFar) path.moveTo(from[0], from[1]);
      if (path) path.lineTo(to[0], to[1]);
      pathSoFar = path;
    }
    this.aim(pen, [0, 0]);
    pen.save();
    pen.strokeStyle = isOverlay ? SECOND_RUN : COLOURS.player;
    /** @type {[path: Path2D, alpha: number, width: number, dash: number][]} */
    const strokes = [[future, 0.3, 1.5, 0], [past, 1, isOverlay ? 1.6 : 2.2, 0], [jumps, 0.5, 1, 5]];
    for (const [path, alpha, width, dash] of strokes) {
      [pen.globalAlpha, pen.lineWidth] = [alpha, width / this.scale];
      pen.setLineDash(dash ? [dash / this.scale] : []);
      pen.stroke(path);
    }
    pen.restore();
  }

  /** Gives the box that it takes on the screen. @param {Look} look @param {number} tick @param {boolean} isOverlay */
  drawEntity(look, tick, isOverlay) {
    const { pen } = this, { life, kind, low, high, isDead } = look, [x, y] = this.toScreen(look.middle);
    const colour = isOverlay ? SECOND_RUN : COLOURS[kind] ?? COLOURS.other;
    const isBox = kind === "trigger" || kind === "door or lift", least = { player: 6, monster: 4.5, item: 3 }[kind] ?? 2;
    const halves = [0, 1].map(axis => Math.max((high[axis] - low[axis]) * this.scale * (kind === "item" ? 0.35 : 0.5), least));
    const [across, down] = isBox ? halves : [halves[0], halves[0]];
    const layers = kind === "door or lift" ? life.level.plan?.[Number(look.model.slice(1))]?.layers : undefined;
    pen.save();
    this.aim(pen, layers?.length ? look.origin : undefined);
    pen.strokeStyle = colour;
    pen.fillStyle = colour + (kind === "trigger" ? "12" : isOverlay ? "30" : "80");
    if (layers?.length) {
      // Rising and sinking cannot be seen from above, so a mover pales as it leaves its first height.
      const rise = Math.abs(look.origin[2] - life.vector("origin", life.born)[2]);
      if (!isOverlay) pen.fillStyle = colour + Math.round(160 - Math.min(rise, 128)).toString(16);
      for (const layer of layers) { pen.fill(layer.area); pen.stroke(layer.outline); }
    } else if (isBox) {
      if (kind === "trigger") { pen.setLineDash([4, 3]); pen.strokeStyle = colour + "90"; }
      pen.rect(x - across, y - down, 2 * across, 2 * down);
    } else if (kind === "player" || kind === "monster") {
      pen.translate(x, y);
      pen.rotate(-life.vector("angles", tick)[1] * Math.PI / 180);
      // B's outline is larger, so that it shows where both stand in one place.
      const radius = across + (isOverlay ? 2 : 0);
      pen.arc(0, 0, radius, 0.85, -0.85);
      pen.lineTo(radius * 1.6, 0);
      pen.closePath();
      if (!isDead && !isOverlay) [pen.fillStyle, pen.strokeStyle] = [colour, BACKGROUND];
      if (isDead && !isOverlay) pen.globalAlpha = 0.45;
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
    return { x, y, across, down };
  }

  /** @param {Omit<Target, "text">} box */
  drawFrame({ x, y, across, down }) {
    this.pen.strokeStyle = "#fff";
    this.pen.strokeRect(x - across - 5, y - down - 5, 2 * across + 10, 2 * down + 10);
  }

  /** @param {Omit<Target, "text">} box */
  drawCross({ x, y }) {
    this.pen.strokeStyle = SECOND_RUN;
    this.pen.lineWidth = 2;
    this.pen.stroke(new Path2D(`M${x - 6} ${y - 6} l12 12 m0 -12 l-12 12`));
    this.pen.lineWidth = 1;
  }

  /** @param {Pin} pin @param {number[]} position */
  drawPin(pin, position) {
    const { pen } = this, [x, tip] = this.toScreen(position), y = tip - 19;
    this.aim(pen);
    pen.beginPath();
    pen.arc(x, y, 10, Math.PI * 0.8, Math.PI * 0.2);
    pen.lineTo(x, tip);
    pen.closePath();
    [pen.fillStyle, pen.strokeStyle] = [SEVERITIES[pin.severity], BACKGROUND];
    pen.fill();
    pen.stroke();
    Object.assign(pen, { fillStyle: "#000", font: "bold 11px system-ui", textAlign: "center" });
    pen.fillText(`${pin.number}`, x, y + 4);
    pen.beginPath();
    this.targets.push({ x, y, across: 10, down: 10, pin, text: pin.text });
  }

  /** The pin, or else the smallest entity, at a point of the screen. @param {number[]} point @returns {Target | undefined} */
  targetAt([left, top]) {
    const isHit = (/** @type {Target} */ { x, y, across, down }) => Math.abs(left - x) <= across + 3 && Math.abs(top - y) <= down + 3;
    const size = (/** @type {Target} */ target) => target.pin ? 0 : target.across * target.down;
    return this.targets.filter(isHit).reverse().sort((first, second) => size(first) - size(second))[0];
  }
}
