// SPDX-License-Identifier: GPL-2.0
// Starts the machine's Chromium, and opens pages in it. The packages are in $NODE_PATH.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

export const require = createRequire(import.meta.url);

export const WIDE = { width: 1360, height: 900 };

export async function startBrowser() {
	const browser = await require('playwright-core').chromium.launch({
		executablePath: execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim(),
		args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND'],
		// Chromium refuses to start its sandbox as root.
		chromiumSandbox: process.getuid() !== 0,
	});
	const page = await browser.newPage({ viewport: WIDE });
	/** Whatever a page must never do: write to the console, throw, or ask for another file. */
	const faults = [];

	page.setDefaultTimeout(30000);
	page.on('console', message => faults.push(`console: ${message.text()}`));
	page.on('pageerror', error => faults.push(error.stack));
	page.on('request', request => request.isNavigationRequest() || faults.push(request.url()));
	return { browser, page, faults };
}

/** The file is loaded only if another is open. */
export async function open(page, name, fragment = '') {
	const url = pathToFileURL(`${name}.html`).href;

	if (page.url().split('#')[0] === url) {
		await page.evaluate(hash => {
			history.pushState(null, '', hash);
			dispatchEvent(new PopStateEvent('popstate'));
		}, `#${fragment}`);
		return;
	}
	await page.goto(`${url}#${fragment}`);
	await page.waitForFunction(() => document.querySelector('main h2'));
}
