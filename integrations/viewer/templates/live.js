
const POLL_MS = 500;
let newest = 0;

// The address decides what is shown, so asking for it again brings the page up to date.
async function refresh() {
  const mine = ++newest;
  const text = await (await fetch(location.href)).text();
  if (mine !== newest) return;
  const page = new DOMParser().parseFromString(text, "text/html");
  document.title = page.title;
  showBanner(page);
  showMain(page);
}

// The slider itself stays, since the reader may be dragging it.
function showBanner(page) {
  const [banner, next] = [document, page].map((each) => each.getElementById("banner"));
  const [slider, nextSlider] = [document, page].map((each) => each.getElementById("step"));
  banner.dataset.position = next.dataset.position;
  if (slider && nextSlider) {
    slider.max = nextSlider.max;
    if (!new URLSearchParams(location.search).has("step")) slider.value = slider.max;
    document.getElementById("moment").textContent = page.getElementById("moment").textContent;
  } else if (slider || nextSlider) {
    banner.replaceWith(next);
  }
}

// What the reader typed, chose, opened or scrolled to is kept.
function showMain(page) {
  const main = document.querySelector("main");
  const focused = main.contains(document.activeElement) && document.activeElement.id;
  const values = [...main.querySelectorAll("input, select")].map((field) => [field.id, field.value]);
  const expanded = [...main.querySelectorAll(".expanded")].map((section) => section.id);
  const opened = [...main.querySelectorAll("details[open]")].map((list) => list.id);
  const scrolled = [...main.querySelectorAll(".scroll")].map((box) => [box.id, box.scrollLeft]);
  const { scrollX, scrollY } = window;
  main.replaceWith(page.querySelector("main"));
  const restore = (id, change) => document.getElementById(id) && change(document.getElementById(id));
  for (const [id, value] of values) restore(id, (field) => (field.value = value));
  for (const id of expanded) restore(id, (section) => expand(section, true));
  for (const id of opened) restore(id, (list) => (list.open = true));
  filterRows();
  for (const [id, left] of scrolled) restore(id, (box) => (box.scrollLeft = left));
  if (focused) restore(focused, (element) => element.focus({ preventScroll: true }));
  window.scrollTo(scrollX, scrollY);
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
    if (!document.hidden) {
      const { position } = await (await fetch("/head")).json();
      if (String(position) !== document.getElementById("banner").dataset.position) await refresh();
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
  const address = new URL(location.href);
  if (target.value === target.max) address.searchParams.delete("step");
  else address.searchParams.set("step", target.value);
  history.replaceState(null, "", address);
  clearTimeout(sliding);
  sliding = setTimeout(() => refresh().catch(() => showConnection(false)), 120);
});

document.addEventListener("DOMContentLoaded", poll);
