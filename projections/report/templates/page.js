"use strict";
// Without this script every row shows, so nothing depends on it.
document.documentElement.classList.add("scripted");

// Laying out thousands of rows takes seconds, and the first letter typed matches nearly all.
const MOST_MATCHES = 200;
const TONES = ["bad", "warn", "live", "hollow", "plain", "good"];
const UNITS = { ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const collator = new Intl.Collator("en", { numeric: true });
const expanded = new Set();
// Where each row came in its list, to undo a sort.
const places = new WeakMap();

// The address holds the filter and the order, so that a link or a reload gives the same rows.
function chosen() {
  const query = new URLSearchParams(location.search);
  return { text: query.get("filter") ?? "", statuses: query.getAll("status"), sorts: query.getAll("sort") };
}

function choose(name, values) {
  const address = new URL(location.href);
  address.searchParams.delete(name);
  for (const value of values.filter(Boolean)) address.searchParams.append(name, value);
  history.replaceState(null, "", address);
  arrange(document);
}

// A word that is an id matches that id alone, so t4 does not find t44.
function matcher(scope, { text, statuses }) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const idsIn = (root) => [...root.querySelectorAll("[data-id], code")].map((each) => (each.dataset.id ?? each.textContent).toLowerCase());
  const ids = new Set(words.length ? idsIn(scope) : []);
  const tests = words.map((word) => {
    if (!ids.has(word)) return (said) => said.includes(word);
    const whole = new RegExp(`(?<![\\p{L}\\p{N}_./-])${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}_/-]|\\.\\w)`, "u");
    return (said) => whole.test(said);
  });
  if (!tests.length && !statuses.length) return null;
  return (row) => {
    const badges = [...row.querySelectorAll(".badge")];
    if (statuses.length && !badges.some((badge) => statuses.includes(badge.textContent))) return false;
    const said = tests.length ? [row.textContent.toLowerCase(), ...idsIn(row)].join(" ") : "";
    return tests.every((test) => test(said));
  };
}

// Statuses go from worst to best, and lengths of time and numbers by their size.
function sortValue(cell) {
  const text = cell.textContent.trim();
  const badge = cell.querySelector(".badge");
  if (badge) return `${TONES.findIndex((tone) => badge.classList.contains(tone))} ${text}`;
  const bare = text.replaceAll(",", "").replace(/ \(.*\)$/, "");
  if (/^([\d.]+(ms|s|m|h) ?)+$/.test(bare)) {
    return [...bare.matchAll(/([\d.]+)(ms|s|m|h)/g)].reduce((sum, [, size, unit]) => sum + size * UNITS[unit], 0);
  }
  return /^-?\d+(\.\d+)?%?$/.test(bare) ? parseFloat(bare) : text;
}

function sortOf(section, sorts) {
  const sort = sorts.find((each) => each.startsWith(`${section.id}:`))?.slice(section.id.length + 1);
  return sort ? { column: sort.replace(/^-/, ""), sign: sort.startsWith("-") ? -1 : 1 } : {};
}

function sorted(section, rows, sorts) {
  const { column, sign } = sortOf(section, sorts);
  const heads = [...section.querySelectorAll("th")];
  const at = heads.findIndex((head) => head.textContent === column);
  heads.forEach((head, place) => (head.ariaSort = place !== at ? null : sign < 0 ? "descending" : "ascending"));
  rows.forEach((row, place) => places.has(row) || places.set(row, place));
  const ordered = [...rows].sort((one, other) => places.get(one) - places.get(other));
  if (at < 0) return ordered;
  const compare = (one, other) => {
    if (one === "" || other === "") return (one === "") - (other === "");
    return sign * (typeof one === "number" && typeof other === "number" ? one - other : collator.compare(one, other));
  };
  const valued = ordered.map((row) => [sortValue(row.cells[at]), row]);
  return valued.sort(([one], [other]) => compare(one, other)).map(([, row]) => row);
}

// Returns how many rows match.
function arrangeSection(section, isMatch, sorts) {
  const list = section.querySelector(".rows");
  const rows = sorted(section, [...list.children], sorts);
  if (rows.some((row, place) => row !== list.children[place])) list.append(...rows);
  const most = isMatch ? Math.max(MOST_MATCHES, section.dataset.most) : Number(section.dataset.most);
  const isExpanded = expanded.has(section.id);
  let matches = 0;
  for (const row of rows) {
    row.hidden = Boolean(isMatch) && !isMatch(row);
    matches += !row.hidden;
    row.classList.toggle("extra", matches > most && !isExpanded);
  }
  section.hidden = matches === 0;
  const cut = section.querySelector(".cut");
  if (cut) {
    const [all, first] = [matches, most].map((number) => number.toLocaleString("en"));
    cut.hidden = matches <= most;
    cut.firstElementChild.textContent = isExpanded ? "" : `The first ${first} of ${all} are shown.`;
    cut.lastElementChild.textContent = isExpanded ? `Show the first ${first}` : `Show all ${all}`;
    cut.lastElementChild.ariaExpanded = isExpanded;
  }
  return matches;
}

// The live view also calls it on a page that has just been fetched.
function arrange(page) {
  const choice = chosen();
  const box = page.getElementById("filter");
  const scope = page.getElementById("overview");
  const isMatch = box && matcher(scope, choice);
  let total = 0;
  for (const section of page.querySelectorAll("section")) {
    const isFiltered = isMatch && scope.contains(section);
    const matches = arrangeSection(section, isFiltered ? isMatch : null, choice.sorts);
    if (isFiltered) total += matches;
  }
  if (!box) return;
  const chips = page.getElementById("chips");
  // A status that no row has any longer keeps its chip, or it could not be switched off.
  for (const status of choice.statuses.filter((each) => ![...chips.children].some((chip) => chip.dataset.key === each))) {
    const chip = Object.assign(page.createElement("button"), { className: "chip plain", textContent: status });
    chips.appendChild(chip).dataset.key = status;
  }
  for (const chip of chips.children) chip.ariaPressed = choice.statuses.includes(chip.dataset.key);
  const said = total === 1 ? "1 row matches." : `${total.toLocaleString("en")} rows match.`;
  page.getElementById("matches").textContent = isMatch ? said : "";
}

function showChoice() {
  const box = document.getElementById("filter");
  if (box) box.value = chosen().text;
  arrange(document);
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (target.id !== "filter") return;
  clearTimeout(typing);
  typing = setTimeout(() => choose("filter", [target.value.trim()]), 200);
});

document.addEventListener("click", ({ target }) => {
  const section = target.closest("section");
  const { statuses, sorts } = chosen();
  if (target.matches(".more")) {
    const isFolding = expanded.delete(section.id);
    if (!isFolding) expanded.add(section.id);
    arrange(document);
    if (isFolding) target.scrollIntoView({ block: "nearest" });
  } else if (target.matches(".sort")) {
    const { column, sign } = sortOf(section, sorts);
    const next = column !== target.textContent ? target.textContent : sign > 0 && `-${column}`;
    choose("sort", [...sorts.filter((each) => !each.startsWith(`${section.id}:`)), next && `${section.id}:${next}`]);
  } else if (target.matches("button.chip")) {
    const status = target.dataset.key;
    choose("status", statuses.includes(status) ? statuses.filter((each) => each !== status) : [...statuses, status]);
  }
});

document.addEventListener("DOMContentLoaded", showChoice);
addEventListener("popstate", showChoice);
