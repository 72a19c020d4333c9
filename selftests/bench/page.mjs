// SPDX-License-Identifier: GPL-2.0
// page.mjs NAME: times NAME.html in a browser, from a request to the frame that shows its answer.
// Prints a line for each step: its milliseconds, a tab and its name.
import { open, startBrowser } from '../host/page/browser.mjs';

const SELECTIONS = ['cpu=7', 'op=load', 'pid=1000', 'time=50000000-120000000', 'dso=service',
	'time=50000000-120000000&op=load&cpu=7&cpu=8'];
const VIEWS = ['overview', 'functions', 'instructions', 'threads', 'sharing'];

const { browser, page, faults } = await startBrowser();
const painted = 'new Promise(done => requestAnimationFrame(() => setTimeout(done)))';
const openings = [];

for (let i = 0; i < 3; i++) {
	await page.goto('about:blank');
	await open(page, process.argv[2]);
	openings.push(await page.evaluate(`${painted}.then(() => performance.now())`));
}
console.log(`${Math.round(openings.sort((a, b) => a - b)[1])}\topen`);

for (const view of VIEWS) {
	const times = [];

	await open(page, process.argv[2], `view=${view}`);
	await page.evaluate(painted);
	for (const selection of SELECTIONS)
		times.push(await page.evaluate(`(async () => {
			const start = performance.now();

			history.pushState(null, '', '#view=${view}&${selection}');
			dispatchEvent(new PopStateEvent('popstate'));
			await ${painted};
			return performance.now() - start;
		})()`));
	console.log(`${Math.round(Math.max(...times))}\tslowest selection, ${view}`);
}
await browser.close();
if (faults.length)
	throw new Error(faults.join('\n'));
