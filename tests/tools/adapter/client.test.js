// `qcvm dap` as an editor sees it. `.ci/checks/adapter` installs the client and runs this.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");

const root = path.resolve(__dirname, "../../..");
const folder = path.join(root, "sample/game");
const game = { program: folder, map: "sample", input: path.join(folder, "walk.input") };
const combat = path.join(folder, "src/combat.qc");
const thread = { threadId: 1 };

class Editor extends DebugClient {
  printed = "";

  async ask(command, details) {
    return (await this.send(command, details)).body;
  }

  async begin(configuration) {
    await this.initializeRequest();
    await Promise.all([this.waitForEvent("initialized"), this.launchRequest(configuration)]);
  }

  /** Sends a request, and gives the stop that follows with its stack. */
  async move(command, details = thread) {
    const [stop] = await Promise.all([this.waitForEvent("stopped"), this.send(command, details)]);
    const frames = (await this.ask("stackTrace", thread)).stackFrames;
    return { ...stop.body, frames, place: `${frames[0].name}:${frames[0].line}` };
  }

  async stopIn(name, configuration = game) {
    await this.begin(configuration);
    await this.ask("setFunctionBreakpoints", { breakpoints: [{ name }] });
    return this.move("configurationDone");
  }

  async value(expression, details) {
    return (await this.ask("evaluate", { expression, ...details })).result;
  }

  async open({ variablesReference }) {
    const { variables } = await this.ask("variables", { variablesReference });
    return Object.fromEntries(variables.map((variable) => [variable.name, variable]));
  }

  async scope(name, frame) {
    const { scopes } = await this.ask("scopes", { frameId: frame.id });
    return scopes.find((scope) => scope.name === name);
  }

  async set({ variablesReference }, name, value) {
    return (await this.ask("setVariable", { variablesReference, name, value })).value;
  }

  async watch({ variablesReference }, name) {
    const { dataId } = await this.ask("dataBreakpointInfo", { variablesReference, name });
    return (await this.ask("setDataBreakpoints", { breakpoints: [{ dataId }] })).breakpoints[0];
  }

  async exitCode(command) {
    const events = ["exited", "terminated"].map((name) => this.waitForEvent(name));
    return (await Promise.all([...events, this.send(command, thread)]))[0].body.exitCode;
  }
}

/** A folder that lasts as long as the test. */
function scratch(context) {
  const made = fs.mkdtempSync(path.join(os.tmpdir(), "qcvm-"));
  context.after(() => fs.rmSync(made, { recursive: true }));
  return made;
}

function check(name, body) {
  test(name, { timeout: 120_000 }, async (context) => {
    const editor = new Editor(process.env.QCVM, "dap", "qcvm");
    editor.defaultTimeout = 60_000;
    editor.on("output", (event) => (editor.printed += event.body.output));
    // The client leaves its timers running after their events have come.
    editor.waitForEvent = (event) => new Promise((resolve) => editor.once(event, resolve));
    await editor.start();
    context.after(() => editor.stop());
    await body(editor, context);
  });
}

check("a line breakpoint stops the game", async (editor) => {
  await editor.hitBreakpoint(game, { path: combat, line: 12 });
  assert.match(editor.printed, /The button clicks/);
});

check("breakpoints move to a statement, or say why not", async (editor) => {
  await editor.begin(game);
  const wanted = [{ line: 9 }, { line: 999 }, { line: 12, condition: "amuont > 1" }];
  const { breakpoints } = await editor.ask("setBreakpoints", { source: { path: combat }, breakpoints: wanted });
  assert.deepEqual(breakpoints.map((one) => one.verified), [true, false, false]);
  assert.equal(breakpoints[0].line, 10);
  assert.match(breakpoints[2].message, /did you mean `amount`/);
});

check("a file of the same name in another folder takes no breakpoints", async (editor, context) => {
  const other = path.join(scratch(context), "combat.qc");
  fs.copyFileSync(combat, other);
  await editor.begin({ ...game, ticks: 2000 });
  const { breakpoints } = await editor.ask("setBreakpoints", { source: { path: other }, breakpoints: [{ line: 12 }] });
  assert.equal(breakpoints[0].verified, false);
  assert.match(breakpoints[0].message, /not a source of this program, whose combat.qc is .*src.combat.qc/);
  assert.equal((await editor.move("configurationDone")).frames[0].name, "[end of tick 2000]");
});

check("a static name breaks in each file that has it", async (editor, context) => {
  const mod = scratch(context), source = (name) => path.join(mod, "src", name);
  fs.cpSync(folder, mod, { recursive: true });
  for (const [file, spawner] of [["items.qc", "item_key"], ["monster.qc", "monster_guard"]]) {
    const text = fs.readFileSync(source(file), "utf8").replace(new RegExp(`${spawner} =\\s*{`), "$& prepare();");
    fs.writeFileSync(source(file), `static void() prepare = { self.netname = "${file}"; };\n${text}`);
  }
  execFileSync("fteqcc", { cwd: source("") });
  const stops = [await editor.stopIn("prepare", { program: mod, map: "sample", ticks: 1 }), await editor.move("continue")];
  assert.deepEqual(stops.map(({ frames }) => frames[0].source?.name), ["items.qc", "monster.qc"]);
});

check("by instruction, only stepping in enters a call", async (editor) => {
  await editor.stopIn("hurt");
  const step = async (command) => (await editor.move(command, { ...thread, granularity: "instruction" })).place;
  for (let count = 0; await step("stepIn") !== "play_sound:31"; count++) assert.ok(count < 100);
  assert.equal(await step("stepBack"), "hurt:15");
  assert.equal(await step("next"), "hurt:16");
  assert.equal(await step("stepBack"), "hurt:15");
  assert.equal(await step("stepIn"), "play_sound:31");
});

check("a condition is obeyed, and an empty list clears a file", async (editor) => {
  await editor.begin({ ...game, ticks: 2000 });
  const source = { path: path.join(folder, "src/targets.qc") };
  const condition = 'name == "sample/slide.wav"';
  await editor.ask("setBreakpoints", { source, breakpoints: [{ line: 31, condition }] });
  assert.equal((await editor.move("configurationDone")).reason, "breakpoint");
  assert.equal(await editor.value("name"), '"sample/slide.wav"');
  await editor.ask("setBreakpoints", { source, breakpoints: [] });
  assert.equal((await editor.move("continue")).frames[0].name, "[end of tick 2000]");
});

check("steps go forwards and backwards", async (editor) => {
  const stop = await editor.stopIn("hurt");
  assert.deepEqual([stop.reason, stop.place], ["function breakpoint", "hurt:7"]);
  assert.ok(stop.frames.some((frame) => frame.name.startsWith("[engine:")));
  const places = [];
  for (const command of ["next", "next", "stepBack", "next", "next", "next", "next", "stepIn"]) {
    places.push((await editor.move(command)).place);
  }
  assert.deepEqual(places, [...[10, 11, 10, 11, 12, 13, 15].map((line) => `hurt:${line}`), "play_sound:31"]);
  assert.equal((await editor.move("stepOut")).frames[0].name, "hurt");
  assert.equal((await editor.move("reverseContinue")).place, "hurt:7");
  assert.equal((await editor.move("reverseContinue")).reason, "entry");
});

check("scopes open into entities and vectors, which can be set", async (editor) => {
  const { frames } = await editor.stopIn("hurt");
  const locals = await editor.scope("Locals", frames[0]);
  const { victim } = await editor.open(locals);
  const { origin, classname } = await editor.open(victim);
  assert.equal(classname.value, await editor.value("victim.classname"));
  assert.equal(await editor.set(victim, "origin", "1 2 3"), "1 2 3");
  await editor.set(origin, "z", "4 + 5");
  assert.equal(await editor.value(origin.evaluateName), "1 2 9");
  assert.equal((await editor.open(origin)).z.value, "9");
  assert.equal(await editor.set(locals, "victim", victim.value), victim.value);
  await assert.rejects(editor.set(locals, "amount", '"text"'), /has type float/);
  const entities = await editor.open(await editor.scope("Entities", frames[0]));
  assert.match(entities["#1"].value, /player/);
  assert.ok(Number((await editor.open(await editor.scope("Globals", frames[0]))).time.value) > 1);

  await editor.set(locals, "amount", "1");
  const health = Number(await editor.value("victim.health"));
  await editor.move("stepOut");
  assert.equal(await editor.value(`${victim.value.split(" ")[0]}.health`), String(health - 1));
});

check("outer frames have their own locals", async (editor) => {
  const { frames } = await editor.stopIn("mover_start");
  await assert.rejects(editor.value("duration", { frameId: frames[1].id }), /duration/);
  assert.equal(await editor.value("duration", { frameId: frames[0].id }), "0");
});

check("a data breakpoint finds the writer in both directions", async (editor) => {
  const { frames } = await editor.stopIn("hurt");
  const { victim } = await editor.open(await editor.scope("Locals", frames[0]));
  const { id } = await editor.watch(victim, "health");
  const stop = await editor.move("continue");
  assert.deepEqual([stop.reason, stop.hitBreakpointIds], ["data breakpoint", [id]]);
  assert.match(editor.printed, /written in tick \d+ by hurt at combat.qc:12/);
  await editor.move("stepOut");
  assert.equal((await editor.move("reverseContinue")).place, "hurt:12");
});

check("a local can be watched", async (editor) => {
  const { frames } = await editor.stopIn("mover_start");
  await editor.watch(await editor.scope("Locals", frames[0]), "duration");
  assert.equal((await editor.move("continue")).reason, "data breakpoint");
  assert.notEqual(await editor.value("duration"), "0");
});

check("a running game takes breakpoints, and pauses", async (editor) => {
  await editor.begin(game);
  await editor.configurationDoneRequest();
  assert.equal((await editor.ask("threads")).threads.length, 1);
  assert.equal((await editor.move("pause")).reason, "pause");
  await editor.continueRequest(thread);
  const stop = await editor.move("setFunctionBreakpoints", { breakpoints: [{ name: "PlayerPreThink" }] });
  assert.equal(stop.frames[0].name, "PlayerPreThink");
});

check("the console takes commands and expressions, and completes them", async (editor) => {
  await editor.begin({ stopOnEntry: true });
  const entry = await editor.move("configurationDone");
  assert.deepEqual([entry.reason, entry.place], ["entry", "worldspawn:6"]);
  const { content } = await editor.ask("source", entry.frames[0].source);
  assert.match(content.split("\n")[5], /precache_model/);
  const context = "repl";
  const stop = await editor.move("evaluate", { expression: "goto 100", context });
  assert.equal(stop.frames[0].name, "[end of tick 100]");
  await editor.value("player.health = 42", { context });
  assert.equal(await editor.value("player.health + 1", { context }), "43");
  await assert.rejects(editor.value("goto 5", { context: "hover" }));
  const { targets } = await editor.ask("completions", { text: "player.heal", column: 12 });
  assert.deepEqual(targets, [{ label: "health", start: 8, length: 4 }]);
  const later = await editor.ask("completions", { text: 'first\n"\u{1f600}" + player.heal', line: 2, column: 19 });
  assert.deepEqual(later.targets, [{ label: "health", start: 15, length: 4 }]);
});

check("an error stops with its frames, and going on exits", async (editor) => {
  const { frames } = await editor.stopIn("hurt");
  const { victim } = await editor.open(await editor.scope("Locals", frames[0]));
  await editor.value("victim.die = world.die", { context: "repl" });
  await editor.set(victim, "health", "1");
  const stop = await editor.move("continue");
  assert.deepEqual([stop.reason, stop.place], ["exception", "hurt:23"]);
  assert.match((await editor.ask("exceptionInfo", thread)).description, /null/i);
  assert.equal(await editor.exitCode("continue"), 1);
});

check("without sources, frames are in disassembly", async (editor, context) => {
  const bare = scratch(context);
  fs.copyFileSync(path.join(folder, "progs.dat"), path.join(bare, "progs.dat"));
  const map = path.join(folder, "maps/sample.bsp");
  const [frame] = (await editor.stopIn("hurt", { ...game, program: bare, map })).frames;
  const { content } = await editor.ask("source", frame.source);
  assert.match(content.split("\n")[frame.line - 1], /victim.*takedamage/);
  assert.equal((await editor.move("next")).frames[0].line, frame.line + 1);
});

check("a run without debugging plays its input and exits", async (editor) => {
  await editor.begin({ ...game, noDebug: true });
  await editor.ask("setFunctionBreakpoints", { breakpoints: [{ name: "hurt" }] });
  assert.equal(await editor.exitCode("configurationDone"), 0);
  assert.match(editor.printed, /drinks a tonic/);
});

check("each attribute that the editors offer is read", async (editor) => {
  const [{ configurationAttributes }] = require(`${root}/editors/vscode/package.json`).contributes.debuggers;
  const names = Object.keys(configurationAttributes.launch.properties);
  assert.deepEqual(Object.keys(require(`${root}/editors/zed/debug_adapter_schemas/qcvm.json`).properties), names);
  for (const name of names) {
    await assert.rejects(editor.launchRequest({ [name]: [[]] }), new RegExp(`\`${name}\` takes`));
  }
});
