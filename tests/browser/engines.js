// One way to drive a page in each browser engine. Playwright drives only its own builds of Firefox and WebKit, so the
// system's are driven by Puppeteer and by WebDriver.
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import {expect} from '@playwright/test';
import puppeteer from 'puppeteer-core';
import {Builder, Key} from 'selenium-webdriver';
import {findFreePort} from 'selenium-webdriver/net/portprober.js';
import {LAUNCH_OPTIONS} from '../../playwright.config.js';

// No name resolves but the test's own address, and Firefox makes none of its own calls home.
const PREFERENCES = {'network.dns.forceResolve': '127.0.0.1', 'network.proxy.type': 0, 'network.connectivity-service.enabled': false};

async function withPuppeteer(options) {
  const browser = await puppeteer.launch({...options, timeout: 90_000});
  return {
    close: () => browser.close(),
    async newPage() {
      const page = await browser.newPage();
      return {
        goto: (url) => page.goto(url),
        resize: (width, height) => page.setViewport({width, height}),
        evaluate: (script) => page.evaluate(script),
        click: (x, y) => page.mouse.click(x, y),
        type: (text) => page.keyboard.type(text),
        escape: () => page.keyboard.press('Escape'),
        upload: async (file) => (await page.$('spanloom-viewer >>> input[type=file]')).uploadFile(file),
        screenshot: () => page.screenshot(),
        close: () => page.close(),
      };
    },
  };
}

async function webkit() {
  const display = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1400x1100x24', '-nolisten', 'tcp'], {stdio: ['ignore', 'pipe', 'ignore']});
  const env = {...process.env, DISPLAY: `:${String(await once(display.stdout, 'data')).trim()}`, WEBKIT_DISABLE_COMPOSITING_MODE: '1'};
  const port = await findFreePort(), url = `http://127.0.0.1:${port}`;
  const server = spawn('WebKitWebDriver', [`--port=${port}`], {env, stdio: 'ignore'});
  await expect.poll(() => fetch(`${url}/status`).then(({ok}) => ok, () => false)).toBe(true);
  return {
    close: () => Promise.all([server, display].map((child) => child.kill() && once(child, 'exit'))),
    async newPage() {
      const driver = await new Builder().usingServer(url).withCapabilities({browserName: 'MiniBrowser'}).build();
      // Its toolbar keeps a window wider than a phone, so a page that narrow is shown in a frame.
      let frameWidth;
      return {
        async goto(url) {
          await driver.get(url);
          if (!frameWidth) return;
          await driver.switchTo().frame(await driver.executeAsyncScript((width, done) => {
            const frame = Object.assign(document.createElement('iframe'), {src: location.href, onload: () => done(frame)});
            frame.style.cssText = `position: fixed; inset: 0; width: ${width}px; height: 100%; border: 0`;
            document.body.replaceChildren(frame);
          }, frameWidth));
        },
        resize(width, height) {
          frameWidth = width < 600 && width;
          return driver.manage().window().setRect({width: Math.max(width, 600), height: height + 40});
        },
        evaluate: (script) => driver.executeScript(`return ${script}`),
        click: (x, y) => driver.actions().move({x: Math.round(x), y: Math.round(y), duration: 0}).click().perform(),
        type: (text) => driver.actions().sendKeys(text.replaceAll('\n', Key.RETURN)).perform(),
        escape: () => driver.actions().sendKeys(Key.ESCAPE).perform(),
        upload: async (file) => (await driver.executeScript('return document.querySelector("spanloom-viewer").shadowRoot.querySelector("input[type=file]")')).sendKeys(file),
        screenshot: async () => Buffer.from(await driver.takeScreenshot(), 'base64'),
        close: () => driver.quit(),
      };
    },
  };
}

export const ENGINES = {
  Chromium: () => withPuppeteer({...LAUNCH_OPTIONS, args: [...LAUNCH_OPTIONS.args, ...process.getuid?.() === 0 ? ['--no-sandbox'] : []]}),
  Firefox: () => withPuppeteer({browser: 'firefox', executablePath: process.env.FIREFOX, extraPrefsFirefox: PREFERENCES}),
  WebKit: webkit,
};

/** A page with a viewer. */
export class Tab {
  constructor(page) {
    this.page = page;
  }

  /** From then on, the page's uncaught errors are noted. */
  async goto(url, width = 1280) {
    await this.expectNoFaults();
    await this.page.resize(width, 800);
    await this.page.goto(url);
    await this.run(() => {
      window.faults = [];
      for (const type of ['error', 'unhandledrejection']) addEventListener(type, (event) => window.faults.push(String(event.message ?? event.reason)));
    });
  }

  async expectNoFaults() {
    expect(await this.run(() => window.faults ?? [])).toEqual([]);
  }

  /** Calls a function in the page, with the viewer and with arguments that fit in JSON. */
  run(action, ...args) {
    return this.page.evaluate(`(${action})(document.querySelector('spanloom-viewer'), ...${JSON.stringify(args)})`);
  }

  /** Of all that are shown, in the viewer or in the page. */
  text(selector) {
    const read = (element, selector) => [element.shadowRoot, document].flatMap((root) => [...root?.querySelectorAll(selector) ?? []])
      .filter((it) => it.checkVisibility({visibilityProperty: true})).map((it) => it.textContent.trim());
    return expect.poll(async () => (await this.run(read, selector)).join('\n'));
  }

  async click(selector, text) {
    await this.text(selector).toContain(text);
    const [x, y] = await this.run((element, selector, text) => {
      const all = [element.shadowRoot, document].flatMap((root) => [...root.querySelectorAll(selector)]);
      const found = all.find((it) => it.checkVisibility() && it.textContent.includes(text));
      const {top, bottom} = found.getBoundingClientRect();
      if (top < 60 && scrollY > 0 || bottom > innerHeight) found.scrollIntoView({block: 'center', behavior: 'instant'});
      const [box] = found.getClientRects();
      return [box.x + Math.min(box.width / 2, 60), box.y + box.height / 2];
    }, selector, text);
    await this.page.click(x, y);
  }

  idle() {
    return expect.poll(() => this.run(({busy}) => busy)).toBe(false);
  }

  /** How many the timeline has. A blank canvas has one. */
  async colors() {
    await this.idle();
    return this.run((element) => {
      const canvas = element.shadowRoot.querySelector('.stage canvas');
      return new Set(new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer)).size;
    });
  }

  async open(address) {
    await this.run((element, address) => element.open(address).then(() => {}), address);
  }
}

/** Gives `use` a tab of a new browser, and checks that its page has thrown nothing. */
export async function withTab(engine, use) {
  const browser = await ENGINES[engine]();
  try {
    const tab = new Tab(await browser.newPage());
    try {
      await use(tab);
      await tab.expectNoFaults();
    } finally {
      await tab.page.close();
    }
  } finally {
    await browser.close();
  }
}
