const form = /** @type {HTMLFormElement} */ (document.getElementById("filters"));
const shown = /** @type {HTMLOutputElement} */ (document.getElementById("shown"));

/** @type {(id: string) => string} */
const chosen = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id)).value;

const rows = Array.from(document.querySelectorAll("#commits tbody tr"), (element) => {
  const row = /** @type {HTMLElement} */ (element);
  return { row, words: `${row.dataset.commit} ${row.textContent}`.toLowerCase() };
});

/** @type {() => void} */
function filter() {
  const terms = chosen("search").toLowerCase().split(/\s+/);
  const facets = ["result", "coverage"].map((name) => ({ name, wanted: chosen(name) }));
  for (const { row, words } of rows) {
    const fits = facets.every(({ name, wanted }) => wanted === "" || row.dataset[name] === wanted);
    row.hidden = !(fits && terms.every((term) => words.includes(term)));
  }
  shown.value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length} shown`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
// Without scripts the filters would do nothing, so they appear only now.
form.hidden = false;
filter();
