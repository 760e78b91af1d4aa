// A reader of reports, with a real pointer and keyboard in a headless browser.
/* global document */
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const puppeteer = require("puppeteer-core");

const LOADED = "document.getElementById('status').textContent === ''";

/** Starts `chrome` or `firefox`, with the requests that it would make by itself turned off. */
function launch(browser, executablePath) {
  const args = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"];
  if (process.getuid?.() === 0) args.push("--no-sandbox");
  const own = browser === "chrome" ? { args, pipe: true } : { extraPrefsFirefox: { "network.dns.disabled": true } };
  return puppeteer.launch({ browser, executablePath, timeout: 120_000, ...own });
}

class Reader {
  /** Errors, messages and requests, of which a page should cause none. */
  faults = [];

  constructor(page) {
    this.page = page;
    page.on("pageerror", error => this.faults.push(error));
    page.on("console", message => this.faults.push(message.text()));
    page.on("request", request => request.url() === this.address || this.faults.push(request.url()));
  }

  async open(file, width) {
    this.address = pathToFileURL(file).href;
    await this.page.setViewport({ width, height: 800 });
    await this.page.goto(this.address);
    await this.until(LOADED);
  }

  /** Puppeteer's own waiting needs `eval`, which the page's policy forbids. */
  async until(condition) {
    for (let tries = 0; !await this.page.evaluate(condition); tries++) {
      assert.ok(tries < 1000, `never true: ${condition}`);
      await new Promise(resolve => setTimeout(resolve, 20));
    }
  }

  texts(selector) {
    return this.page.evaluate(selector => [...document.querySelectorAll(selector)].map(found => found.textContent), selector);
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  /** A field's value in each run. */
  field(name) {
    return this.page.evaluate(name => [...document.querySelectorAll("#fields tr")]
      .filter(row => row.firstChild.textContent === name).flatMap(row => [...row.children].slice(1).map(cell => cell.textContent)), name);
  }

  async tick() {
    return Number((await this.text("#clock")).match(/tick (\d+)/)[1]);
  }

  slide(id, value) {
    return this.page.evaluate((id, value) => Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("input")), id, value);
  }

  async choose(id, selectedIndex) {
    await this.page.evaluate((id, selectedIndex) =>
      Object.assign(document.getElementById(id), { selectedIndex }).dispatchEvent(new Event("change")), id, selectedIndex);
    await this.until(LOADED);
  }

  /** Clicks the first match that has this text. `meanwhile` runs while the button is down. */
  async click(selector, text = "", meanwhile) {
    const { x, y, width, height } = await this.page.evaluate((selector, text) => {
      const found = [...document.querySelectorAll(selector)].find(match => match.textContent.includes(text));
      found.scrollIntoView({ block: "nearest" });
      return found.getBoundingClientRect().toJSON();
    }, selector, text);
    await this.page.mouse.move(Math.round(x + width / 2), Math.round(y + Math.min(height / 2, 10)));
    await this.page.mouse.down();
    await meanwhile?.();
    await this.page.mouse.up();
    await this.until("!view.isHeld");
  }

  async search(words) {
    await this.page.evaluate(words => Object.assign(document.getElementById("find"), { value: words }).focus(), words);
    await this.page.keyboard.press("Enter");
  }

  /** The entities and pins that are drawn with this text, each with its distance from the middle of the map. */
  drawn(text) {
    return this.page.evaluate(`picture.targets.filter(target => target.text.includes(${JSON.stringify(text)})).map(({ x, y, text, pin }) => {
      const map = picture.canvas.getBoundingClientRect();
      return { x: map.x + x, y: map.y + y, text, isPin: !!pin, offset: Math.hypot(x - map.width / 2, y - map.height / 2) };
    })`);
  }

  async entity(text) {
    return (await this.drawn(text)).find(target => !target.isPin);
  }

  async clickEntity(text) {
    const { x, y } = await this.entity(text);
    await this.page.mouse.click(Math.round(x), Math.round(y));
  }

  async assertCentred(text) {
    const target = await this.entity(text);
    assert.ok(target?.offset < 1, `${text}: ${JSON.stringify(target)}`);
  }

  /** Asserts that the pin with this text points at the entity with that one. */
  async assertPinned(pinText, entityText) {
    const pin = (await this.drawn(pinText)).find(target => target.isPin), entity = await this.entity(entityText);
    assert.ok(Math.hypot(pin.x - entity.x, pin.y + 19 - entity.y) < 1, JSON.stringify([pin, entity]));
  }
}

module.exports = { Reader, launch };
