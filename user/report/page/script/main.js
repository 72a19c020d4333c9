// SPDX-License-Identifier: MIT
// Puts the page together, and draws it again whenever its URL changes.
import { wordsOf } from './command.js';
import { comparisonViews } from './comparison.js';
import { about } from './data.js';
import { fill, h, note } from './dom.js';
import { counted, duration, grouped, linesOf, visible } from './format.js';
import { prepareSubsample } from './query.js';
import { selectionBar } from './selection.js';
import { linkTo, parameter } from './state.js';
import { Timeline } from './timeline.js';
import { recordingViews } from './views.js';

/** @import { View } from './views.js' */

/** A change to one of these is a move to another view, which starts at its top. */
const SUBJECT = ['view', 'symbol', 'in', 'at', 'file', 'line', 'object', 'type', 'cacheline', 'row'];

const isComparison = about.method !== undefined;
const pageViews = isComparison ? comparisonViews() : recordingViews();
const bar = isComparison ? null : selectionBar();
const timeline = about.axis && new Timeline(about.axis);
const nav = h('nav', { 'aria-label': 'Views' }), main = h('main', { tabindex: -1 });
const pageName = about.inputs.join(isComparison ? ' → ' : ', ');
let shownSubject = '';

function masthead() {
	const { axis, filters } = about, loss = linesOf(about.loss);

	return h('header', { id: 'masthead' }, h('h1', {}, pageName),
		note(`${about.source}, ${grouped(about.bytes)} bytes`,
			axis && `, over ${duration(Number((axis.last - axis.first).toPrecision(3)))}`),
		filters.length > 0 && h('span', { class: 'badge', id: 'filter' }, 'Only ',
			h('code', {}, wordsOf(filters).join(' '))),
		about.simulated && h('span', { class: 'badge', title: about.simulated }, 'Simulated'),
		loss.length ? h('a', { class: 'badge loss', id: 'to-loss' },
			`${counted(loss.length, 'cause')} of loss`) : h('span', { class: 'badge' }, 'Nothing lost'),
		about.no_times && h('span', { class: 'note', id: 'no-times' }, about.no_times),
		h('span', { class: 'note brand' }, isComparison ? 'pmukit diff' : 'pmukit report'));
}

/** @type {(current: View) => void} */
function drawNav(current) {
	const groups = [...new Set(pageViews.flatMap(view => view.group ?? []))];

	fill(nav, groups.map(name => h('div', {}, name && h('span', { class: 'group' }, name),
		pageViews.filter(view => view.group === name).map(({ id, title }) => h('a', {
			href: linkTo(id), 'aria-current': id === (current.under ?? current.id) && 'page',
		}, title)))));
	document.getElementById('to-loss')?.setAttribute('href', linkTo(isComparison ? 'loss' : 'overview'));
}

/**
 * Drawing replaces the control that was used. Its successor has the same data-focus.
 * @type {(used: Element | null, isInMain: boolean) => void}
 */
function restoreFocus(used, isInMain) {
	if (!(used instanceof HTMLElement) || used.isConnected)
		return;
	const same = `[data-focus="${used.dataset.focus}"]`;
	const next = isInMain ? main.querySelector(same) ?? main.querySelector('[data-focus="frame"]') :
		document.querySelector(same) ?? document.querySelector('.pick');

	(next instanceof HTMLElement ? next : main).focus({ preventScroll: true });
}

/** @type {(isFirst: boolean) => void} */
function showTop(isFirst) {
	main.scrollTop = 0;
	scrollTo(0, 0);
	if (!isFirst)
		main.querySelector('h2')?.focus();
	const asked = main.querySelector('tr.asked'), box = asked?.closest('.scroll');

	if (asked instanceof HTMLElement && box)
		box.scrollTop = asked.offsetTop - box.clientHeight / 2;
}

function render() {
	const view = pageViews.find(({ id }) => id === parameter('view')) ?? pageViews[0];
	const subject = JSON.stringify(SUBJECT.map(parameter));
	const used = document.activeElement, isInMain = main.contains(used), { scrollTop } = main;

	bar?.update();
	timeline?.update();
	drawNav(view);
	fill(main, ...[view.draw()].flat());
	document.title = visible(`${main.querySelector('h2')?.textContent} · ${pageName} · pmukit`);
	if (subject === shownSubject) {
		main.scrollTop = scrollTop;
		restoreFocus(used, isInMain);
	} else {
		showTop(!shownSubject);
	}
	shownSubject = subject;
}

fill(document.body, masthead(), bar?.node, timeline?.node, nav, main);
addEventListener('popstate', render);
addEventListener('resize', () => timeline?.update());
render();
prepareSubsample();
