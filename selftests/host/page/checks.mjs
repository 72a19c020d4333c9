// SPDX-License-Identifier: GPL-2.0
// The page's tests, all in one browser. report_page_browser_test.sh has made the pages.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { WIDE, open, require, startBrowser } from './browser.mjs';
import { column, compareWithCommand, numberIn, readTable, rowsOf } from './figures.mjs';

const { HOSTILE, ONLY } = process.env;
const { browser, page, faults } = await startBrowser();

const text = selector => page.locator(selector).first().textContent();
const texts = selector => page.locator(selector).allTextContents();
const click = (selector, name) => page.locator(selector).getByText(name, { exact: true }).first().click();
const focused = () => page.evaluate(() => document.activeElement.ariaLabel ??
	document.activeElement.textContent);
const views = () => page.$$eval('nav a', links => links.map(link => link.hash.match(/view=(\w+)/)[1]));
const frames = () => texts('.flame div');
const sum = rows => rows.reduce((total, row) => total + row.count, 0);

/** A link changes the view a moment after the click. */
async function follow(selector, name, title = name) {
	await click(selector, name);
	await page.waitForFunction(wanted => document.querySelector('h2').textContent.includes(wanted), title);
}

async function press(...keys) {
	for (const key of keys)
		await page.keyboard.press(key);
}

async function tabTo(name) {
	for (let i = 0; i < 80 && await focused() !== name; i++)
		await press('Tab');
	assert.equal(await focused(), name);
}

/** The views that are one table by one key. */
async function compareRankings(name, selection, only) {
	const tallies = {};

	await open(page, name, selection);
	for (const view of only ?? await views()) {
		await open(page, name, `view=${view}&${selection}`);
		if (['overview', 'flame', 'sharing'].includes(view) || !await page.locator('main table').count())
			continue;
		tallies[view] = await compareWithCommand(page, 'main',
			view === 'branches' ? { branches: 'count', branch_share_pct: 'share_pct' } : {});
	}
	return tallies;
}

async function expectAccessible(name, fragments) {
	const axe = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');

	for (const fragment of fragments) {
		await open(page, name, fragment);
		if (!await page.evaluate('!!window.axe'))
			await page.evaluate(axe);
		for (const colorScheme of ['light', 'dark']) {
			await page.emulateMedia({ colorScheme });
			// Only contrast depends on the colours.
			const found = await page.evaluate(async dark => (await window.axe.run(
				{ resultTypes: ['violations'], ...dark && { runOnly: ['color-contrast', 'link-in-text-block'] } }))
				.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
			colorScheme === 'dark');

			assert.deepEqual(found, [], `${name}#${fragment}, ${colorScheme}`);
		}
	}
}

const tests = {
	async small_recordings_are_exact_under_any_selection() {
		for (const [name, selection, only] of [['planted', ''], ['planted', 'tid=100&op=load&op=branch'],
			['planted', 'time=100000-750000&cpu=1&pid=100&dso=server', ['functions', 'operations']],
			['calls', ''], ['calls', 'time=0-500', ['functions', 'branches']],
			['typed', 'cpu=0', ['inlined', 'variables', 'types']]]) {
			for (const [view, tally] of Object.entries(await compareRankings(name, selection, only)))
				assert(!tally.estimated && tally.rows === tally.allRows, `${view} ${JSON.stringify(tally)}`);
		}
	},

	async names_stay_text() {
		await open(page, 'planted', 'view=functions');
		await follow('td a', HOSTILE);
		assert.equal((await compareWithCommand(page, '#threads')).rows, 2);
		await open(page, 'calls', 'view=flame');
		assert((await frames()).includes(HOSTILE));
		assert.equal(await page.locator('img').count(), 0);
	},

	async flame_graph_labels_inclusive_and_self() {
		const work = rowsOf('pmukit report calls.data --call-tree').find(row => row.symbol === 'work');

		await open(page, 'calls', 'view=flame');
		await page.getByRole('treeitem', { name: 'work' }).hover();
		assert.match(await text('#frame'), RegExp(`Inclusive, on this path ${work.count} .*Self 24 `));
		await open(page, 'calls', 'view=functions');
		assert.deepEqual((await texts('th')).slice(2, 5), ['Self', 'Self share', 'Inclusive']);
		const [row] = (await readTable(page)).rows;

		assert.deepEqual([row.symbol, row.count, row.inclusive], ['work', '24', '30']);
	},

	async flame_graph_searches_zooms_and_inverts() {
		await open(page, 'calls', 'view=flame');
		await page.getByRole('searchbox', { name: 'Search functions' }).fill('WOR');
		assert.equal(await text('#matched'), 'Matched, inclusive: 30 instructions, 75.00%');
		assert.deepEqual(await texts('.flame .match'), ['work']);
		await click('.flame', 'work');
		assert.deepEqual(await frames(), ['all', 'app', 'main', 'work', HOSTILE]);
		await click('main', 'Invert');
		await click('.flame', HOSTILE);
		await page.reload();
		await page.getByRole('tree').waitFor();
		assert.deepEqual(await frames(), ['all', HOSTILE, 'work', 'main', 'app']);
		assert.match(await text('#frame'), /Self 6 instructions/);
		assert.equal(rowsOf(await text('.command code')).find(row => row.symbol === HOSTILE).count, 6);
	},

	async function_leads_to_its_callers_and_code() {
		await open(page, 'calls', 'view=functions');
		await follow('td a', 'work');
		await compareWithCommand(page, '#callers');
		assert.deepEqual(await column(page, 'count', '#callees'), ['6']);
		const { rows, command } = await readTable(page, '#code');

		assert.deepEqual(rows.map(row => [row.address, Number(row.count)]),
			rowsOf(command).map(row => [row.address, row.count]));
		assert.match(rows[3].instruction, /^bl/);
		await follow('#callers a', 'main');
		await page.goBack();
		await follow('.up', '‹ Functions', 'Functions');
	},

	async keyboard_reaches_the_graphs_and_the_selection() {
		await open(page, 'calls', 'view=flame');
		await tabTo('all');
		await press('ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowRight', 'ArrowLeft', 'Enter');
		assert.equal(await focused(), 'work');
		assert.equal((await frames()).length, 5);
		await press('Escape');
		assert.equal((await frames()).length, 7);
		await open(page, 'planted');
		await tabTo('Operation');
		await press('Enter', 'l', 'o', 'Tab', 'Space', 'Escape');
		await tabTo('End of the span');
		await press('Home', 'PageUp', 'ArrowLeft');
		assert.deepEqual(await texts('.chip'), ['Time +0s to +50us', 'Operation load']);
		await press('Shift+Tab', 'Shift+Tab', 'Enter');
		assert.equal(await text('#amount'), 'All 6,600 records');
	},

	async axis_is_what_the_time_option_takes() {
		await open(page, 'planted', 'view=functions');
		const labels = await page.$$eval('#timeline .ticks span', spans => spans.map(span =>
			({ text: span.textContent, at: parseFloat(span.style.left) / 100 })));
		const { x, y, width } = await page.locator('.track').boundingBox();
		const [from, to] = [labels[2], labels[5]];

		await page.mouse.move(x + from.at * width + 2, y + 10);
		await page.mouse.down();
		await page.mouse.move(x + to.at * width - 2, y + 10);
		await page.mouse.up();
		assert.deepEqual(await texts('.chip'), [`Time ${from.text} to ${to.text}`]);
		await compareWithCommand(page);
		// The option also takes the one record that is at its very end.
		assert.equal(numberIn(await text('#amount')),
			sum(rowsOf(`pmukit report planted.data --time ${from.text},${to.text}`)) - 1);
	},

	async reload_and_back_keep_the_view() {
		await open(page, 'planted');
		await follow('nav', 'Threads');
		await page.getByRole('checkbox', { name: 'Select Thread 101' }).click();
		await follow('nav', 'Functions');
		await click('th', 'Mean lat');
		await page.getByRole('searchbox', { name: 'Search names' }).fill('_');
		const before = await page.locator('body').innerText();

		assert.deepEqual(await column(page, 'symbol'), ['take_lock', 'count_miss']);
		await page.reload();
		await page.locator('main table').waitFor();
		assert.equal(await page.locator('body').innerText(), before);
		await page.goBack();
		await page.getByRole('checkbox', { checked: true }).waitFor();
		await page.goBack();
		await page.getByText('All 6,600 records').waitFor();
	},

	async overview_has_findings_loss_and_latency() {
		await open(page, 'planted');
		assert.deepEqual((await texts('h3')).slice(0, 2), ['Findings', 'What is missing']);
		assert.match(await text('#loss'), /collided.*Cure/);
		assert.equal(await page.locator('#timeline rect.loss').count(), 1);
		assert.match(await text('#latency figure'), /^loadmedian 5, p99 1,103/);
		await page.locator('#findings a', { hasText: 'Slow load' }).click();
		assert.equal(await page.locator('tr.asked').getAttribute('data-address'), '0x401010');
		assert.equal(await text('h2'), 'lookup');
		assert.match(await text('#summary figure'), /median 5, p99 1,167/);
	},

	async sharing_is_named_and_leads_to_its_users() {
		await open(page, 'planted', 'view=sharing');
		assert.deepEqual(await column(page, 'verdict'), ['false sharing', 'true sharing']);
		await follow('td a', '0x420040');
		assert.deepEqual(await column(page, 'symbol'), ['count_hit', 'count_miss']);
		await compareWithCommand(page);
		await open(page, 'planted', 'view=cacheline&cacheline=0x420040&time=0-300000');
		assert.equal((await compareWithCommand(page)).rows, 2);
	},

	async narrow_window_keeps_everything_within_reach() {
		await page.setViewportSize({ width: 360, height: 640 });
		for (const [name, view] of [['planted', 'overview'], ['planted', 'functions&op=load'],
			['planted', 'function&symbol=lookup&in=server'], ['calls', 'flame']]) {
			await open(page, name, `view=${view}`);
			assert.deepEqual(await page.evaluate(() => {
				scrollTo(0, 1e6);
				const outside = [...document.querySelectorAll('html, a, button, input, svg, .scroll')]
					.filter(node => !node.parentElement?.closest('.scroll'))
					.filter(node => node.getBoundingClientRect().right > innerWidth);

				return [outside.map(node => node.textContent), document.documentElement.scrollWidth,
					document.getElementById('selection').getBoundingClientRect().top >= 0];
			}), [[], 360, true], view);
		}
	},

	async sort_and_search_cover_every_row() {
		await open(page, 'large', 'view=functions');
		await click('th', 'Mean lat');
		assert.deepEqual((await column(page, 'mean_lat')).map(Number),
			rowsOf('pmukit report large.data --sort mean_lat -n 50').map(row => row.mean_lat));
		await click('th', 'Records');
		await page.getByRole('searchbox', { name: 'Search names' }).fill('RARE');
		assert.deepEqual(await column(page, 'symbol'), ['rare_and_slow']);
	},

	async new_order_starts_at_the_top() {
		const scroll = top => page.locator('.scroll').first()
			.evaluate((box, to) => to ? (box.scrollTop = to, box.scrollTop) : box.scrollTop, top);

		await open(page, 'large', 'view=functions');
		await click('main', 'Show more');
		assert.equal((await readTable(page)).rows.length, 200);
		assert.equal(await scroll(500), 500);
		await click('th', 'P99');
		assert.equal(await scroll(), 0);
		await scroll(500);
		await follow('nav', 'Instructions');
		assert.equal(await scroll(), 0);
	},

	async totals_and_single_selections_are_exact() {
		for (const tally of Object.values(await compareRankings('large', '')))
			assert.equal(tally.estimated, 0);
		for (const selection of ['time=20000-90000', 'pid=100', 'tid=101&tid=102', 'cpu=3',
			'dso=libcache.so', 'op=load']) {
			await open(page, 'large', `view=functions&${selection}`);
			assert.equal(await text('#amount').then(numberIn), sum(rowsOf(await text('.command code'))));
			assert.doesNotMatch(await text('#amount'), /≈/);
			await compareWithCommand(page);
		}
	},

	async estimates_are_marked_and_within_their_error() {
		for (const [name, selection] of [['large', 'cpu=1&op=load'], ['large', 'tid=100&time=0-99000'],
			['loops', 'tid=100&time=0-40000']]) {
			const tallies = await compareRankings(name, selection, ['functions', 'instructions']);

			for (const tally of Object.values(tallies))
				assert(tally.estimated && !tally.exact, JSON.stringify(tally));
			assert.match((await readTable(page)).caveat, /^Estimates.*one in \d/);
			assert.match(await text('#amount'), /^≈[\d,]+ ±/);
		}
		await open(page, 'loops', 'view=flame&tid=100&find=leaf');
		assert.match(await text('#matched'), /≈(19|20),\d{3} /);
	},

	async table_that_is_cut_keeps_the_slowest_rows() {
		await open(page, 'filtered', 'view=instructions&sort=-mean_lat');
		const { rows, caveat } = await readTable(page);

		assert.equal(rows[0].symbol, 'rare_and_slow');
		assert.match(caveat, /leaves out [\d,]+ rows, each with a count of at most \d+ and no latency/);
		await compareWithCommand(page);
	},

	async filter_of_the_page_is_named() {
		await open(page, 'filtered', 'view=functions&cpu=1&time=0-50000');
		assert.equal(await text('#filter'), 'Only --cpu 0-1 --op load --time +10500ns,');
		assert.equal(await page.locator('#no-times').count(), 0);
		await compareWithCommand(page);
		await open(page, 'nothing');
		assert.match(await text('#amount'), /^All 0 records that pass/);
		assert.equal(await page.locator('#no-times').count(), 0);
	},

	async trace_without_times_has_no_axis() {
		await open(page, 'timeless');
		assert.equal(await page.locator('#timeline').count(), 0);
		assert.match(await text('#no-times'), /no times/);
		assert.deepEqual(await column(page, 'symbol', '#functions'), ['main']);
	},

	async times_in_ticks_are_called_so() {
		await open(page, 'ticks', 'view=functions&time=0-500');
		assert.match(await text('#timeline p'), /in each 5 ticks/);
		assert.deepEqual(await texts('.chip'), ['Time +0 to +500']);
		assert.equal((await compareWithCommand(page)).rows, 3);
	},

	async function_leads_to_its_source_data_and_types() {
		await open(page, 'typed', 'view=function&symbol=total&in=orders');
		assert.match(await text('#code'), /for \(; order; order = order->next\)/);
		await compareWithCommand(page, '#types');
		await follow('#types a', 'struct order');
		assert.deepEqual((await readTable(page, '#layout')).rows.map(row => [row.slot, row.count]),
			[['flag', ''], ['[hole]', ''], ['price', '300'], ['note', ''], ['next', '300']]);
		assert.equal(await page.locator('#layout .boundary').count(), 1);
		assert.equal(sum(rowsOf(await text('#layout .command code'))), 600);
		await open(page, 'typed', 'view=variable&object=stats');
		assert.deepEqual(await column(page, 'member', '#members'), ['sold', 'viewed']);
		await open(page, 'typed', 'view=lines');
		await page.locator('td a').first().click();
		await page.locator('#instructions').waitFor();
	},

	async ordinary_samples_have_a_flame_graph() {
		await compareRankings('samples', '', ['functions', 'threads']);
		await open(page, 'samples', 'view=flame');
		assert.deepEqual(await frames(), ['all', 'sampled', 'outer', 'inner']);
	},

	async table_that_was_asked_for_comes_first() {
		await open(page, 'asked');
		assert.equal((await compareWithCommand(page)).rows, 7);
	},

	async several_recordings_are_one_page() {
		await compareRankings('both', 'op=load', ['functions']);
		await open(page, 'both', 'view=processes');
		assert.deepEqual(await column(page, 'recording'), ['slower.data', 'typed.data']);
	},

	async comparison_marks_what_changed() {
		await open(page, 'diff');
		await compareWithCommand(page);
		assert.deepEqual(await texts('.rise.significant'), ['+16.67']);
		await click('main', 'Only changes beyond noise');
		assert.equal((await readTable(page)).rows.length,
			rowsOf('pmukit diff typed.data slower.data').filter(row => row.significant).length);
		await open(page, 'flamediff', 'view=flame');
		await page.getByRole('treeitem', { name: 'first' }).hover();
		assert.match(await text('#frame'), /Before 0.00%, after \d/);
		await click('main', 'Widths from before');
		await page.getByRole('treeitem', { name: 'work' }).hover();
		assert.match(await text('#frame'), /Before 75.00%, after 0.00%/);
	},

	async address_that_was_mistyped_still_opens() {
		await open(page, 'calls', 'view=flame&zoom=9.x.&time=9-3&pid=abc');
		await open(page, 'calls', 'view=function&symbol=none&at=zz&time=1e99-Infinity');
		await open(page, 'calls', 'view=type&type=none&sort=%22');
		await open(page, 'typed', 'view=cacheline&cacheline=x');
		await open(page, 'typed', 'view=type');
		await open(page, 'typed', 'view=nonsense');
		assert.equal(await text('h2'), 'Overview');
	},

	async axe_finds_nothing() {
		await expectAccessible('typed', ['cpu=0&time=0-900', 'view=threads', 'view=type&type=struct+order',
			'view=function&symbol=total&in=orders']);
		await expectAccessible('loops', ['view=flame&tid=100', 'view=flame&find=work']);
		await expectAccessible('diff', ['']);
	},
};

const names = Object.keys(tests).filter(name => RegExp(ONLY || '.').test(name));

console.log(`TAP version 13\n1..${names.length}`);
for (const [i, name] of names.entries()) {
	try {
		await tests[name]();
		assert.deepEqual(faults, []);
		console.log(`ok ${i + 1} ${name}`);
	} catch (error) {
		console.log([...faults, error.stack].join('\n').replace(/^/gm, '# '));
		console.log(`not ok ${i + 1} ${name}`);
		process.exitCode = 1;
	}
	faults.length = 0;
	await page.setViewportSize(WIDE);
}
await browser.close();
