// The buttons that correct a turn's labels, name a group and undo. The server draws each turn's buttons again.
import { learn, pick } from "./picker.js";
import { askName, byId, newAction, send } from "./writing.js";

const origin = () => document.querySelector("[data-origin]")?.dataset.origin ?? "transcript";
const announce = (kind, detail) => dispatchEvent(new CustomEvent(kind, { detail }));

async function write(path, body) {
  const answer = await send(path, { ...body, origin: origin() });
  if (!answer) return;
  learn(answer.intents);
  const fresh = new DOMParser().parseFromString(answer.html, "text/html").querySelector(".labels");
  const focused = document.activeElement;
  if (fresh) byId(fresh.id)?.replaceWith(fresh);
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
  announce("saved");
  return answer;
}

// `values` has a path for each field. The random sample must record its own word, even over a later correction.
export async function correct({ conversation, turn }, values, confirming = false) {
  const labels = Object.entries(values).map(([field, value]) => ({ conversation, turn, field, value }));
  const action = newAction();
  announce("correcting", { action, turn, fields: Object.keys(values) });
  const answer = await write("/correct", { action, labels, confirming: confirming && origin() !== "audit" });
  if (!answer) announce("undoing", { action }); // Refused, so these fields are open again.
}

export function undo({ action, turn, field }) {
  announce("undoing", { action, turn, field });
  return write("/undo", { action, turn, field });
}

export async function press(button) {
  const turn = button.closest(".labels").dataset;
  const { field, level } = button.dataset;
  const value = level ? [level] : await pick(field);
  if (!value) return;
  button.classList.add("saving");
  await correct(turn, { [field]: value });
  button.classList.remove("saving");
}

async function nameGroup(group) {
  const ticked = [...group.querySelectorAll("input:checked")];
  const value = ticked.length ? await pick("intent") : undefined;
  if (!value) return;
  const action = newAction();
  const answer = await write("/correct", { action, labels: ticked.map(({ dataset }) => ({ ...dataset, field: "intent", value })) });
  if (!answer) return;
  group.querySelector("output").textContent = `${ticked.length} labelled: ${answer.name}`;
  group.querySelector("[data-undo-group]").dataset.action = action;
  group.classList.add("named");
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  const group = target.closest(".group");
  if (!button) return;
  if (button.id === "reviewer") askName();
  else if ("nameGroup" in button.dataset) nameGroup(group);
  else if ("undoGroup" in button.dataset) (await undo(button.dataset)) && group.classList.remove("named");
  else if (button.dataset.action) undo(button.dataset);
  else if (button.dataset.field) press(button);
});
