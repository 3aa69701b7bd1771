
const POLL_MS = 500;
// What only this script reads of the address. The rest decides which page the server makes.
const OUR_OWN = ["filter", "status", "sort"];
let newest = 0;
let shown;
let isSliding = false;

const banner = () => document.getElementById("banner");

function moment(address) {
  const query = new URL(address).searchParams;
  for (const name of OUR_OWN) query.delete(name);
  return String(query);
}

// `latest` would mean another run tomorrow, so the address takes the id that it stands for.
function pinAddress(address = new URL(location.href)) {
  for (const [name, value] of new URLSearchParams(banner().dataset.pinned)) address.searchParams.set(name, value);
  if (address.href !== location.href) history.replaceState(null, "", address);
  shown = moment(address);
}

function withStep(step) {
  const address = new URL(location.href);
  if (step === null) address.searchParams.delete("step");
  else if (step) address.searchParams.set("step", step);
  return address;
}

// The address changes only together with the page, so the two never show different moments.
async function refresh(step) {
  const [mine, from] = [++newest, moment(location.href)];
  const response = await fetch(withStep(step));
  if (response.status >= 500) throw new Error("the store cannot be read");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine !== newest || from !== moment(location.href)) return;
  document.title = page.title;
  page.getElementById("connection").replaceWith(document.getElementById("connection").cloneNode(true));
  arrange(page);
  keepingThePlace(() => {
    morph(banner(), page.getElementById("banner"));
    morph(document.querySelector("main"), page.querySelector("main"));
  });
  pinAddress(withStep(step));
}

function showStep() {
  const slider = document.getElementById("step");
  if (slider && !isSliding) slider.value = slider.defaultValue;
}

function heldNodes() {
  const selection = getSelection();
  return [document.activeElement, ...(selection.isCollapsed ? [] : [selection.anchorNode, selection.focusNode])];
}

const isHeld = (node) => heldNodes().some((held) => node.contains(held));

// The row that is selected, focused or pointed at stays where it is on the screen. Failing that, most rows do.
function keepingThePlace(change) {
  const top = (row) => row.getBoundingClientRect().top;
  const isOnScreen = (row) => row.isConnected && row.offsetParent && top(row) < innerHeight && row.getBoundingClientRect().bottom > 0;
  const seen = [...document.querySelectorAll(".rows > :not([hidden]), h2")].filter(isOnScreen);
  const read = seen.find(isHeld) ?? seen.find((row) => row.matches(":hover"));
  const tops = new Map((read ? [read] : scrollY > 0 ? seen : []).map((row) => [row, top(row)]));
  change();
  for (const row of seen) row.classList.toggle("kept", row.matches(".extra"));
  const moves = [...tops].filter(([row]) => row.offsetParent).map(([row, was]) => top(row) - was);
  if (moves.length) scrollBy(0, moves.sort((one, other) => one - other)[moves.length >> 1]);
}

const keyOf = (node) => `${node.nodeName} ${node.id || node.dataset?.key || node.classList?.[0]?.replace(/^(extra|kept|gone|long|wraps)$/, "") || ""}`;

// Changes only what differs. A node that stays keeps its focus, caret, selection, scroll and open details.
function morph(node, next) {
  if (next.nodeType === Node.TEXT_NODE) return morphText(node, next.data);
  if (places.has(next)) places.set(node, places.get(next));
  const names = new Set([...node.getAttributeNames(), ...next.getAttributeNames()]);
  names.delete("open");
  if (node === document.activeElement && node.id !== "step") names.delete("value");
  for (const name of names) {
    if (!next.hasAttribute(name)) node.removeAttribute(name);
    else if (node.getAttribute(name) !== next.getAttribute(name)) node.setAttribute(name, next.getAttribute(name));
  }
  if (!next.querySelector(".rows") && !next.matches(".rows") && node.isEqualNode(next)) return;
  const unused = new Map();
  for (const child of node.childNodes) unused.get(keyOf(child))?.push(child) ?? unused.set(keyOf(child), [child]);
  const wanted = [...next.childNodes].map((child) => {
    const same = unused.get(keyOf(child))?.shift();
    if (same) morph(same, child);
    return same ?? child;
  });
  for (const child of [...unused.values()].flat()) {
    // A row that the reader holds is struck through, and goes with an update after they have let go.
    if (!(child.matches?.(".rows > *, section") && isHeld(child))) child.remove();
    else child.classList.add("gone");
  }
  putInOrder(node, wanted);
}

// To move a node would take its focus and selection, so the others move around one that has either.
function putInOrder(parent, wanted) {
  const stays = new Set(wanted);
  let cursor = parent.firstChild;
  for (const child of wanted) {
    while (cursor && !stays.has(cursor)) cursor = cursor.nextSibling;
    if (child === cursor || (child.parentNode === parent && isHeld(child) && follows(child, cursor))) cursor = child.nextSibling;
    else parent.insertBefore(child, cursor);
  }
}

const follows = (node, other) => other?.compareDocumentPosition(node) & Node.DOCUMENT_POSITION_FOLLOWING;

function morphText(node, text) {
  const old = node.data;
  if (old === text) return;
  let [start, end] = [0, 0];
  while (start < old.length && old[start] === text[start]) start++;
  while (end < Math.min(old.length, text.length) - start && old.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}

function showConnection(isConnected) {
  const badge = document.getElementById("connection");
  const word = isConnected ? "live" : "disconnected";
  if (badge.textContent === word) return;
  badge.textContent = word;
  badge.className = `badge ${isConnected ? "good" : "bad"}`;
}

async function poll() {
  const started = performance.now();
  try {
    if (!document.hidden && !isSliding) {
      const { position } = await (await fetch("/head")).json();
      // A server that comes back may hold another log of the same length.
      const wasAway = document.getElementById("connection").textContent !== "live";
      const isBehind = wasAway || String(position) !== banner().dataset.position || shown !== moment(location.href);
      if (isBehind && !isSliding) await refresh();
      showStep();
      showConnection(true);
    }
  } catch {
    showConnection(false);
  }
  // A page that is slow to make is asked for less often, which leaves the machine to the pipeline.
  setTimeout(poll, Math.max(POLL_MS, performance.now() - started));
}

let sliding;
document.addEventListener("input", ({ target }) => {
  if (target.id !== "step") return;
  const step = target.value === target.max ? null : target.value;
  isSliding = true;
  clearTimeout(sliding);
  const mine = (sliding = setTimeout(async () => {
    await refresh(step).catch(() => showConnection(false));
    if (mine === sliding) isSliding = false;
    showStep();
  }, 120));
});

addEventListener("popstate", () => {
  if (shown === moment(location.href)) return;
  const asked = new URLSearchParams(shown).get("step");
  refresh().then(showStep, () => {
    history.replaceState(null, "", withStep(asked));
    showConnection(false);
  });
});
addEventListener("pageshow", showStep);
document.addEventListener("DOMContentLoaded", () => {
  pinAddress();
  poll();
});
