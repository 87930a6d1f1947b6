// The colours and wording that the panels share.

import { el } from "./dom.js";

const letters = new Intl.Segmenter();
const initials = (name) => name.split(/\s+/, 2).map((word) => letters.segment(word).containing(0).segment.toUpperCase()).join("");

export const hue = (name) => [...name].reduce((sum, letter) => (sum * 47 + letter.codePointAt(0) * 29) % 360, 200);
export const residentColour = (name) => `oklch(83% 0.12 ${hue(name)})`;
export const statusColour = (status) => `var(--${status.toLowerCase()})`;

export const avatar = (name, attributes = {}) =>
  el("span", { class: "avatar", "aria-hidden": true, "--colour": residentColour(name), ...attributes }, initials(name));

export const compact = (number) => number.toLocaleString("en", { notation: "compact" });
// A cheap model costs fractions of a cent, which must not read as nothing.
export const money = (dollars) => (dollars > 0 && dollars < 0.01 ? "<$0.01" : dollars.toLocaleString("en", { style: "currency", currency: "USD" }));

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text).replaceAll("_", " ");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// A bar for a level from 0 to 1. `shown` words its percentage.
export function meter(label, level, shown = String) {
  const percent = Math.round(level * 100);
  const attributes = { class: "meter", role: "meter", "aria-label": label, "aria-valuenow": percent };
  return el("div", { ...attributes, "--level": `${percent}%` }, el("span", {}, label), el("b", {}, shown(percent)));
}
