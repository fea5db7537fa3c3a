// Tells the server the viewer's time zone, keeps the filters in the address, and keeps the page fresh.
import { drawAll } from "./charts.js";
import "./labels.js";
import { byId, writing } from "./writing.js";

function shareZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `tonewire_zone=${encodeURIComponent(zone)}`;
  if (document.cookie.split("; ").includes(cookie)) return;
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  if (document.cookie.includes(cookie) && document.documentElement.dataset.zone !== zone) location.reload();
}

function applyFilters(changed) {
  const query = new URLSearchParams(location.search);
  const set = (name, value) => (value ? query.set(name, value) : query.delete(name));
  if (changed.id === "apply") {
    query.delete("range");
    for (const name of ["from", "to"]) set(name, new Date(byId(name).value).toISOString().replace(":00.000", ""));
  } else {
    set(changed.name, changed.value);
    if (changed.name === "range") ["from", "to"].forEach((name) => query.delete(name));
  }
  query.delete("page");
  sessionStorage.setItem("focus", changed.id);
  location.assign(query.size ? `?${query}` : location.pathname);
}

function watchFilters(form) {
  form.addEventListener("change", ({ target }) => {
    if (target.id === "range" && target.value === "custom") byId("custom").hidden = false;
    else if (target.tagName === "SELECT") applyFilters(target);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    applyFilters(byId("apply"));
  });
  addEventListener("pageshow", () => form.reset()); // Going back would show the choice that led away.
  byId(sessionStorage.getItem("focus"))?.focus();
  sessionStorage.removeItem("focus");
}

let timer;
let round = 0;
let shownAt = new Date();
let touchedAt = 0;
for (const kind of ["keydown", "pointerdown"]) addEventListener(kind, () => (touchedAt = Date.now()));

function show(fresh) {
  const focused = document.activeElement;
  const parts = [...document.querySelectorAll("[data-live]")];
  const form = byId("filters");
  if (Boolean(form) !== Boolean(fresh.getElementById("filters"))) return location.reload();
  if (form && !form.contains(focused)) {
    for (const select of form.querySelectorAll("select:not(#range)")) select.replaceWith(fresh.getElementById(select.id));
  }
  for (const part of parts) part.replaceWith(fresh.getElementById(part.id));
  if (!focused.isConnected) {
    const links = [...document.querySelectorAll("main a")];
    (byId(focused.id) ?? links.find((link) => link.href === focused.href))?.focus({ preventScroll: true });
  }
  drawAll();
}

async function refresh(saved) {
  // Nothing moves under someone who is selecting text or stepping through a chart, unless they have walked away.
  const held = () =>
    Date.now() - touchedAt < 60000 && (!getSelection().isCollapsed || document.activeElement.matches("canvas:focus-visible"));
  const mine = ++round; // An answer that was under way before a correction would take it off the page.
  const busy = () => mine !== round || writing() || document.querySelector("dialog[open]") || (!saved && held());
  if (!document.hidden && !busy()) {
    try {
      const answer = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(30000) });
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
      if (!fresh.querySelector("#content[data-live]")) throw new Error("A proxy answered in the dashboard's place");
      if (!answer.ok && document.querySelector(".heading .button")) throw new Error(answer.statusText);
      if (!busy()) show(fresh);
      shownAt = new Date();
      byId("offline").hidden = true;
    } catch {
      const time = shownAt.toLocaleTimeString("en-GB");
      byId("offline").textContent = `Not up to date: these figures are from ${time}. Trying again…`;
      byId("offline").hidden = false;
    }
  }
  schedule();
}

function schedule() {
  const seconds = Number(byId("content").dataset.refresh);
  clearTimeout(timer);
  if (seconds) timer = setTimeout(refresh, seconds * 1000);
}

shareZone();
if (byId("filters")) watchFilters(byId("filters"));
drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
addEventListener("saved", () => Number(byId("content").dataset.refresh) && refresh(true));
schedule();
