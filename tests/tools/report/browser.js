// Uses reports as a reader would, in headless Chromium. `.ci/checks/report` runs it.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { after, before, test } = require("node:test");
const { pathToFileURL } = require("node:url");
const { chromium } = require("playwright-core");

const SAMPLE = path.join(__dirname, "../../../sample/game");
let browser;

before(async () => {
  // Playwright passes --no-sandbox unless told otherwise, and only root needs it.
  const chromiumSandbox = process.getuid?.() !== 0;
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, chromiumSandbox, args: ["--disable-gpu", "--disable-quic"] });
});
after(() => browser.close());

/** Opens a command's report offline. An error or a request on the page fails the test. */
async function open(context, status, ...words) {
  const done = spawnSync(process.env.QCVM, [...words, "--report", "page.html"], { encoding: "utf8" });
  assert.equal(done.status, status, done.stderr);
  const page = await browser.newPage({ offline: true }), faults = [], address = pathToFileURL("page.html").href;
  page.on("pageerror", error => faults.push(error));
  page.on("console", message => faults.push(message.text()));
  page.on("request", request => request.url() === address || faults.push(request.url()));
  context.after(async () => { await page.close(); assert.deepEqual(faults, []); });
  await page.goto(address);
  await page.evaluate("ready");
  assert.equal(await page.textContent("#status"), "");
  return page;
}

/** Playwright's own waiting needs `eval`, which the page's policy forbids. */
async function until(page, condition) {
  for (let tries = 0; !await page.evaluate(condition); tries++) {
    assert.ok(tries < 600, `never true: ${condition}`);
    await page.waitForTimeout(100);
  }
}

const pixels = page => page.evaluate("picture.canvas.toDataURL()");
const field = (page, name) => page.locator(`#fields td:first-child:text-is("${name}") ~ td`).allTextContents();

test("the sample's walk can be played, moved about and clicked on", async context => {
  const page = await open(context, 0, "run", "--ticks", "2000", "--trace", "walk.trace");
  const changes = async action => {
    const old = await pixels(page);
    await action();
    assert.ok(old !== await pixels(page), `nothing changed on ${action}`);
  };
  await changes(() => page.fill("#time", "1000"));
  const trace = fs.readFileSync("walk.trace", "utf8").split("\ntick 1001\n")[0];
  assert.deepEqual(await field(page, "origin"), [[...trace.matchAll(/^1\.origin (.*)/gm)].at(-1)[1]]);

  const guard = await page.evaluate("picture.targets.find(target => target.text.includes('monster_guard'))");
  await page.click("#map", { position: guard });
  assert.deepEqual(await field(page, "classname"), ['"monster_guard"']);

  await changes(async () => { await page.mouse.wheel(0, -300); await until(page, `picture.targets.every(target => target.x !== ${guard.x})`); });
  await changes(async () => { await page.mouse.down(); await page.mouse.move(300, 300); await page.mouse.up(); });
  await page.click("#fit");
  await changes(() => page.fill("#high", "0"));
  await page.click("#play");
  await until(page, "view.tick > 1005");
  await page.locator("#log .level").nth(1).click();
  assert.match(await page.textContent("#clock"), /tick 191\d of 2000/);
  assert.match(await page.textContent("#score"), /kills 0\//);
});

test("a diff opens where the runs part, with both sides' fields", async context => {
  fs.cpSync(SAMPLE, "new", { recursive: true });
  const progs = fs.readFileSync("new/progs.dat"), jumpSpeed = Buffer.from(Float32Array.of(270).buffer);
  while (progs.includes(jumpSpeed)) progs.writeFloatLE(300, progs.indexOf(jumpSpeed));
  fs.writeFileSync("new/progs.dat", progs);
  const page = await open(context, 1, "diff", SAMPLE, "new", "--map", "sample", "--input", "new/walk.input");
  assert.equal(await page.textContent("#title"), `First difference in tick ${await page.inputValue("#time")}`);
  const [first, second] = await field(page, "velocity");
  assert.ok(second && first !== second);
  assert.ok(await page.evaluate("picture.targets.some(target => target.text === 'B #1 player')"));
});

test("each failed test is a scene, and its text stays text", async context => {
  const markup = "</script><!--<img src=x onerror=alert(1)><u>&amp;";
  const lines = ["map sample", `test ${markup}`, "wait 1s", `player.netname = "${markup}"`, `call bprint("${markup}")`,
    `expect player.netname != "${markup}"`, "test another", "wait 2s", "expect player.health == 1"];
  fs.writeFileSync("a.qct", lines.join("\n"));
  const page = await open(context, 1, "test", "--sample", "a.qct");
  for (const part of ["#scenes", "#pins", "#fields", "#log"]) assert.ok((await page.textContent(part)).includes(markup), part);
  assert.equal(await page.locator("img, u").count(), 0);
  assert.equal(await page.inputValue("#time"), "72");
  await page.selectOption("#scenes", { index: 1 });
  await until(page, "view.tick === 144");
  assert.match(await page.textContent("#pins"), /a\.qct:9/);
});
