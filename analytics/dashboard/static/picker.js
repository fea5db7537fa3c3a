// The list from which an intent or a FAQ entry is picked, and in which a new intent is named.
import { byId } from "./writing.js";

const dialog = byId("picker");
const known = dialog && JSON.parse(dialog.dataset.known);
const spoken = (path) => path.join(" › ").replaceAll("_", " ");
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_/>›]+/g, " ").trim();
let field, options, at, answer;

function mark(place) {
  at = Math.min(Math.max(place, 0), options.length - 1);
  [...byId("options").children].forEach((item, index) => (item.ariaSelected = index === at));
  byId("search").setAttribute("aria-activedescendant", `option-${at}`);
  byId(`option-${at}`)?.scrollIntoView({ block: "nearest" });
}

function take(option) {
  answer(option.value); // Not on the dialog's closing, which the next key can overtake.
  dialog.close();
}

function list() {
  const typed = byId("search").value.trim();
  const every = [{ text: field === "faq" ? "No FAQ entry" : "No intent", value: [] }, ...known[field].map((value) => ({ text: spoken(value), value }))];
  const exact = (option) => plain(option.text) === plain(typed);
  options = every.filter((option) => plain(typed).split(" ").every((word) => plain(option.text).includes(word)));
  options.sort((one, other) => exact(other) - exact(one));
  if (field === "intent" && plain(typed) && !options.some(exact)) options.push({ text: `New intent: ${typed}`, value: [typed] });
  byId("options").replaceChildren(
    ...options.map((option, place) =>
      Object.assign(document.createElement("li"), { id: `option-${place}`, role: "option", textContent: option.text, onclick: () => take(option) }),
    ),
  );
  mark(0);
}

// Resolves to the path, which is empty for none, or to nothing if the list was closed.
export function pick(name) {
  field = name;
  byId("search").value = "";
  byId("search").placeholder = field === "faq" ? "Search the FAQ" : "Search, or name a new one: billing / late fee";
  dialog.showModal();
  list();
  return new Promise((resolve) => (answer = resolve));
}

export function learn(intents) {
  if (dialog) known.intent = intents;
}

if (dialog) {
  dialog.addEventListener("close", () => dialog.open || answer());
  byId("search").addEventListener("input", list);
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("keydown", (event) => {
    if (event.isComposing || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return; // Enter also ends a Korean syllable.
    event.preventDefault();
    event.stopPropagation();
    if (event.key !== "Enter") mark(at + (event.key === "ArrowDown" ? 1 : -1));
    else if (options[at]) take(options[at]);
  });
}
