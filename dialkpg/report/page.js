"use strict";
const byId = (id) => document.getElementById(id);
const records = JSON.parse(byId("data").textContent);
const PAGE = 50; // sessions drawn at a time
const CONFLICTS = 3; // listed under a point

// Strings become text nodes here, and nothing else writes to the page.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const textOf = (turn) => turn.runs.map(([text]) => text).join("");

function button(action, ...children) {
  const node = element("button", "", ...children);
  node.onclick = () => action(node);
  return node;
}

function press(parent, node) {
  parent.querySelector('[aria-pressed="true"]')?.removeAttribute("aria-pressed");
  node?.setAttribute("aria-pressed", "true");
}

function drawSession(session, cited) {
  const turns = session.turns.map((turn, n) => {
    const runs = turn.runs.map(([text, shade]) => (shade ? element("mark", `s${shade}`, text) : text));
    const speaker = turn.speaker && element("b", "", `${turn.speaker}: `);
    const node = element("p", `turn ${turn.role}${cited.has(n) ? " evidence" : ""}`, speaker, runs);
    node.title = turn.date ?? "";
    return node;
  });
  const heading = [session.id, session.turns[0]?.date].filter(Boolean).join(" · ");
  return element("section", "", element("h3", "", heading), turns);
}

// `shown` holds pairs of a session and the turns to highlight in it.
function appendSessions(shown) {
  byId("sessions").append(...shown.slice(0, PAGE).map((pair) => drawSession(...pair)));
  if (shown.length <= PAGE) return;
  const more = (node) => (node.remove(), appendSessions(shown.slice(PAGE)));
  byId("sessions").append(button(more, `Show more (${shown.length - PAGE} left)`));
}

function showSessions(record, evidence) {
  const cited = new Map(evidence ? [] : record.sessions.map((session) => [session, new Set()]));
  for (const [index, turn] of evidence ?? []) {
    const session = record.sessions[index];
    cited.set(session, (cited.get(session) ?? new Set()).add(turn));
  }
  byId("sessions").replaceChildren();
  appendSessions([...cited]);
  document.querySelector("aside").scrollTop = 0;
  document.querySelector(".evidence")?.scrollIntoView({ block: "nearest" });
}

function drawPoint(record, point, n) {
  const notes = (record.conflicts?.[n] ?? []).map((other) => `Conflicts with: ${record.points[other]}`);
  if (notes.length > CONFLICTS) notes.splice(CONFLICTS, Infinity, `And ${notes.length - CONFLICTS} more`);
  if (record.seeker_only?.[n]) notes.push("Only a seeker said this");
  const toggle = (node) => {
    const wasPressed = node.hasAttribute("aria-pressed");
    press(byId("result"), wasPressed ? null : node);
    showSessions(record, wasPressed ? null : record.evidence[n]);
  };
  const support = record.support && element("small", "", counted(record.support[n], "session"));
  const question = record.questions[n] && element("small", "", record.questions[n]);
  return button(toggle, question, point, support, notes.map((note) => element("small", "warning", note)));
}

function drawSummary(record) {
  const mix = Object.entries(record.mix).sort((a, b) => b[1] - a[1]).map(([topic, share]) => {
    const bar = Object.assign(element("meter", ""), { value: share });
    return element("label", "", element("small", "", `${Math.round(100 * share)}% topic ${topic}`), bar);
  });
  return [element("p", "", record.summary), mix.length && element("h3", "", "Topic mix"), ...mix];
}

function show(record, node) {
  press(byId("list"), node);
  const points = record.points?.map((point, n) => drawPoint(record, point, n));
  const body = points ? (points.length ? points : ["No points."]) : drawSummary(record);
  byId("result").replaceChildren(element("div", "", element("h2", "", record.title), body));
  showSessions(record, null);
}

const entries = records.map((record) => {
  const about = record.points
    ? `${counted(record.points.length, "point")}, ${counted(record.sessions.length, "session")}`
    : record.summary.slice(0, 60);
  const said = record.sessions.flatMap((session) => [session.id, ...session.turns.map(textOf)]);
  const text = [record.title, record.summary, record.points, said].flat().join("\n").toLowerCase();
  return { text, node: button((node) => show(record, node), record.title, element("small", "", about)) };
});

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  for (const { text, node } of entries) node.hidden = !words.every((word) => text.includes(word));
  const found = entries.filter(({ node }) => !node.hidden);
  byId("count").textContent = `${found.length} of ${counted(entries.length, records[0].points ? "topic" : "conversation")}`;
  if (!found.some(({ node }) => node.hasAttribute("aria-pressed"))) found[0]?.node.click();
}

for (const { node } of entries) byId("list").append(node);
byId("search").oninput = search;
search();
