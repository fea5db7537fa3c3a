// Stepping through the turns that are offered, by keyboard or by mouse.
import { correct, press, undo } from "./labels.js";
import { askName, byId, nameless, warn, written } from "./writing.js";

const UNCHOSEN = "Choose this turn’s sentiment first, with 1 to 5.";
const cards = [...document.querySelectorAll(".offer")];
const cardOf = (turn) => byId(`labels-${turn}`).closest(".offer");
// What this page has sent. The buttons show it only once the server has answered, and keys come quicker than that.
let sent = [];
let at = 0;

function go(place, scroll = true) {
  at = Math.min(Math.max(place, 0), cards.length);
  cards.forEach((card, index) => card.classList.toggle("current", index === at));
  if (!scroll) return;
  const next = cards[at] ?? byId("more");
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
}

function confirm() {
  const { dataset } = cards[at].querySelector(".labels");
  const given = sent.filter(({ turn }) => turn === dataset.turn).flatMap(({ fields }) => fields);
  const open = Object.entries(JSON.parse(dataset.open)).filter(([field]) => !given.includes(field));
  if (open.some(([, value]) => !value)) return warn(UNCHOSEN);
  if (byId("unsaved").textContent === UNCHOSEN) warn("");
  if (open.length) correct(dataset, Object.fromEntries(open), true);
  go(at + 1);
}

function takeBack() {
  const last = sent.at(-1);
  if (!last) return;
  go(cards.indexOf(cardOf(last.turn)));
  undo(last);
}

const button = (selector) => () => cards[at]?.querySelector(selector) && press(cards[at].querySelector(selector));
const KEYS = {
  ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [n, button(`.levels button:nth-child(${n})`)])),
  i: button("button.tag[data-field=intent]"),
  f: button("button.tag[data-field=faq]"),
  enter: confirm,
  j: () => go(at + 1),
  k: () => go(at - 1),
  u: takeBack,
};

addEventListener("correcting", ({ detail }) => sent.push(detail));
addEventListener("undoing", ({ detail: { action, field } }) => {
  for (const each of sent) if (each.action === action) each.fields = field ? each.fields.filter((name) => name !== field) : [];
  sent = sent.filter(({ fields }) => fields.length);
});
addEventListener("saved", () => (byId("progress").textContent = document.querySelectorAll(".labels[data-open='{}']").length));

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, input, select")) return;
  // On a Korean keyboard the key's place counts, since its letter is another.
  const key = (/^[a-z0-9]+$/i.test(event.key) && event.key !== "Process" ? event.key : event.code.replace(/Key|Digit/, "")).toLowerCase();
  if (!KEYS[key] || (key === "enter" && (event.target.closest("a, button, summary") || !cards[at]))) return;
  event.preventDefault();
  if (!event.repeat || "jk".includes(key)) KEYS[key](); // A key that is held down must not confirm what nobody read.
});

cards.forEach((card, place) => {
  card.addEventListener("focusin", () => go(place, false));
  card.addEventListener("click", ({ target, detail }) => {
    if (target.closest(".confirm")) (go(place, false), confirm());
    else if (detail && target.closest("button")) card.focus({ preventScroll: true }); // So that Enter confirms.
  });
});
byId("more").addEventListener("click", async (event) => {
  event.preventDefault();
  await written();
  location.assign(byId("more").href);
});

cards[0].classList.add("current");
if (nameless() && (await askName())) location.reload(); // Turns are set aside by name.
