// Sends corrections one after the other, each until the server has it or refuses it, under the reviewer's name.

export const byId = (id) => document.getElementById(id);
export const newAction = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16).padStart(8, "0")).join("");

let queue = Promise.resolve();
let waiting = 0;
addEventListener("beforeunload", (event) => waiting && event.preventDefault());

const RETRYING = "Not saved yet. Keep this page open: it keeps trying.";
let fading;

// A refusal stays for a while, even if the next correction is saved at once.
export function warn(text) {
  byId("unsaved").textContent = text;
  byId("unsaved").hidden = !text;
  clearTimeout(fading);
  if (text && text !== RETRYING) fading = setTimeout(warn, 8000, "");
}

// Resolves to whether a name was given.
export async function askName() {
  const dialog = byId("naming");
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (!dialog.returnValue) return false;
  const name = byId("name").value.trim();
  document.cookie = `tonewire_name=${encodeURIComponent(name)}; path=/; max-age=31536000; samesite=lax`;
  byId("reviewer").textContent = name;
  byId("reviewer").hidden = false;
  return true;
}

export const nameless = () => Boolean(byId("naming")) && byId("reviewer").hidden;

async function deliver(path, body) {
  if (nameless() && !(await askName())) return warn("Not saved: a correction needs your name.");
  for (;;) {
    try {
      const answer = await fetch(location.origin + path, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(60000),
      });
      if (answer.status < 400) {
        const saved = await answer.json();
        if (byId("unsaved").textContent === RETRYING) warn("");
        return saved;
      }
      if (answer.status < 500) return warn(`Not saved: ${(await answer.text()).slice(0, 300)}`);
    } catch {
      // The same action counts once, however often it arrives.
    }
    warn(RETRYING);
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

// Resolves to the server's answer, or to nothing if it refused.
export function send(path, body) {
  waiting += 1;
  queue = queue.then(() => deliver(path, body)).finally(() => (waiting -= 1));
  return queue;
}

export const writing = () => waiting > 0;
export const written = () => queue;
