import { chromium } from 'playwright-core';
import { findProgram } from '../programs.js';

/** Playwright itself turns off the browser's calls to its makers. */
export function launchBrowser() {
  return chromium.launch({ executablePath: findProgram('chromium'), args: ['--disable-gpu', '--disable-quic'] });
}
