// The pages that `browser.js` opens. Each is made once, in the working folder, from the sample game.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const SAMPLE = path.join(__dirname, "../../../sample/game");
const MARKUP = "</script><!--<img src=x onerror=alert(1)><u>&amp;";

function execute(status, program, words, cwd) {
  const done = spawnSync(program, words, { cwd, encoding: "utf8" });
  assert.equal(done.status, status, done.error ?? done.stdout + done.stderr);
}

/** Compiles a copy of the sample that runs this QuakeC at the start of each tick. */
function build(name, code) {
  fs.cpSync(SAMPLE, name, { recursive: true });
  const file = path.join(name, "src/world.qc");
  const added = `float frames; entity made;
    entity() spawn = #14;
    entity() guard = { return find(world, classname, "monster_guard"); };
    void(string class, vector place) make = {
      made = spawn(); made.classname = class; made.movetype = 8; made.owner = guard();
      setmodel(made, "progs/guard.mdl"); setorigin(made, place);
    };
    void() StartFrame = { local float count; frames = frames + 1; ${code} };`;
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("void() StartFrame = {};", added));
  execute(0, "fteqcc", [], path.join(name, "src"));
  return name;
}

function write(name, lines) {
  fs.writeFileSync(name, lines.join("\n"));
  return name;
}

const LEAVE = 'if (frames == 60) changelevel("sample");';
const DRONE = `if (frames == 10) { make("drone", '300 40 64'); made.velocity = '72 0 0'; }`;
const diff = (name, first, second) =>
  [1, "diff", build(`${name}-a`, first), build(`${name}-b`, second), "--map", "sample", "--ticks", "100"];
const crowd = size => diff(`crowd${size}`, ...[30, 40].map(health =>
  `if (frames == 5) for (count = 0; count < ${size}; count++) { make("soldier", '20 0 0' * count); made.health = ${health}; }`));

/** For each page, the exit code of the command that writes it, and that command. */
const RECIPES = {
  walk: () => [0, "run", "--ticks", "2000", "--trace", "walk.trace"],
  jump() {
    fs.cpSync(SAMPLE, "jump", { recursive: true });
    const progs = fs.readFileSync("jump/progs.dat"), jumpSpeed = Buffer.from(Float32Array.of(270).buffer);
    while (progs.includes(jumpSpeed)) progs.writeFloatLE(300, progs.indexOf(jumpSpeed));
    fs.writeFileSync("jump/progs.dat", progs);
    return [1, "diff", SAMPLE, "jump", "--map", "sample", "--input", "jump/walk.input"];
  },
  markup: () => [1, "test", "--sample", write("markup.qct", [
    "map sample", `test ${MARKUP}`, "wait 1s", `player.netname = "${MARKUP}"`, `call bprint("${MARKUP}")`,
    `expect player.netname != "${MARKUP}"`, "test another", "wait 2s", "expect player.health == 1"])],
  check() {
    const map = fs.readFileSync(path.join(SAMPLE, "maps/sample.bsp")), start = map.readUInt32LE(4);
    const entities = map.toString("latin1", start, start + map.readUInt32LE(8) - 1);
    const onlyWhenHard = '{ "classname" "monster_guard" "origin" "960 512 -400" "spawnflags" "768" }';
    const misaimed = '{ "classname" "item_health" "origin" "880 0 64" "target" "nothing" }';
    return [1, "check", SAMPLE, "--map", "sample", "--ent", write("faults.ent", [entities, onlyWhenHard, misaimed])];
  },
  expectation: () => [1, "test", "--sample", write("guard.qct", [
    "map sample", "test health", 'let guard = find(classname, "monster_guard")', "wait 1s", "expect guard.health == 1"])],
  failures: () => [1, "test", "--sample", "--seeds", "25", write("seeds.qct", ["map sample", "test all", "expect player.health == 1"])],
  crowd: () => crowd(34),
  multitude: () => crowd(1003),
  spawned: () => diff("spawned", "", DRONE),
  parted: () => diff("parted", LEAVE, "if (frames == 10) hurt(guard(), 1000);"),
  /** Early in a level, a slot is handed out again in the very tick that frees it. */
  reused: () => [0, "run", "--map", "sample", "--ticks", "100",
    build("reused", `${DRONE} if (frames == 20) { remove(made); make("stranger", '900 900 64'); } ${LEAVE}`)],
  noisy: () => [0, "run", "--map", "sample", "--ticks", "1000",
    build("noisy", `${DRONE} if (frames > 10) sound(made, 1, "sample/click.wav", 1, 1);`)],
};

/** The path of a page. */
function made(name) {
  const file = path.resolve(`${name}.html`);
  if (!fs.existsSync(file)) {
    const [status, ...words] = RECIPES[name]();
    execute(status, process.env.QCVM, [...words, "--report", file]);
  }
  return file;
}

module.exports = { MARKUP, made };
