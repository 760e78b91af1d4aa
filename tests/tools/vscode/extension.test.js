// Tests the unpacked .vsix in $EXTENSION against the binary in $QCVM. `.ci/checks/vscode` runs it.
const assert = require("node:assert/strict");
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const { test } = require("node:test");
const { DebugClient } = require("@vscode/debugadapter-testsupport");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const { EXTENSION, QCVM } = process.env;
const SAMPLE = path.join(__dirname, "../../../sample/game");
const read = (name) => JSON.parse(fs.readFileSync(path.join(EXTENSION, name), "utf8"));
const { contributes } = read("package.json");

function copyOfSample(context) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "my mod é "));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  fs.cpSync(SAMPLE, folder, { recursive: true });
  return folder;
}

/** What the matcher makes of some output. */
function problemsIn(output) {
  const [pattern] = contributes.problemPatterns;
  const matches = output.split("\n").map((line) => line.match(pattern.regexp));
  return matches.filter(Boolean).map((it) => ["file", "line", "severity", "message"].map((part) => it[pattern[part]]));
}

function problemsOf(cwd, ...words) {
  const { stdout, stderr } = spawnSync(QCVM, [...words, "--one-line"], { cwd, encoding: "utf8" });
  return problemsIn(stdout + stderr);
}

test("each part of a scenario gets its scope", async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const [{ scopeName, path: file }] = contributes.grammars;
  const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => read(file) });
  const grammar = await registry.loadGrammar(scopeName);
  let state = textmate.INITIAL;
  const marked = (line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    const mark = ({ startIndex, endIndex, scopes }) => {
      const text = line.slice(startIndex, endIndex);
      return scopes.length > 1 ? `«${scopes.at(-1).split(".").at(-2)}:${text}»` : text;
    };
    return tokens.map(mark).join("");
  };
  for (const expected of [
    "«line:// a comment»",
    "«line:# another»",
    "«entity:#3».health «operator:=» «numeric:0»",
    "«control:test» «test:the door opens within 2s» «line:// why»",
    "  «control:player» «numeric:2» «function:look» «other:at» dog",
    "player.health «operator:=» «numeric:50»",
    "seed «operator:=» «numeric:1»",
    "«control:WAIT» «other:until» «function:vlen»(a.origin2) «operator:<» «numeric:.5» «other:within» «numeric:1.5s»",
    "«control:expect» «other:no» «other:sound» «double:\"»«double:a // b»«escape:\\n»«illegal:\\»«double:q»«double:\"»",
    "«control:expect» «other:print» «double:\"»«double:never closed»",
    "«control:expect» level «operator:>» time",
    "«control:expect» origin «operator:~»«operator:=» «vector:'0 0 -24'»",
    "«control:reverse-step»",
    "waiter",
  ]) {
    assert.equal(marked(expected.replace(/«\w+:|»/g, "")), expected);
  }
  assert.equal(read(contributes.languages.find((it) => it.id === "qct").configuration).comments.lineComment, "//");
});

test("the matcher finds each failure, finding and mistake once", (context) => {
  const folder = copyOfSample(context);
  const write = (name, text) => fs.writeFileSync(path.join(folder, name), text);
  assert.deepEqual(problemsOf(folder, "test"), []);

  write("tests/a b.qct", "map sample\ntest a: 1: [b]\nexpect player.health == 5\n");
  const [failure, ...others] = problemsOf(folder, "test");
  assert.deepEqual([failure.slice(0, 3), others], [["tests/a b.qct", "3", "error"], []]);
  assert.match(failure[3], /100/);

  write("tests/a b.qct", "test a\n\nwait for ever\n");
  assert.deepEqual(problemsOf(folder, "test").map((it) => it.slice(0, 3)), [["tests/a b.qct", "3", "error"]]);

  spawnSync(QCVM, ["map", "sample", "--entities", "edited.ent"], { cwd: folder });
  fs.appendFileSync(path.join(folder, "edited.ent"), '{\n"classname" "item_nothing"\n}\n');
  const findings = problemsOf(folder, "check", "--map", "sample", "--ent", "edited.ent");
  const [file, line] = findings.find((it) => it[3].includes("item_nothing"));
  const lines = fs.readFileSync(path.join(folder, file), "utf8").split("\n");
  assert.match(lines.slice(line - 1, Number(line) + 1).join(), /item_nothing/);
});

test("the background matcher sees each run begin and end", { timeout: 120_000 }, async (context) => {
  const folder = copyOfSample(context);
  const { beginsPattern, endsPattern } = contributes.problemMatchers.find((it) => it.background).background;
  const child = spawn(QCVM, ["test", "--filter", "gate", "--watch", "--one-line"], { cwd: folder });
  context.after(() => child.kill());
  const seen = [];
  for await (const line of readline.createInterface(child.stderr)) {
    if (line.match(beginsPattern)) seen.push("begin");
    if (!line.match(endsPattern)) continue;
    if (seen.push("end") > 1) break;
    fs.appendFileSync(path.join(folder, "tests/movers.qct"), "\n");
  }
  assert.deepEqual(seen, ["end", "begin", "end"]);
});

test("each launch template starts the game of its folder", { timeout: 120_000 }, async (context) => {
  const cwd = copyOfSample(context);
  fs.copyFileSync(path.join(cwd, "maps/sample.bsp"), path.join(cwd, "maps/start.bsp"));
  fs.writeFileSync(path.join(cwd, "qcvm.toml"), 'map = "sample"');
  const [{ initialConfigurations, configurationSnippets }] = contributes.debuggers;
  for (const template of [...initialConfigurations, ...configurationSnippets.map((it) => it.body)]) {
    const filled = JSON.parse(JSON.stringify(template).replace(/\$\{\d:(\w+)\}/g, "$1"));
    const client = new DebugClient(QCVM, "dap", "qcvm", { cwd });
    await client.start();
    context.after(() => client.stop());
    await Promise.all([client.configurationSequence(), client.launch(filled), client.waitForEvent("stopped", 60_000)]);
    const { body } = await client.evaluateRequest({ expression: "tick" });
    assert.equal(body.result, String(template.ticks));
  }
});
