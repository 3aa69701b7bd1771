"use strict";
// Without this script every row shows, so nothing depends on it.
document.documentElement.classList.add("scripted");

function expand(section, expanded) {
  section.classList.toggle("expanded", expanded);
  section.querySelector(".more")?.setAttribute("aria-expanded", expanded);
}

// Laying out thousands of rows takes seconds, and the first letter typed matches nearly all.
const MOST_MATCHES = 200;

function filterRows() {
  const box = document.getElementById("filter");
  if (!box) return;
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  let isCut = false;
  for (const section of document.querySelectorAll("section")) {
    let matches = 0;
    for (const row of section.querySelector(".rows").children) {
      const text = words.length ? row.textContent.toLowerCase() : "";
      const isMatch = words.every((word) => text.includes(word));
      matches += isMatch;
      row.hidden = words.length > 0 && (!isMatch || matches > MOST_MATCHES);
    }
    section.hidden = matches === 0;
    section.classList.toggle("filtered", words.length > 0);
    total += matches;
    isCut ||= matches > MOST_MATCHES;
  }
  const said = total === 1 ? "1 row matches." : `${total.toLocaleString("en")} rows match.`;
  const cut = isCut ? ` Each section shows its first ${MOST_MATCHES}.` : "";
  document.getElementById("matches").textContent = words.length ? said + cut : "";
}

let typing;
document.addEventListener("input", (event) => {
  if (event.target.id !== "filter") return;
  clearTimeout(typing);
  typing = setTimeout(filterRows, 200);
});

document.addEventListener("click", (event) => {
  const section = event.target.closest(".more")?.closest("section");
  if (!section) return;
  expand(section, !section.classList.contains("expanded"));
  if (!section.classList.contains("expanded")) section.scrollIntoView({ block: "nearest" });
});
