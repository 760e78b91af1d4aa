// Uses reports as a reader would. `.ci/checks/report` runs it, and names the browsers.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { after, before, describe, test } = require("node:test");
const { MARKUP, made } = require("./pages.js");
const { Reader, launch } = require("./reader.js");

const checks = [];
const check = (name, page, body, width = 1200) => checks.push({ name, page, body, width });

check("the sample's walk can be played, moved about and clicked on", "walk", async reader => {
  const { mouse } = reader.page, pixels = () => reader.page.evaluate("picture.canvas.toDataURL()");
  const changes = async action => {
    const old = await pixels();
    await action();
    assert.ok(old !== await pixels(), `nothing changed on ${action}`);
  };
  await changes(() => reader.slide("time", 1000));
  const trace = fs.readFileSync("walk.trace", "utf8").split("\ntick 1001\n")[0];
  assert.deepEqual(await reader.field("origin"), [[...trace.matchAll(/^1\.origin (.*)/gm)].at(-1)[1]]);
  await reader.clickEntity("monster_guard");
  assert.deepEqual(await reader.field("classname"), ['"monster_guard"']);

  await mouse.move(400, 400);
  const scale = await reader.page.evaluate("picture.scale");
  await changes(async () => { await mouse.wheel({ deltaY: -300 }); await reader.until(`picture.scale > ${scale}`); });
  await changes(async () => { await mouse.down(); await mouse.move(300, 300); await mouse.up(); });
  await reader.click("#fit");
  await changes(() => reader.slide("high", 0));
  await reader.click("#play");
  await reader.until("view.tick > 1005");
  await reader.click("#play");
  await reader.click("#log .level.later");
  assert.match(await reader.text("#clock"), /tick 191\d of 2000/);
  assert.match(await reader.text("#score"), /kills 0\//);
});

check("a diff opens where the runs part, with both sides' fields", "jump", async reader => {
  assert.equal(await reader.text("#title"), `First difference in tick ${await reader.tick()}`);
  const [first, second] = await reader.field("velocity");
  assert.ok(second && first !== second);
  assert.ok(await reader.entity("B: #1 player"));
});

check("each failed test is a scene, and its text stays text", "markup", async reader => {
  for (const part of ["#scenes", "#pins", "#fields", "#log"]) assert.ok((await reader.text(part)).includes(MARKUP), part);
  assert.deepEqual(await reader.texts("img, u"), []);
  assert.equal(await reader.tick(), 72);
  await reader.choose("scenes", 1);
  assert.equal(await reader.tick(), 144);
  assert.match(await reader.text("#pins"), /markup\.qct:9/);
});

check("a finding shows its entity, in its mode and at its tick", "check", async reader => {
  assert.deepEqual(await reader.texts("#scenes option"), ["sample, skill 0: 1 of 3 findings", "sample, skill 2: 2 of 3 findings"]);
  assert.deepEqual([await reader.tick(), await reader.field("target")], [0, ['"nothing"']]);
  await reader.choose("scenes", 1);
  await reader.slide("time", 0);
  await reader.search("player");
  await reader.click("#pins .row", "stuck-in-solid");
  assert.deepEqual([await reader.tick(), await reader.field("spawnflags")], [144, ["768"]]);
  const title = await reader.text("#entity-title");
  assert.match(title, /monster_guard/);
  await reader.assertCentred(title);
  await reader.assertPinned("stuck-in-solid", title);
});

check("a failed expectation chooses and pins its entity", "expectation", async reader => {
  assert.deepEqual(await reader.field("classname"), ['"monster_guard"']);
  await reader.assertPinned("guard.health", "monster_guard");
});

check("every difference is listed", "crowd", async reader => {
  assert.equal((await reader.texts("#pins .row")).filter(text => text.includes("(soldier) health")).length, 34);
  await reader.click("#pins .row:nth-child(34)");
  assert.deepEqual([await reader.field("health"), await reader.field("origin")], [["30", "40"], ["660 0 0", "660 0 0"]]);
});

check("differences past the limit are counted", "multitude", async reader => {
  assert.match(await reader.text("#pins .row:nth-child(1001)"), /and 3 more differences/);
});

check("an entity that only B has is pinned, found, clicked and followed", "spawned", async reader => {
  await reader.assertPinned("(drone)", "drone");
  await reader.slide("time", 0);
  await reader.search("drone");
  await reader.assertCentred("drone");
  assert.deepEqual([await reader.field("classname"), await reader.text("#entity-state")], [["\u2013", '"drone"'], "A: no such entity"]);
  await reader.search("player");
  await reader.search("drone");
  await reader.assertCentred("drone");
  await reader.search("player");
  await reader.click("#fit");
  await reader.clickEntity("drone");
  await reader.click("#follow");
  await reader.slide("time", 90);
  await reader.assertCentred("drone");
});

check("both builds' state is shown after a kill, and on different levels", "parted", async reader => {
  await reader.slide("time", 30);
  assert.match(await reader.text("#score"), /^A: sample . kills 0\/1.*\nB: sample . kills 1\/1/);
  const guards = async () => (await reader.drawn(" monster_guard")).filter(guard => !guard.isPin).map(guard => guard.text[0]);
  assert.deepEqual(await guards(), ["A", "B"]);
  await reader.slide("time", 90);
  assert.match(await reader.text("#score"), /^A: sample, visit 2 .*\nB: sample . kills 1\/1/);
  assert.match(await reader.text("#entity-state"), /^A: ended with sample in tick \d+$/);
  assert.deepEqual(await reader.texts("#build:not([hidden]) option"), ["A: sample, visit 2", "B: sample"]);
  assert.deepEqual(await guards(), ["A"]);
  await reader.choose("build", 1);
  assert.deepEqual(await guards(), ["B"]);
});

check("a choice ends with its level, unless it is a player", "reused", async reader => {
  await reader.search("monster_guard");
  await reader.click("#follow");
  await reader.slide("time", 90);
  assert.deepEqual(await reader.texts("#fields tr"), []);
  assert.match(await reader.text("#entity-state"), /monster_guard . ended with sample in tick/);
  await reader.slide("time", 30);
  await reader.assertCentred("monster_guard");
  await reader.search("player");
  await reader.slide("time", 90);
  assert.deepEqual(await reader.field("classname"), ['"player"']);
});

check("a choice ends with its slot, even if that is filled again at once", "reused", async reader => {
  await reader.search("drone");
  const [slot] = (await reader.text("#entity-title")).split(" ");
  await reader.slide("time", 30);
  assert.match(await reader.text("#entity-state"), /^removed in tick \d+$/);
  assert.deepEqual(await reader.field("classname"), ['"drone"']);
  await reader.search(slot);
  assert.deepEqual([await reader.field("classname"), await reader.field("model")], [['"stranger"'], ['"progs/guard.mdl"']]);
});

check("a finding comes into view past Follow and the height filter", "spawned", async reader => {
  await reader.search("monster_guard");
  await reader.click("#follow");
  await reader.slide("high", -1000);
  await reader.click("#pins .row", "(drone)");
  await reader.assertCentred("drone");
  await reader.assertPinned("(drone)", "drone");
});

check("an event comes into view", "noisy", async reader => {
  await reader.click("#sounds");
  await reader.slide("low", 1000);
  await reader.click("#log .sound:nth-child(30)");
  await reader.assertCentred("drone");
  assert.ok(await reader.page.evaluate("readFilter().low < 64"));
});

check("the log counts the events that it has yet to show", "noisy", async reader => {
  await reader.click("#sounds");
  await reader.slide("time", 500);
  const total = Number((await reader.text("#events-title")).match(/\d+/));
  const counts = async () => [(await reader.texts("#log .row:not(.more)")).length, ...(await reader.text("#log .more")).match(/\d+/g).map(Number)];
  const [shown, earlier, later] = await counts();
  assert.ok(total > 990 && shown + earlier + later === total);
  await reader.click("#log .more", "later");
  await reader.click("#log .more", "earlier");
  assert.deepEqual(await counts(), [shown + 300, earlier - 150, later - 150]);
});

check("the menu counts the failed tests that it leaves out", "failures", async reader => {
  assert.deepEqual((await reader.texts("#scenes option")).slice(20), ["and 5 more, which this page leaves out"]);
});

check("Space plays after a click, and presses what Tab has reached", "jump", async reader => {
  const { keyboard } = reader.page;
  for (const clicked of ["#pins .row", "#follow"]) {
    await reader.click(clicked);
    const start = await reader.tick();
    await keyboard.press(" ");
    await reader.until(`view.tick > ${start}`);
    await keyboard.press(" ");
    assert.equal(await reader.text("#play"), "Play");
  }
  await reader.click("#fit");
  await keyboard.press("Tab");
  await keyboard.press(" ");
  assert.deepEqual([await reader.text("#play"), await reader.texts("#follow:checked")], ["Play", [""]]);
});

check("a link and an event can be clicked while the run plays", "noisy", async reader => {
  const someTicks = async () => reader.until(`view.tick > ${await reader.tick() + 2}`);
  await reader.click("#sounds");
  await reader.search("drone");
  await reader.choose("speed", 0);
  await reader.click("#play");
  await someTicks();
  await reader.click("#fields button", "monster_guard", someTicks);
  assert.deepEqual([await reader.field("classname"), await reader.text("#play")], [['"monster_guard"'], "Pause"]);
  await reader.click("#log .sound", "", someTicks);
  assert.deepEqual([await reader.field("classname"), await reader.text("#play")], [['"drone"'], "Play"]);
});

check("a narrow window has a time slider, and no more width than it shows", "parted", async reader => {
  const box = id => reader.page.evaluate(`document.getElementById("${id}").getBoundingClientRect().toJSON()`);
  for (const id of ["time", "map", "score"]) {
    const { width, right, bottom } = await box(id);
    assert.ok(width > 300 && right <= 390 && bottom <= 800, id);
  }
  await reader.click("#time");
  assert.ok(Math.abs(await reader.tick() - 50) < 3);
}, 390);

for (const [kind, program] of [["chrome", process.env.CHROMIUM], ["firefox", process.env.FIREFOX]]) {
  describe(kind, { skip: !program }, () => {
    let browser, reader;
    before(async () => {
      browser = await launch(kind, program);
      reader = new Reader(await browser.newPage());
    });
    after(() => browser?.close());
    for (const { name, page, body, width } of checks) {
      test(name, async () => {
        await reader.open(made(page), width);
        await body(reader);
        assert.deepEqual(reader.faults.splice(0), []);
      });
    }
  });
}
