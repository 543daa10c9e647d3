// Headless Chromium for a test file. Any error on any page fails the test. With SCREENSHOTS set to a folder, `snap` saves there.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { render } from '../../shared/report/render.ts';
import { NOW } from '../support/audits.ts';

const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)),
);
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** The test answers this address itself, so nothing listens there. */
export const ADDRESS = 'http://127.0.0.1/report.html';

let browser;
const problems = [];

export function useBrowser() {
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath.find(existsSync), args: QUIET });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    if (problems.length > 0) throw new Error(`A page had errors:\n${problems.splice(0).join('\n')}`);
  });
  afterAll(() => browser.close());
}

export async function newPage({ width = 1280, now = NOW + 360_000, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width, height: 940 }, ...options });
  page.setDefaultTimeout(30_000);
  await page.clock.install({ time: now });
  page.on('pageerror', (error) => problems.push(error.message));
  // Chromium also logs the status of an error page, which is no fault of the page.
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().includes('responded with a status'))
      problems.push(message.text());
  });
  const seen = async (selector) =>
    (await page.locator(`${selector}:visible`).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
  const snap = (name, fullPage = true) =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage });
  return { page, problems, seen, snap };
}

/** Opens a report, or a page's text, as a file is opened. Any other request is refused, and counts as an error. */
export async function open(result, fragment = '', options = {}) {
  const opened = await newPage(options);
  const body = typeof result === 'string' ? result : render(result, 'html');
  await opened.page.route('**', (route) => {
    if (route.request().url() === ADDRESS) return route.fulfill({ contentType: 'text/html', body });
    problems.push(route.request().url());
    return route.abort();
  });
  await opened.page.goto(ADDRESS + fragment);
  return opened;
}

export const shows = (read) => expect.poll(read, { timeout: 20_000 });
export const having = (text) =>
  typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text);
