// SPDX-License-Identifier: MIT
// Draws the report from the JSON in #data. Names are untrusted, so they only ever become text
// nodes and title attributes; nothing here builds markup from strings.
'use strict';

const SVG = 'http://www.w3.org/2000/svg';
const FLAME_ROW = 20; // pixels
const FLAME_NARROWEST = 0.001; // of the graph's width

const data = JSON.parse(document.getElementById('data').textContent);
const { tables } = data;
const unit = data.kind === 'etm' ? 'instructions' : 'records';

// Controls and direction overrides are shown as codes, so a name cannot pose as another.
const visible = text => String(text).replace(/[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
	c => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
const grouped = number => number.toLocaleString('en-US');
const largest = numbers => numbers.reduce((a, b) => Math.max(a, b), 1);
const columnOf = (table, name) => table.columns.findIndex(column => column.name === name);

function element(tag, attributes, ...children) {
	const node = ['svg', 'rect', 'title'].includes(tag) ?
		document.createElementNS(SVG, tag) : document.createElement(tag);

	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === 'function')
			node.addEventListener(name, value);
		else
			node.setAttribute(name, value);
	}
	for (const child of children.flat())
		node.append(child instanceof Node ? child : visible(child));
	return node;
}

const faint = (tag, text) => element(tag, { class: 'faint' }, text);
const ticks = labels =>
	element('div', { class: 'ticks faint' }, labels.map(label => element('span', {}, label)));

function section(title, hint, ...children) {
	const heading = element('h2', {}, `${title} `, faint('span', hint));

	document.body.append(element('section', {}, title ? [heading] : [], ...children));
}

function bar(x, height, tip, attributes = {}) {
	return element('rect', { x, y: 1 - height, width: 0.9, height, ...attributes },
		tip ? [element('title', {}, tip)] : []);
}

function chart(width, bars) {
	return element('svg', { viewBox: `0 0 ${width} 1`, preserveAspectRatio: 'none' }, bars);
}

// The summary

function drawSummary() {
	const fact = (value, label) => element('div', {}, element('b', {}, value), faint('span', label));
	const passed = data.passed_filters, causes = data.loss.length;
	const facts = [
		fact(data.kind.toUpperCase(), data.simulated ? 'simulated trace' : 'trace, not simulated'),
		fact(grouped(data[unit]), unit),
		fact(grouped(data.trace_bytes), 'bytes of trace'),
		fact(causes || 'Nothing', causes ? `cause${causes > 1 ? 's' : ''} of loss` : 'lost'),
	];
	const losses = data.loss.map(loss => element('p', {},
		element('b', { class: 'loss' }, loss.message + (loss.subject ? `: ${loss.subject}` : '')),
		loss.bytes ? ` (${grouped(loss.bytes)} bytes)` : ` (\u00d7${grouped(loss.count)})`,
		`. Cure: ${loss.cure}.`));
	const notes = (data.notes ?? '').split('\n').filter(Boolean);

	if (passed !== (data.records ?? data.ranges))
		facts.push(fact(grouped(passed), `${data.ranges ? 'ranges' : unit} pass the filters`));
	if (data.simulated)
		notes.unshift(`Simulated: ${data.if_simulated}.`);
	document.title = `${visible(data.input)}: pmukit report`;
	document.body.append(element('h1', {}, data.input, ' ', faint('span', 'pmukit report')));
	section('', '', element('div', { class: 'facts' }, facts), losses,
		notes.map(note => element('p', {}, note)));
}

// The timeline

function duration(ns) {
	const [size, name] = [[1e9, 's'], [1e6, 'ms'], [1e3, '\u00b5s']].find(([n]) => ns >= n) ??
		[1, 'ns'];

	return `${Number((ns / size).toPrecision(3))} ${name}`;
}

function drawTimeline({ step, reasons, bins }) {
	const width = largest(bins.map(([, at]) => at + 1));
	const peak = largest(bins.map(([, , count]) => count));
	const lanes = new Map();

	for (const [cpu, at, count, losses, mask] of bins) {
		const when = `+${duration(at * step)}`;
		const why = reasons.filter((reason, bit) => mask >> bit & 1).join(', ');
		const bars = lanes.get(cpu) ?? lanes.set(cpu, []).get(cpu);

		if (count)
			bars.push(bar(at, Math.max(count / peak, 0.06),
				`${when}: ${grouped(count)} ${unit}`));
		if (losses)
			bars.push(bar(at, 1, `${when}: loss (${why})`,
				{ class: 'loss', width: Math.min(0.9, width / 250) }));
	}
	if (!lanes.size)
		return section('Timeline', 'The trace has no times.');
	section('Timeline', `${unit} in each ${duration(step)}; loss is marked in red`,
		element('div', { class: 'lanes', id: 'timeline' },
			[...lanes].flatMap(([cpu, bars]) =>
				[faint('span', cpu < 0 ? 'Any CPU' : `CPU ${cpu}`), chart(width, bars)]),
			element('span', {}),
			ticks([0, 1, 2, 3, 4].map(i => duration(i * width * step / 4)))));
}

// Latency histograms. There are two buckets for each power of two.

const bucketStart = i => i < 2 ? i : (2 + i % 2) << ((i >> 1) - 1);
const bucketsOf = text => text.split(' ').map(Number);

function histogram(text, width, tips) {
	const counts = bucketsOf(text), peak = largest(counts);
	const tip = i => `${bucketStart(i)} to ${bucketStart(i + 1) - 1} cycles: ${grouped(counts[i])}`;

	return chart(width, counts.flatMap((count, i) =>
		count ? [bar(i, Math.max(count / peak, 0.04), tips && tip(i))] : []));
}

// All of a table's histograms have one scale, in four equal parts.
function bucketsNeeded(table) {
	const at = columnOf(table, 'histogram');

	return 4 * Math.ceil(largest(table.rows.map(row => bucketsOf(row[at] ?? '').length)) / 4);
}

function drawLatencies(table) {
	const [at, median, p99] = ['histogram', 'median_lat', 'p99_lat'].map(c => columnOf(table, c));
	const width = bucketsNeeded(table);
	const charts = table.rows.filter(row => row[at]).map(row => element('div', {},
		element('h3', {}, `${row[0] ?? 'unknown'} `,
			faint('span', `median ${grouped(row[median])}, p99 ${grouped(row[p99])}`)),
		histogram(row[at], width, true),
		ticks([0, 1, 2, 3, 4].map(i => grouped(bucketStart(i * width / 4))))));

	if (charts.length)
		section('Latency', 'cycles, by operation', element('div', { class: 'charts' }, charts));
}

// The flame graph. The call tree's rows come depth first.

function flameNodes(table) {
	const root = { name: 'all', total: 0, depth: 0, children: [] };
	const path = [root];

	for (const [depth, symbol, program, entry, total] of table.rows) {
		const parent = path[depth];
		const name = symbol ?? `${program ?? '[unknown]'}${entry ? ` ${entry}` : ''}`;

		path[depth + 1] = { name, total, parent, depth: depth + 1, children: [] };
		parent.children.push(path[depth + 1]);
		root.total += depth ? 0 : total;
	}
	return root;
}

function drawFlames(table) {
	const root = flameNodes(table);
	const graph = element('div', { id: 'flame' });
	const hue = name => [...name].reduce((hash, c) => (hash * 31 + c.codePointAt(0)) % 47, 0) + 5;
	let deepest;

	function place(node, left, width) {
		const share = (100 * node.total / root.total).toFixed(2);

		deepest = Math.max(deepest, node.depth);
		graph.append(element('button', {
			title: `${visible(node.name)}\n${grouped(node.total)} instructions, ${share}%`,
			style: `left:${100 * left}%;width:${100 * width}%;` +
				`top:${FLAME_ROW * node.depth}px;--hue:${hue(node.name)}`,
			click: () => zoom(node),
		}, node.name));
	}

	function placeFrom(node, left, scale) {
		place(node, left, node.total * scale);
		for (const child of node.children) {
			if (child.total * scale >= FLAME_NARROWEST)
				placeFrom(child, left, scale);
			left += child.total * scale;
		}
	}

	function zoom(node) {
		deepest = 0;
		graph.replaceChildren();
		for (let above = node.parent; above; above = above.parent)
			place(above, 0, 1);
		placeFrom(node, 0, 1 / node.total);
		graph.style.height = `${FLAME_ROW * (deepest + 1)}px`;
	}

	if (!root.total)
		return;
	zoom(root);
	section('Flame graph', 'callees are below their callers; click a frame to zoom',
		element('div', { class: 'scroll' }, graph));
}

// Tables

function cellText(table, at, value) {
	const { type, absent } = table.columns[at], count = columnOf(table, 'count');

	if (value === null)
		return absent ?? '';
	if (type === 'fixed' || type === 'percent')
		return value.toFixed(2) + (type === 'percent' ? '%' : '');
	// What comes before the count are IDs and line numbers.
	return type === 'number' && count >= 0 && at >= count ? grouped(value) : String(value);
}

function drawCell(table, at, value, buckets) {
	const { name, type } = table.columns[at];
	const text = cellText(table, at, value);

	if (name === 'histogram')
		return element('td', {}, value ? [histogram(value, buckets, false)] : []);
	if (name === 'share_pct')
		return element('td', { class: 'share', style: `--part:${Number(value)}%` }, text);
	return element('td', type === 'text' ? { class: type, title: visible(text) } : { class: type },
		text);
}

// Empty cells come last in either direction.
function sorted(rows, at, type, direction) {
	const key = value => type === 'hex' ? BigInt(value) : value;

	return [...rows].sort(({ [at]: a }, { [at]: b }) => {
		if (a === null || b === null)
			return (a === null) - (b === null);
		return direction * ((key(a) > key(b)) - (key(a) < key(b)));
	});
}

function drawTables(shown) {
	const holder = element('div', { class: 'scroll' }), foot = faint('p', '');
	const filter = element('input', {
		type: 'search', placeholder: 'Filter', 'aria-label': 'Filter rows', input: draw,
	});
	const tabs = shown.map(table => element('button', { click: () => choose(table) },
		table.title.replace(/^By (.)/, (all, first) => first.toUpperCase()).replace(/cpu/i, 'CPU')));
	let table, order;

	function choose(chosen) {
		table = chosen;
		order = null;
		tabs.forEach((tab, i) => tab.setAttribute('aria-pressed', shown[i] === table));
		draw();
	}

	function heading(at) {
		const { title, type } = table.columns[at];
		const cell = element('th', { class: type === 'text' ? type : '', click: () => {
			const first = type === 'text' ? 1 : -1;

			order = { at, type, direction: order?.at === at ? -order.direction : first };
			draw();
			holder.querySelector('[aria-sort] button').focus({ preventScroll: true });
		} }, element('button', {}, title));

		if (order?.at === at)
			cell.setAttribute('aria-sort', order.direction > 0 ? 'ascending' : 'descending');
		return cell;
	}

	function draw() {
		const wanted = filter.value.trim().toLowerCase(), buckets = bucketsNeeded(table);
		const used = [...table.columns.keys()].filter(at =>
			table.columns[at].absent || table.rows.some(row => row[at] !== null));
		const named = used.filter(at => table.columns[at].name !== 'histogram');
		const matches = row =>
			named.some(at => cellText(table, at, row[at]).toLowerCase().includes(wanted));
		let rows = table.rows.filter(matches);

		if (order)
			rows = sorted(rows, order.at, order.type, order.direction);
		holder.replaceChildren(element('table', {},
			element('thead', {}, element('tr', {}, used.map(heading))),
			element('tbody', {}, rows.map(row =>
				element('tr', {}, used.map(at => drawCell(table, at, row[at], buckets)))))));
		foot.textContent = !table.rows.length ? table.why_empty :
			`${grouped(rows.length)} of ${grouped(table.rows.length)} rows` +
			(table.hidden ? `; ${grouped(table.hidden)} more were left out (--limit)` : '');
	}

	section('', '', element('nav', {}, tabs, filter), holder, foot);
	choose(shown[0]);
}

const lacksLines = table => table.title === 'By line' && table.rows.every(row => row[0] === null);
const tree = tables.find(table => columnOf(table, 'depth') >= 0);
const operations = tables.find(table => table.title === 'By operation');

drawSummary();
drawTimeline(data.timeline);
if (operations)
	drawLatencies(operations);
if (tree)
	drawFlames(tree);
drawTables(tables.filter((table, i) => table !== tree && (!i || !lacksLines(table))));
