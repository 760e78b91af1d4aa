// Loads a scene, and ties the controls to it.

/** @type {{ title: string, scenes: SceneData[], left_out: number, plans: string[] }} */
const report = JSON.parse(byId("data").textContent);
/** @type {Map<number, Promise<Model[]>>} */
const plans = new Map();

/** @param {number | null} index */
function readPlan(index) {
  if (index === null) return undefined;
  if (!plans.has(index)) plans.set(index, unpack(report.plans[index]).then(text => JSON.parse(text).map(readModel)));
  return plans.get(index);
}

/** @param {RunData} data @param {number} side */
async function readRun(data, side) {
  return new Run(data, side, await unpack(data.trace), await Promise.all(data.plans.map(readPlan)));
}

async function loadScene() {
  const index = menu("scenes").selectedIndex, data = report.scenes[index];
  byId("status").textContent = "Loading\u2026";
  const runs = await Promise.all(data.runs.map(readRun));
  if (menu("scenes").selectedIndex !== index) return;
  byId("scene").textContent = menu("scenes").hidden ? data.title : "";
  openScene(new Scene(data, runs), data.start);
  byId("status").textContent = "";
}

/** @param {HTMLCanvasElement} canvas @param {HTMLElement} tip */
function connectPointer(canvas, tip) {
  const place = (/** @type {MouseEvent} */ event) =>
    [event.clientX - canvas.getBoundingClientRect().left, event.clientY - canvas.getBoundingClientRect().top];
  /** @type {{ from: number[], x: number, y: number, hasMoved?: boolean, target?: Target } | undefined} */
  let drag;
  canvas.onpointerdown = event => {
    // While the run plays, the target may have moved away by the end of the click.
    drag = { from: place(event), x: picture.x, y: picture.y, target: picture.targetAt(place(event)) };
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = event => {
    const [left, top] = place(event), target = drag ? undefined : picture.targetAt([left, top]);
    tip.hidden = !target;
    tip.textContent = target?.text ?? "";
    Object.assign(tip.style, { left: `${left + 14}px`, top: `${top + 14}px` });
    if (!drag) return;
    const [across, down] = [left - drag.from[0], top - drag.from[1]];
    drag.hasMoved ||= Math.hypot(across, down) > 4;
    if (!drag.hasMoved) return;
    input("follow").checked = false;
    picture.centre([drag.x - across / picture.scale, drag.y + down / picture.scale]);
    picture.draw(view, readFilter());
  };
  canvas.onpointerup = () => {
    const target = drag?.hasMoved ? undefined : drag?.target;
    drag = undefined;
    if (target?.pin) visitPin(target.pin);
    else if (target) { view.chosen = target.life; goTo(view.tick); }
  };
  canvas.onpointercancel = canvas.onpointerleave = () => { drag = undefined; tip.hidden = true; };
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    picture.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.0015)), place(event));
    refresh();
  }, { passive: false });

  byId("lists").onpointerdown = event => { view.isHeld = event.button === 0; };
  // The click comes after the pointer is up, and must still find its row.
  const release = () => { if (view.isHeld) setTimeout(() => { view.isHeld = false; refresh(); }); };
  for (const name of ["pointerup", "pointercancel"]) addEventListener(name, release);
}

function fit() {
  input("follow").checked = false;
  showWholeLevel();
  refresh();
}

function connectKeys() {
  const zoom = (/** @type {number} */ factor) => { picture.zoom(factor, picture.toScreen([picture.x, picture.y])); refresh(); };
  /** @type {Record<string, (ticks: number) => void>} */
  const keys = {
    " ": () => setPlaying(!view.isPlaying),
    ArrowLeft: ticks => seek(view.tick - ticks), ArrowRight: ticks => seek(view.tick + ticks),
    "+": () => zoom(1.4), "=": () => zoom(1.4), "-": () => zoom(1 / 1.4), 0: fit,
  };
  // Space presses a control that was reached with Tab, but not one that was only left focused by a click.
  let hasTabbed = false;
  addEventListener("pointerdown", () => { hasTabbed = false; });
  onkeydown = event => {
    hasTabbed ||= event.key === "Tab";
    const focused = event.target instanceof HTMLElement ? event.target : document.body, isSpace = event.key === " ";
    const owners = !isSpace ? "[type=search], select, #low, #high" : hasTabbed ? "input:not([type=range]), select, button" : "[type=search]";
    if (focused.matches(owners) || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    // A browser may press the focused control when Space comes up.
    if (isSpace && !hasTabbed) focused.blur();
    keys[event.key](event.shiftKey ? Math.ceil(view.scene.rate) : 1);
  };
}

function connectControls() {
  byId("play").onclick = () => setPlaying(!view.isPlaying);
  byId("fit").onclick = fit;
  byId("back").onclick = () => seek(view.tick - 1);
  byId("forward").onclick = () => seek(view.tick + 1);
  byId("time").oninput = () => seek(input("time").valueAsNumber);
  byId("scenes").onchange = () => loadScene().catch(complain);
  byId("build").onchange = () => {
    moveTo(view.tick, view.scene.runs[menu("build").selectedIndex]);
    if (presentChoice()?.level !== view.level) input("follow").checked = false;
    refresh();
  };
  byId("find").onkeydown = event => { if (event.key === "Enter") findNext(input("find").value.trim().toLowerCase()); };
  for (const id of ["low", "high", "follow", "triggers", "others"]) byId(id).oninput = refresh;
  for (const id of ["filter", "sounds"]) byId(id).oninput = () => { log.filter(view.scene); refresh(); };
  connectKeys();
  connectPointer(picture.canvas, byId("tip"));
  new ResizeObserver(refresh).observe(picture.canvas);
}

/** @param {unknown} error */
function complain(error) {
  byId("status").textContent = `This report cannot be shown: ${error}`;
}

async function start() {
  document.title = `${report.title} \u2013 qcvm`;
  byId("title").textContent = report.title;
  const scenes = menu("scenes");
  scenes.append(...report.scenes.map(scene => new Option(scene.title)));
  if (report.left_out) scenes.append(Object.assign(new Option(`and ${report.left_out} more, which this page leaves out`), { disabled: true }));
  scenes.hidden = scenes.length < 2;
  if (report.scenes.length) return loadScene().then(connectControls);
  for (const part of document.querySelectorAll("aside, footer, .card")) part.toggleAttribute("hidden", true);
  byId("status").textContent = "There is nothing to show.";
}

start().catch(complain);
