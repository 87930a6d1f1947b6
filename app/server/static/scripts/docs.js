// The API's reference, drawn from its OpenAPI document.

import { byId, el } from "./dom.js";

const api = await (await fetch("openapi.json")).json();
const LIMITS = { minimum: "from", maximum: "to", maxLength: "longest", default: "default" };

const resolved = (schema) => (schema.$ref ? api.components.schemas[schema.$ref.split("/").pop()] : schema);
const options = (schema) => (schema.anyOf ?? [schema]).map(resolved);

// Descriptions mark code with backticks.
const prose = (text = "") => text.split("`").map((part, index) => (index % 2 ? el("code", { class: "quoted" }, part) : part));

function typeOf(schema) {
  const named = options(schema).map((it) => {
    const values = it.enum ?? ("const" in it ? [it.const] : null);
    if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
    return it.items ? `list of ${typeOf(it.items)}` : it.properties ? it.title : (it.type ?? "any");
  });
  return named.join(" | ");
}

function field(name, schema, required, place) {
  const own = { ...options(schema)[0], ...schema };
  const limits = Object.keys(LIMITS).filter((key) => key in own).map((key) => `${LIMITS[key]} ${JSON.stringify(own[key])}`);
  const notes = [typeOf(schema), place, required && "required", ...limits].filter(Boolean).join(", ");
  return el("li", {}, el("code", {}, name), el("small", {}, notes), ...prose(schema.description), fields(schema));
}

function fields(schema) {
  const object = options(schema).map((it) => resolved(it.items ?? it)).find((it) => it.properties);
  const rows = Object.entries(object?.properties ?? {});
  return object && el("ul", {}, ...rows.map(([name, it]) => field(name, it, object.required?.includes(name))));
}

const json = (part) => part?.content?.["application/json"]?.schema;
const section = (title, body) => (body ? [el("h3", {}, title), body] : []);

function operation({ route, method, description, parameters, requestBody, responses }) {
  const answer = json(Object.values(responses)[0]);
  const given = parameters?.map((it) => field(it.name, it.schema, it.required, `in the ${it.in}`));
  const statuses = Object.entries(responses).map(([status, it]) => el("li", {}, el("code", {}, status), ...prose(it.description)));
  const verb = el("span", { class: `chip ${method}` }, method.toUpperCase());
  return el(
    "details",
    {},
    el("summary", {}, verb, el("code", {}, route), el("p", {}, ...prose(description))),
    ...section("Parameters", given && el("ul", {}, ...given)),
    ...section("Body", requestBody && fields(json(requestBody))),
    ...section(`Answer: ${answer && typeOf(answer)}`, answer && fields(answer)),
    ...section("Statuses", el("ul", {}, ...statuses)),
  );
}

const operations = Object.entries(api.paths).flatMap(([route, methods]) =>
  Object.entries(methods).map(([method, it]) => ({ route, method, ...it })),
);
for (const tag of new Set(operations.map(({ tags }) => tags[0]))) {
  byId("reference").append(el("h2", {}, tag), ...operations.filter(({ tags }) => tags[0] === tag).map(operation));
}
