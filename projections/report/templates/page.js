"use strict";
// Without this script every row shows, so nothing depends on it.
document.documentElement.classList.add("scripted");

function expand(section, expanded) {
  section.classList.toggle("expanded", expanded);
  section.querySelector(".more")?.setAttribute("aria-expanded", expanded);
}

function filterRows() {
  const box = document.getElementById("filter");
  if (!box) return;
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  let total = 0;
  for (const section of document.querySelectorAll("section")) {
    let matches = 0;
    for (const row of section.querySelector(".rows").children) {
      const text = words.length ? row.textContent.toLowerCase() : "";
      row.hidden = !words.every((word) => text.includes(word));
      matches += !row.hidden;
    }
    section.hidden = matches === 0;
    section.classList.toggle("filtered", words.length > 0);
    total += matches;
  }
  const said = total === 1 ? "1 row matches." : `${total.toLocaleString("en")} rows match.`;
  document.getElementById("matches").textContent = words.length ? said : "";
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
