// What the selected resident's model consumed on each day. The server gives each user's share to the owner alone.

import { byId, el, redraw } from "../dom.js";
import { compact, money } from "../look.js";

function row({ day, user, calls, tokens, cost }) {
  const figures = [compact(calls), compact(tokens), money(cost)].map((it) => el("td", {}, it));
  return el("tr", { class: user ? "share" : "whole" }, el("th", { scope: "row" }, user ?? day), ...figures);
}

function table(spending) {
  const head = ["Day", "Calls", "Tokens", "Cost"].map((it) => el("th", { scope: "col" }, it));
  const rows = spending.toSorted((a, b) => b.day.localeCompare(a.day) || Boolean(a.user) - Boolean(b.user));
  return el("table", { "aria-label": "Spending by day" }, el("thead", {}, el("tr", {}, ...head)), el("tbody", {}, ...rows.map(row)));
}

export function drawSpending(spending) {
  redraw(byId("spent"), spending, () => [spending.length ? table(spending) : el("p", { class: "empty" }, "No model was called in the last 30 days.")]);
}
