"use strict";
const sheet = JSON.parse(document.getElementById("sheet").textContent);
const cards = [...document.querySelectorAll("article")];
const PLACE = `place ${cards[0].id}`;

// An answer's id changes with its text, so work that is kept under it never lands on another answer.
function recall(key) {
  try {
    return JSON.parse(localStorage.getItem(`cbow ${key}`));
  } catch {
    return null;
  }
}

function keep(key, value) {
  try {
    localStorage.setItem(`cbow ${key}`, JSON.stringify(value));
  } catch {
    document.getElementById("warning").hidden = false;
  }
}

const blank = () => ({ mark: "", met: [], comment: "" });
const work = new Map(cards.map((card) => [card, recall(card.id) ?? blank()]));
let current = cards.find((card) => card.id === recall(PLACE)) ?? cards[0];
let lastComment = recall("last comment") ?? "";
const browser = recall("browser") ?? `b${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
keep("browser", browser);

const items = (card) => [...card.closest("section").querySelectorAll(".rubric button")];

function isValid(card) {
  const mark = work.get(card).mark;
  return /^(\d+\.?\d*|\.\d+)$/.test(mark) && Number(mark) <= Number(card.closest("section").dataset.points);
}

function show(card) {
  const { mark, met, comment } = work.get(card);
  for (const [box, text] of [[card.querySelector(".mark"), mark], [card.querySelector(".remark"), comment]]) {
    if (box !== document.activeElement) box.value = text;
  }
  card.querySelector(".mark").setAttribute("aria-invalid", mark !== "" && !isValid(card));
  card.querySelector(".met").textContent = met.map((item) => `✓${item}`).join(" ");
  if (card === current) items(card).forEach((button, n) => button.setAttribute("aria-pressed", met.includes(n + 1)));
}

function showProgress() {
  const done = cards.filter(isValid).length;
  const unread = cards.filter((card) => work.get(card).mark !== "").length - done;
  const more = unread ? `, ${unread} out of range` : done === cards.length ? ". Now save." : "";
  document.getElementById("progress").textContent = `${done} of ${cards.length} marked${more}`;
}

function offerComments() {
  const used = new Set([...work.values()].map((marked) => marked.comment).filter(Boolean));
  document.getElementById("comments").replaceChildren(...[...used].map((text) => new Option(text)));
}

function change(card, fields) {
  work.set(card, { ...work.get(card), ...fields });
  keep(card.id, work.get(card));
  show(card);
  showProgress();
}

function select(card) {
  current.removeAttribute("aria-current");
  current = card;
  card.setAttribute("aria-current", "true");
  keep(PLACE, card.id);
  show(card);
}

// Whatever stays at the top of the window must not cover the answer's first line.
function showStart() {
  current.scrollIntoView({ block: "nearest" });
  const margin = parseFloat(getComputedStyle(current).scrollMarginTop);
  if (current.getBoundingClientRect().top < margin) current.scrollIntoView({ block: "start" });
}

// A marker who stays on a long answer keeps their place in it.
function goTo(card) {
  const before = current;
  select(card);
  card.focus({ preventScroll: true });
  if (card === before) return card.scrollIntoView({ block: "nearest" });
  // The question that was left must leave the window, or its rubric would seem to be this answer's.
  const isNewQuestion = card.parentElement !== before.parentElement;
  if (isNewQuestion) card.scrollIntoView({ block: card.previousElementSibling ? "end" : "start" });
  showStart();
}

function move(steps) {
  goTo(cards[cards.indexOf(current) + steps] ?? current);
}

// A marker who has scrolled away must see which answer their key has changed.
function bringBack() {
  const { top, bottom } = current.getBoundingClientRect();
  const margin = parseFloat(getComputedStyle(current).scrollMarginTop);
  if (bottom < margin || top > innerHeight) current.scrollIntoView({ block: "start" });
}

function toggle(item) {
  const was = work.get(current).met;
  const met = was.includes(item) ? was.filter((other) => other !== item) : [...was, item].sort();
  const total = met.reduce((sum, number) => sum + Number(items(current)[number - 1].dataset.points), 0);
  change(current, { met, mark: String(Number(total.toFixed(4))) });
}

function moveOn() {
  if (work.get(current).mark === "" && items(current).length) change(current, { mark: "0" });
  if (work.get(current).mark === "" || isValid(current)) move(1);
}

function save() {
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  // By this, the import tells which of a marker's files is the later, whatever they have been named.
  const saved = `${new Date().toISOString()} ${browser}`;
  const rows = cards.map((card) => {
    const { mark, met, comment } = work.get(card);
    const typed = { mark, rubric: met.map((item) => `#${item}`).join(" "), comment, saved };
    // A spreadsheet would run these as formulas.
    return sheet.columns.map((name, n) => typed[name]?.replace(/^(?=\s*[=+@-])/, "'") ?? sheet.rows[card.id][n]);
  });
  const text = [sheet.columns, ...rows].map((row) => `${row.map(quoted).join(",")}\r\n`).join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  link.download = sheet.file;
  link.click();
}

function type(selector) {
  current.querySelector(selector).focus();
  current.querySelector(selector).select();
}

const KEYS = {
  enter: moveOn,
  arrowright: () => move(1),
  arrowleft: () => move(-1),
  0: () => change(current, { met: [], mark: "0" }),
  m: () => type(".mark"),
  c: () => type(".remark"),
  r: () => change(current, { comment: lastComment }),
  s: save,
  delete: () => change(current, blank()),
  backspace: () => change(current, { met: [], mark: "" }),
};

document.addEventListener("keydown", (event) => {
  // On a French keyboard, the digits need Shift.
  const digit = event.code?.match(/^Digit(\d)$/)?.[1];
  const key = digit ?? event.key?.toLowerCase();
  const typing = event.target.matches("input");
  let action = null;
  if (event.ctrlKey || event.metaKey || event.altKey) action = key === "s" ? save : null;
  else if (event.isComposing || (event.target.matches("button") && key === "enter")) action = null;
  else if (typing) action = { enter: moveOn, escape: () => move(0) }[key];
  else if (/^[\d.,]$/.test(key) && !items(current).length) return type(".mark"); // the key then lands in the box
  else if (/^[1-9]$/.test(key)) action = key <= items(current).length ? () => toggle(Number(key)) : null;
  else action = KEYS[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) action(); // a held Enter must not give a row of zeros
  if (action !== save) bringBack();
});

for (const card of cards) {
  const [mark, remark] = card.querySelectorAll("input");
  card.addEventListener("focusin", () => select(card));
  mark.addEventListener("input", () => change(card, { mark: mark.value.trim().replace(",", "."), met: [] }));
  remark.addEventListener("input", () => change(card, { comment: remark.value.trim() }));
  remark.addEventListener("blur", () => {
    lastComment = work.get(card).comment || lastComment;
    keep("last comment", lastComment);
    offerComments();
  });
  show(card);
}
for (const section of document.querySelectorAll("section")) {
  section.querySelectorAll(".rubric button").forEach((button, n) =>
    button.addEventListener("click", () => {
      const isCurrentQuestion = section.contains(current);
      if (isCurrentQuestion) toggle(n + 1);
      goTo(isCurrentQuestion ? current : section.querySelector("article"));
    }),
  );
}
// Another tab has the same page open.
addEventListener("storage", (event) => {
  const card = cards.find((candidate) => `cbow ${candidate.id}` === event.key);
  if (card) change(card, recall(card.id) ?? blank());
});
document.getElementById("save").addEventListener("click", save);
offerComments();
showProgress();
select(current);
history.scrollRestoration = "manual"; // or a reload would scroll away from the answer that the keys mark
if (current !== cards[0]) showStart();
