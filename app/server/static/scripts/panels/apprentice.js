// What the selected resident served with no model, by tool and by day, and its errors and model calls.

import { byId, el, redraw, svg, write } from "../dom.js";
import { compact, counted, money } from "../look.js";
import { ZONE, zoneLabel } from "../time.js";

const percent = (share) => (share === null ? "–" : share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 }));

const MEASURES = [
  { short: "Alone", long: "Served alone", of: (row) => percent(row.share_alone) },
  { short: "Error", long: "Checked error", of: (row) => percent(row.checked_error) },
  { short: "Calls", long: "Calls saved", of: (row) => compact(row.alone) },
  { short: "Tokens", long: "Tokens saved", of: (row) => compact(row.tokens_saved) },
  { short: "Money", long: "Money saved", of: (row) => money(row.money_saved) },
];

const totals = (row) => el("dl", {}, ...MEASURES.map(({ long, of }) => el("div", {}, el("dt", {}, long), el("dd", {}, of(row)))));

function table(label, heading, rows) {
  const head = [{ short: heading, long: label }, ...MEASURES].map(({ short, long }) => el("th", { scope: "col", title: long }, short));
  const line = (row) =>
    el(
      "tr",
      { title: `${row.name}: ${row.alone} of ${row.requests} alone, and ${row.checked} checked` },
      el("th", { scope: "row", "--level": `${row.share_alone * 100}%` }, row.name),
      ...MEASURES.map(({ of }) => el("td", {}, of(row))),
    );
  const whole = el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, ...head)), el("tbody", {}, ...rows.map(line)));
  return el("div", { class: "rows", tabindex: 0, "data-key": label }, whole);
}

const withLeave = (row) =>
  el(
    "p",
    { class: "empty" },
    `With alone=True on ${row.name}, it would have saved ${counted(row.could_be_alone, "more call")}, ${compact(row.tokens_to_save)} tokens and ${money(row.money_to_save)}.`,
  );

function plot(title, days, of, shown) {
  const [most, slots] = [Math.max(...days.map(of)) || 1, Math.max(days.length, 14)];
  const bar = (day, at) => {
    const height = Math.max((10 * of(day)) / most, 0.2);
    return svg("rect", { x: at + 0.1, y: 10 - height, width: 0.8, height }, svg("title", {}, `${day.day}: ${shown(of(day))}`));
  };
  const bars = svg("svg", { viewBox: `0 0 ${slots} 10`, preserveAspectRatio: "none", role: "img", "aria-label": `${title}, by day` }, ...days.map(bar));
  return el("figure", {}, el("figcaption", {}, `${title}, since ${days[0].day} · latest ${shown(of(days.at(-1)))}`), bars);
}

const plots = (days) => [
  plot("Failed calls", days, (day) => day.failed_calls / (day.tool_calls || 1), percent),
  plot("Model calls a request", days, (day) => day.model_calls / day.requests, (calls) => calls.toFixed(1)),
];

// The server counts days on the resident's clock, which is `zone`.
export function drawApprentice({ error_budget, total, by_day, by_tool, work }, zone) {
  redraw(byId("work"), work, () => (work.length ? plots(work) : []));
  write(byId("budget"), error_budget ? `${counted(total.requests, "request")} · error budget ${percent(error_budget)}` : "Off");
  const waiting = error_budget ? "No lessons in the last 30 days. It learns from a model’s plans." : "The error budget is 0.";
  const day = zone === ZONE ? "Day" : `Day (${zoneLabel(zone)})`;
  redraw(byId("savings"), [error_budget, total, by_day, by_tool, zone], () =>
    total.requests
      ? [
          totals(total),
          table("By tool", "Tool", by_tool),
          ...by_tool.filter((row) => row.could_be_alone).map(withLeave),
          table("By day", day, by_day.toReversed()),
        ]
      : [el("p", { class: "empty" }, waiting)],
  );
}
