// One clock: every time on the page is in the browser's zone.

import { el } from "./dom.js";

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

const hours = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit" });
const days = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const dates = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });

export const ZONE = hours.resolvedOptions().timeZone;
export const zoneLabel = (zone) => (zone === "UTC" ? zone : `${zone.split("/").at(-1).replaceAll("_", " ")} time`);

export const timeOfDay = (moment) => hours.format(new Date(moment));
export const dayOf = (moment) => days.format(new Date(moment));
export const dateAndTime = (moment) => `${dates.format(new Date(moment))}, ${timeOfDay(moment)}`;

export const stamp = (moment, format = timeOfDay) =>
  el("time", { datetime: moment, title: `${dateAndTime(moment)}, ${zoneLabel(ZONE)}` }, format(moment));

// Rows for `redrawRows`, with a heading wherever the date changes. Today needs none at the top.
export function dated(items, timeOf, now, build) {
  return items.flatMap((item, index) => {
    const [day, before] = [dayOf(timeOf(item)), dayOf(index ? timeOf(items[index - 1]) : now)];
    return [day !== before && [day, () => el("li", { class: "date" }, day)], [item, () => build(item)]];
  });
}

// How many minutes the browser's clock is ahead of a zone's.
export function minutesAhead(zone, moment) {
  const minutes = (timeZone) => {
    const [, sign = "+", hour = 0, minute = 0] = new Date(moment).toLocaleString("en", { timeZone, timeZoneName: "longOffset" }).match(/GMT(?:([+−-])(\d+):(\d+))?/);
    return (sign === "+" ? 1 : -1) * (hour * 60 + Number(minute));
  };
  try {
    return zone === ZONE ? 0 : minutes(ZONE) - minutes(zone);
  } catch (error) {
    console.debug(error); // The server may know a zone that this browser does not.
    return 0;
  }
}

// A resident's reasons name times on its own clock, as in "my night runs from 23:00".
export function onThisClock(text, zone, moment) {
  const moved = (_, hour, minute) => new Date((hour * 60 + Number(minute) + minutesAhead(zone, moment)) * 60_000).toISOString().slice(11, 16);
  return text.replace(/\b([01]\d|2[0-3]):([0-5]\d)\b/g, moved);
}

export function duration(milliseconds) {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes < 1) return "a moment";
  const parts = [[Math.floor(minutes / 60), "h"], [minutes % 60, "min"]];
  return parts.filter(([count]) => count).flat().join(" ");
}
