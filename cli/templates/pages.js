// Served pages arrive ready, and this only tends their filters and steps. In a saved file it also
// does the server's part: it shows the page that the address names, and narrows its lists.

const isSaved = "saved" in document.body.dataset;
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** The parameters that narrow nothing. */
const NOT_FILTERS = ["at", "range", "from", "below", "recorded"];

/** @type {(selector: string, root?: ParentNode) => HTMLElement[]} */
const all = (selector, root = main) => Array.from(root.querySelectorAll(selector));

/** @type {(tag: string, text: string, attributes?: Record<string, string>) => HTMLElement} */
function element(tag, text, attributes = {}) {
  const made = document.createElement(tag);
  made.textContent = text;
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** @type {() => {page: string, params: URLSearchParams}} */
function here() {
  const served = location.pathname.replace(/.*\//, "") + location.search;
  const [page, ...query] = (isSaved ? location.hash.slice(1) : served).split("?");
  return { page: page || "overview", params: new URLSearchParams(query.join("?")) };
}

/** The present address, with one parameter changed, on `page`.
 * @type {(key: string, value: string, page?: string) => string} */
function changed(key, value, page = here().page) {
  const { params } = here();
  for (const stale of [key, "from", "below", "recorded"]) params.delete(stale);
  if (value) params.set(key, value);
  return `${isSaved ? "#" : ""}${page}?${params}`;
}

/** Sets each menu from the address, and shows any other filter as a link that removes it.
 * @type {(form: HTMLElement) => void} */
function tendFilters(form) {
  const { params } = here();
  const fields = /** @type {HTMLInputElement[]} */ (all("[name]", form));
  for (const key of new Set(params.keys())) {
    const [values, field] = [params.getAll(key), fields.find((it) => it.name === key)];
    if (field && values.length === 1) field.value = values[0];
    if (!field?.value && !NOT_FILTERS.includes(key)) {
      const attributes = { href: changed(key, ""), class: "chip", title: "Remove this filter" };
      form.append(element("a", `${key}: ${values.join(" or ")}`, attributes));
    }
  }
  for (const field of fields) {
    field.addEventListener("change", () => {
      sessionStorage.setItem("focus", field.name);
      location.assign(changed(field.name, field.value));
      // Back may bring this very page out of the browser's memory.
      addEventListener("pageshow", () => Object.assign(field, { value: params.get(field.name) ?? "" }));
    });
  }
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
  fields.find((field) => field.name === sessionStorage.getItem("focus"))?.focus();
  sessionStorage.removeItem("focus");
}

/** @type {() => number} */
const stepNow = () => Number(here().params.get("step")) || 1;

/** Opens the step that the address names.
 * @type {() => void} */
function showStep() {
  const steps = /** @type {HTMLDetailsElement[]} */ (all(".steps details"));
  for (const [index, step] of steps.entries()) step.open = index + 1 === stepNow();
  for (const output of all(".stepper output")) output.textContent = `Step ${stepNow()} of ${steps.length}`;
}

/** @type {(number: number) => void} */
function goToStep(number) {
  const summary = all(".steps summary")[number - 1];
  if (!summary || number === stepNow()) return;
  history.pushState(null, "", changed("step", String(number)));
  showStep();
  summary.parentElement?.scrollIntoView({ block: "nearest" });
}

/** @type {(steps: HTMLElement) => void} */
function tendSteps(steps) {
  const [stepper, back, on] = [element("p", "", { class: "stepper" }), element("button", "← Earlier"), element("button", "Later →")];
  back.addEventListener("click", () => goToStep(stepNow() - 1));
  on.addEventListener("click", () => goToStep(stepNow() + 1));
  stepper.append(back, on, element("output", ""));
  steps.before(stepper);
  for (const [index, summary] of all("summary", steps).entries()) {
    summary.addEventListener("click", (event) => {
      event.preventDefault();
      goToStep(index + 1);
    });
  }
  showStep();
}

/** One request searches only so far back, so this asks for more until a page is full.
 * @type {(list: HTMLElement) => Promise<void>} */
async function searchOn(list) {
  const [rows, output] = [all("ol", list)[0], all("output", list)[0]];
  const next = /** @type {HTMLAnchorElement | undefined} */ (all("[data-unfinished]", list)[0]);
  while (next?.isConnected && rows.children.length < Number(list.dataset.rows)) {
    output.textContent = `${rows.children.length} found so far. Searching…`;
    const reply = await fetch(next.href).catch(() => undefined);
    if (!reply?.ok) break;
    const more = new DOMParser().parseFromString((await reply.text()).replace(/<style.*?<\/style>/s, ""), "text/html");
    rows.append(...all(".list > ol > li", more));
    const link = all("[data-unfinished]", more)[0]?.getAttribute("href");
    if (link) next.href = link;
    else next.remove();
  }
  if (next) output.textContent = `${rows.children.length} found${next.isConnected ? " so far" : ""}`;
  addCopyButtons();
}

/** @type {() => void} */
function addCopyButtons() {
  for (const command of all(".command:not(:has(+ .copy))")) {
    const button = element("button", "Copy", { class: "copy" });
    button.addEventListener("click", async () => {
      getSelection()?.selectAllChildren(command);
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    });
    command.after(button);
  }
}

/** @type {() => void} */
function tend() {
  const { page, params } = here();
  for (const link of all("header nav a", document)) {
    const isHere = link.getAttribute("href")?.replace(/^#|\?.*/g, "") === page;
    link.ariaCurrent = isHere ? "page" : null;
  }
  searchBox.value = page === "search" ? (params.get("q") ?? "") : "";
  all(".filters").forEach(tendFilters);
  all(".steps").forEach(tendSteps);
  all(".list").forEach(searchOn);
  addCopyButtons();
}

/** @typedef {{html: string, title: string}} Page */
/** @typedef {{node: HTMLElement, tags: URLSearchParams, words: string}} Row */

const overview = { html: isSaved ? main.innerHTML : "", title: "Overview" };
/** The lists that have been read, each with its rows taken out.
 * @type {Map<string, Page & {rows: Row[]}>} */
const lists = new Map();

/** @type {(address: string) => Page & {rows: Row[]}} */
function saved(address) {
  const known = lists.get(address);
  if (known) return known;
  const [held, parsed] = [document.getElementById(address), document.createElement("template")];
  parsed.innerHTML = held?.textContent ?? "";
  const rows = all("[data-tags]", parsed.content).map((node) => {
    node.remove();
    return { node, tags: new URLSearchParams(node.dataset.tags), words: (node.dataset.words ?? "").toLowerCase() };
  });
  const page = { html: parsed.innerHTML, title: held?.dataset.title ?? "", rows };
  if (rows.length > 0) lists.set(address, page);
  return page;
}

/** The address under which the file holds a page. An id may be short, if it begins only one.
 * @type {(page: string, params: URLSearchParams) => string} */
function heldAs(page, params) {
  const id = params.get("id");
  let address = page === "statistics" ? `${page}?by=${params.get("by") ?? "question"}` : page;
  if (id) address = `${page}?${new URLSearchParams({ id })}`;
  if (document.getElementById(address)?.localName === "noscript") return address;
  const begun = id ? all("noscript", document).filter((it) => it.id.startsWith(address.toLowerCase())) : [];
  return begun.length === 1 ? begun[0].id : "missing";
}

/** Fills a list with the rows that have one of the values of each tag, and every word.
 * @type {(list: HTMLElement, params: URLSearchParams) => void} */
function narrow(list, params) {
  const [name, size] = [list.dataset.list ?? "", Number(list.dataset.rows)];
  const terms = (params.get("q") ?? "").toLowerCase().split(/\s+/);
  const keys = [...params.keys()].filter((key) => key !== "q" && !NOT_FILTERS.includes(key));
  const rows = saved(name).rows.filter(
    ({ tags, words }) =>
      keys.every((key) => params.getAll(key).some((value) => tags.has(key, value))) &&
      terms.every((term) => words.includes(term)),
  );
  const from = Math.max(0, Number(params.get("from")) || 0);
  const shown = rows.slice(from, from + size);
  all("ol", list)[0].replaceChildren(...shown.map(({ node }) => node.cloneNode(true)));
  const [first, last, total] = [from + 1, from + shown.length, rows.length].map((it) => it.toLocaleString("en"));
  const pager = all(".pager", list)[0];
  pager.replaceChildren(element("output", shown.length > 0 ? `${first}–${last} of ${total}` : "None"));
  /** @type {(text: string, rel: string, to: number) => void} */
  const turn = (text, rel, to) => pager.append(element("a", text, { rel, href: changed("from", String(to), name) }));
  if (from > 0) turn("Previous", "prev", Math.max(0, from - size));
  if (from + size < rows.length) turn("Next", "next", from + size);
}

/** Says whether a commit that has no page is in the audit.
 * @type {(id: string) => void} */
function explainMissing(id) {
  const rows = id.length < 4 ? [] : saved("commits").rows.filter(({ words }) => words.startsWith(id.toLowerCase()));
  all("ol")[0].append(...rows.map(({ node }) => node.cloneNode(true)));
  for (const untrue of all(rows.length > 0 ? "[data-unless-audited]" : "[data-if-audited]")) untrue.remove();
}

/** @type {() => void} */
function showSaved() {
  const { page, params } = here();
  const address = page === "overview" ? page : heldAs(page, params);
  const { html, title } = address === "overview" ? overview : saved(address);
  main.innerHTML = html;
  document.title = `${title} · ${document.body.dataset.project} · Docket`;
  for (const list of all(".list")) narrow(list, params);
  if (address === "missing") explainMissing(params.get("id") ?? "");
  main.focus({ preventScroll: true });
  tend();
  scrollTo(0, Number(history.state));
}

const searchBox = /** @type {HTMLInputElement} */ (all("search input", document)[0]);

if (isSaved) {
  searchBox.form?.addEventListener("submit", (event) => {
    event.preventDefault();
    location.hash = `search?${new URLSearchParams({ q: searchBox.value })}`;
  });
  // The browser would scroll back before the page is there.
  history.scrollRestoration = "manual";
  for (const kind of ["click", "scrollend"]) addEventListener(kind, () => history.replaceState(scrollY, ""));
  addEventListener("hashchange", showSaved);
  showSaved();
} else {
  addEventListener("popstate", showStep);
  // After a ruling, the reader is where they were.
  addEventListener("submit", () => sessionStorage.setItem("scrolled", String(scrollY)));
  if (all("[role=status]").length > 0) scrollTo(0, Number(sessionStorage.getItem("scrolled")));
  tend();
}

addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (isTyping || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "ArrowLeft") goToStep(stepNow() - 1);
  if (event.key === "ArrowRight") goToStep(stepNow() + 1);
  if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
  }
});
