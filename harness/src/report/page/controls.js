// Opens a scene, and ties the controls to it.

const report = JSON.parse(byId("data").textContent), picture = new Picture(byId("map"));
const plans = new Map();
/** The open scene, and what is being shown of it. */
let view;

function readPlan(index) {
  if (index !== null && !plans.has(index)) {
    plans.set(index, unpack(report.plans[index]).then(text => JSON.parse(text).map(readModel)));
  }
  return plans.get(index);
}

async function readRun(data) {
  return new Run(data, await unpack(data.trace), await Promise.all(data.plans.map(readPlan)));
}

function listPins(runs) {
  const pins = runs.flatMap((run, side) => {
    const notes = [
      run.stride > 1 && `This run is long, so by its end entities are shown only every ${run.stride} ticks.`,
      run.lost_events > 0 && `The log leaves out the last ${run.lost_events} events.`,
    ].filter(Boolean).map(text => ({ text, severity: "note", tick: run.last }));
    const isRepeat = pin => side && runs[0].pins.some(old => old.text === pin.text && old.tick === pin.tick);
    return run.pins.concat(notes).filter(pin => !isRepeat(pin)).map(pin => ({ ...pin, run, text: (side ? "B: " : "") + pin.text }));
  });
  const rank = pin => Object.keys(SEVERITIES).indexOf(pin.severity);
  return pins.sort((first, second) => rank(first) - rank(second)).map((pin, index) => ({ ...pin, number: index + 1 }));
}

async function openScene(index) {
  const scene = report.scenes[index];
  byId("status").textContent = "Loading\u2026";
  const runs = await Promise.all(scene.runs.map(readRun));
  if (byId("scenes").selectedIndex !== index) return;
  const pins = listPins(runs), events = listEvents(runs);
  const [first, last] = [runs[0].first, Math.max(...runs.map(run => run.last))];
  const opening = pins.find(pin => scene.start === undefined ? pin.severity === "error" : pin.tick === scene.start && pin.entity);
  const slot = opening?.entity ?? Math.min(runs[0].players, 1);
  view = { runs, pins, events, shownEvents: filterEvents(events), first, last, slot };
  byId("scene").textContent = report.scenes.length > 1 ? "" : scene.title;
  Object.assign(byId("time"), { min: first, max: last });
  showLegend(view);
  showPins(view, choosePin);
  setPlaying(false);
  goTo(scene.start ?? opening?.tick ?? first);
  byId("status").textContent = "";
}

function goTo(tick) {
  view.tick = Math.min(Math.max(Math.floor(tick), view.first), view.last);
  byId("time").value = view.tick;
  const before = view.level;
  // A run that has ended stays as it was left, so the level is that of one that goes on.
  view.level = (view.runs.find(run => run.last >= view.tick)).level(view.tick);
  if (view.level.name !== before?.name) showWholeLevel();
  refresh();
}

function showWholeLevel() {
  const { level, runs, tick } = view, places = level.entities(tick).map(life => appearance(runs[0], life, tick).middle);
  const bounds = level.plan?.[0].layers.length ? level.plan[0].bounds : boundsOf(places);
  const [min, max] = [bounds.low[2] - 16, bounds.high[2] + 64];
  Object.assign(byId("low"), { min, max, value: min });
  Object.assign(byId("high"), { min, max, value: max });
  picture.fit(bounds);
}

function refresh() {
  const [low, high] = [byId("low"), byId("high")];
  // At its end a slider hides nothing, not even what has fallen out of the level.
  view.low = low.value === low.min ? -Infinity : Number(low.value);
  view.high = high.value === high.max ? Infinity : Number(high.value);
  byId("heights").value = `${low.value} to ${high.value}`;
  view.hidden = [!byId("triggers").checked && "trigger", !byId("others").checked && "marker"];
  if (byId("follow").checked) centreOnEntity();
  picture.draw(view);
  showClock(view);
  showFields(view, chooseEntity);
  showLog(view, chooseEvent);
}

function centreOnEntity() {
  const life = view.slot > 0 && view.level.entity(view.slot, view.tick);
  if (life) [picture.x, picture.y] = appearance(view.runs[0], life, view.tick).middle;
}

function chooseEntity(slot) {
  view.slot = slot;
  centreOnEntity();
  refresh();
}

function choosePin(pin) {
  setPlaying(false);
  view.slot = pin.entity ?? view.slot;
  goTo(pin.tick);
  if (pin.position) [picture.x, picture.y, picture.scale] = [pin.position[0], pin.position[1], Math.max(picture.scale, 0.5)];
  refresh();
}

function chooseEvent(event) {
  view.slot = event.slot ?? view.slot;
  seek(event.tick);
}

function seek(tick) {
  setPlaying(false);
  goTo(tick);
}

let animation;
function setPlaying(isPlaying) {
  cancelAnimationFrame(animation);
  view.isPlaying = isPlaying;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  let exactTick = view.tick === view.last ? view.first : view.tick, before;
  const advance = now => {
    exactTick += Math.min(now - (before ?? now), 250) / 1000 * view.runs[0].rate * byId("speed").value;
    before = now;
    goTo(exactTick);
    if (view.tick === view.last) setPlaying(false); else animation = requestAnimationFrame(advance);
  };
  if (isPlaying) animation = requestAnimationFrame(advance);
}

function findNext(wanted) {
  const isMatch = life => /^#?\d+$/.test(wanted) ? life.slot === Number(wanted.replace("#", ""))
    : ["classname", "targetname", "netname"].some(name => life.text(name, view.tick).toLowerCase().includes(wanted));
  const matches = view.level.entities(view.tick).filter(isMatch);
  const found = matches.find(life => life.slot > view.slot) ?? matches[0];
  if (found) chooseEntity(found.slot); else byId("entity-title").textContent = "No such entity now";
}

function connectPointer(canvas, tip) {
  const place = event => [event.clientX - canvas.getBoundingClientRect().left, event.clientY - canvas.getBoundingClientRect().top];
  let drag;
  canvas.onpointerdown = event => {
    drag = { from: place(event), x: picture.x, y: picture.y };
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    const [left, top] = place(event), target = !drag && picture.targetAt([left, top]);
    tip.hidden = !target;
    tip.textContent = target?.text ?? "";
    Object.assign(tip.style, { left: `${left + 14}px`, top: `${top + 14}px` });
    if (!drag) return;
    const [across, down] = [left - drag.from[0], top - drag.from[1]];
    drag.hasMoved ||= Math.hypot(across, down) > 4;
    if (!drag.hasMoved) return;
    byId("follow").checked = false;
    [picture.x, picture.y] = [drag.x - across / picture.scale, drag.y + down / picture.scale];
    picture.draw(view);
  };
  canvas.onpointerup = event => {
    const target = drag && !drag.hasMoved && picture.targetAt(place(event));
    drag = undefined;
    if (target?.pin) choosePin(target.pin);
    else if (target) { view.slot = target.slot; refresh(); }
  };
  canvas.onpointercancel = canvas.onpointerleave = () => { drag = undefined; tip.hidden = true; };
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    picture.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0015)), place(event));
    refresh();
  }, { passive: false });
}

function connectControls() {
  const zoom = factor => { picture.zoom(factor, picture.toScreen([picture.x, picture.y])); refresh(); };
  const keys = {
    " ": () => setPlaying(!view.isPlaying),
    ArrowLeft: ticks => seek(view.tick - ticks), ArrowRight: ticks => seek(view.tick + ticks),
    "+": () => zoom(1.4), "=": () => zoom(1.4), "-": () => zoom(1 / 1.4),
    0: () => { byId("follow").checked = false; showWholeLevel(); refresh(); },
  };
  onkeydown = event => {
    const hasOwnUse = event.target.matches?.(event.key === " " ? "input:not([type=range]), select, button" : "[type=search], select, #low, #high");
    if (hasOwnUse || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key](event.shiftKey ? Math.ceil(view.runs[0].rate) : 1);
  };
  byId("play").onclick = keys[" "];
  byId("fit").onclick = keys[0];
  byId("back").onclick = () => keys.ArrowLeft(1);
  byId("forward").onclick = () => keys.ArrowRight(1);
  byId("time").oninput = () => seek(Number(byId("time").value));
  byId("scenes").onchange = () => openScene(byId("scenes").selectedIndex).catch(complain);
  byId("find").onkeydown = event => { if (event.key === "Enter") findNext(event.target.value.trim().toLowerCase()); };
  for (const id of ["low", "high", "follow", "triggers", "others"]) byId(id).oninput = refresh;
  for (const id of ["filter", "sounds"]) byId(id).oninput = () => { view.shownEvents = filterEvents(view.events); refresh(); };
  connectPointer(picture.canvas, byId("tip"));
  new ResizeObserver(refresh).observe(picture.canvas);
}

function complain(error) {
  byId("status").textContent = `This report cannot be shown: ${error}`;
}

async function start() {
  document.title = `${report.title} \u2013 qcvm`;
  byId("title").textContent = report.title;
  byId("scenes").append(...report.scenes.map(scene => new Option(scene.title)));
  byId("scenes").hidden = report.scenes.length < 2;
  if (report.scenes.length) return openScene(0).then(connectControls);
  for (const part of document.querySelectorAll("aside, footer, .card")) part.hidden = true;
  byId("status").textContent = "There is nothing to show.";
}

const ready = start().catch(complain);
