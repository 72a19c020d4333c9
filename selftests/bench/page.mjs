// SPDX-License-Identifier: GPL-2.0
// page.mjs NAME: times NAME.html in a browser, from a request to the frame that shows its answer.
// Prints a line for each step: the milliseconds that passed, those that the page's thread ran, and
// the step's name.
import { open, startBrowser } from '../host/page/browser.mjs';

const SELECTIONS = ['cpu=7', 'op=load', 'pid=1000', 'time=50000000-120000000', 'dso=service',
	'time=50000000-120000000&op=load&cpu=7&cpu=8'];
const VIEWS = ['overview', 'functions', 'instructions', 'threads', 'sharing'];

const name = process.argv[2];
const { browser, page, faults } = await startBrowser();
const session = await page.context().newCDPSession(page);
const busy = async () => 1000 * (await session.send('Performance.getMetrics')).metrics
	.find(metric => metric.name === 'TaskDuration').value;

async function timed(step) {
	const ranBefore = await busy(), start = performance.now();

	await step();
	await page.evaluate('new Promise(done => requestAnimationFrame(() => setTimeout(done)))');
	const elapsed = performance.now() - start, ran = await busy();

	// A new document may get a new process, which counts from 0.
	return [elapsed, ran < ranBefore ? ran : ran - ranBefore].map(Math.round);
}

const byTime = (a, b) => a[0] - b[0];
const openings = [];

await session.send('Performance.enable', { timeDomain: 'threadTicks' });
for (let i = 0; i < 3; i++) {
	await page.goto('about:blank');
	openings.push(await timed(() => open(page, name)));
}
console.log(...openings.sort(byTime)[1], 'open');

// A person reads for a moment, in which the page gets ready for a selection.
await page.waitForTimeout(1000);
for (const view of VIEWS) {
	const times = [];

	await timed(() => open(page, name, `view=${view}`));
	for (const selection of SELECTIONS)
		times.push(await timed(() => open(page, name, `view=${view}&${selection}`)));
	console.log(...[0, 1].map(i => Math.max(...times.map(time => time[i]))), `slowest selection, ${view}`);
}
await browser.close();
if (faults.length)
	throw new Error(faults.join('\n'));
