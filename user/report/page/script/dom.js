// SPDX-License-Identifier: MIT
// Makes elements. Names from a recording are untrusted, so they only ever become text nodes and
// the values of attributes: no module builds markup from strings.
import { visible } from './format.js';

/**
 * @typedef {Node | string | null | undefined | false} Leaf
 * @typedef {Leaf | (Leaf | Leaf[])[]} Child
 * @typedef {Record<string, string | number | boolean | null | undefined |
 *	((event: any) => void)>} Attributes A function listens for the event of that name.
 */

/** @type {(node: Element, ...children: Child[]) => void} */
export function fill(node, ...children) {
	node.replaceChildren();
	for (const child of children.flat(2)) {
		if (child)
			node.append(child instanceof Node ? child : visible(child));
	}
}

/** @type {(node: Element, attributes: Attributes) => void} */
export function set(node, attributes) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === 'function')
			node.addEventListener(name, value);
		else if (value === null || value === undefined || value === false)
			node.removeAttribute(name);
		else
			node.setAttribute(name, value === true ? '' : visible(String(value)));
	}
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
	const node = document.createElement(tag);

	set(node, attributes);
	fill(node, ...children);
	return node;
}

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => SVGElement} */
export function svg(tag, attributes, ...children) {
	const node = document.createElementNS('http://www.w3.org/2000/svg', tag);

	set(node, attributes);
	fill(node, ...children);
	return node;
}

/** @type {(...children: Child[]) => HTMLElement} */
export const note = (...children) => h('p', { class: 'note' }, ...children);

/** @type {(id: string, title: string, hint: Child, ...children: Child[]) => HTMLElement} */
export const card = (id, title, hint, ...children) => h('section', { id, class: 'card' },
	h('header', {}, h('h3', {}, title), hint && h('span', { class: 'note' }, hint)), ...children);

/**
 * A view's title, which takes the focus when the view opens.
 * @type {(title: string, ...more: Child[]) => HTMLElement}
 */
export const heading = (title, ...more) =>
	h('header', { class: 'title' }, h('h2', { tabindex: -1 }, title), ...more);

/** @type {(label: string, value: string, change: (text: string) => void) => HTMLInputElement} */
export function searchBox(label, value, change) {
	const input = h('input', {
		type: 'search', placeholder: label, 'aria-label': label, spellcheck: 'false',
		input: () => change(input.value),
	});

	input.value = value;
	return input;
}
