const POLL_MILLISECONDS = 1500;
const HISTORY_PAGE = 30;
const DIGITS = 9;
const LONG_TEXT = 400;
const HAS_KEYBOARD = matchMedia("(hover: hover)").matches;

let status; // All that the server says, but for the text.
let item = null; // The text on show. Only this tab's own actions replace it.
let held = []; // Its labels so far, when it may have several.
let several = null;
let options = [];
let selected = -1;
let historyLength = HISTORY_PAGE;
let busy = false;
let latestRequest = 0;
let offline = false;
let finished = false;

const number = (count) => count.toLocaleString("en");
const whole = (share) => `${Math.round(share * 100)}%`;
const named = (labels) => (labels === null ? "skipped" : labels.join(", ") || "no tag");
const breakable = (name) => element("bdi", "", ...name.split(/(?<=_)/).flatMap((part) => [part, element("wbr", "")]));
const folded = (name) =>
  name.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase().replace(/[\s_/-]+/g, " ").trim();

// Talking to the server

function request(path, fields = {}) {
  const view = { random_only: byId("random-only").checked, search: byId("search").value, history: historyLength };
  return call(path, { ...fields, view });
}

// The next text is shown only once the server has stored the decision on this one.
async function act(path, fields) {
  if (busy) return;
  busy = true;
  latestRequest++;
  try {
    const reply = await request(path, fields);
    notify(reply.notice);
    showStatus(reply.status);
    showItem(reply.item);
  } catch (error) {
    notify(path === "decide" ? `Not saved. ${error.message}` : error.message);
  } finally {
    busy = false;
  }
}

async function refresh() {
  if (busy || finished) return;
  const own = ++latestRequest;
  try {
    const reply = await request("next");
    if (own !== latestRequest) return;
    if (offline) notify();
    offline = false;
    showStatus(reply.status);
    if (item === null) showItem(reply.item);
  } catch (error) {
    offline = true;
    if (!finished) notify(error.message);
  }
}

function decide(labels) {
  if (item) act("decide", { key: item.key, labels, picked: item.picked, replaces: item.number });
}

function undo() {
  if (status.last !== null) act("undo", { number: status.last });
}

async function finish() {
  byId("finish").disabled = true;
  notify("Training on the last labels, and saving…");
  try {
    const { summary } = await request("finish");
    finished = true;
    byId("summary").replaceChildren(...summary.map((line) => element("p", "", line)));
    for (const part of [document.querySelector("main"), byId("finish"), byId("files")]) part.hidden = true;
    byId("finished").hidden = false;
    notify();
  } catch (error) {
    notify(error.message);
    byId("finish").disabled = false;
  }
}

// The text and its classes

function showItem(next) {
  item = next;
  held = [...(item?.labels ?? [])];
  if (held.length > 1) several = true;
  const changing = Boolean(item?.number);
  byId("card").className = item?.picked ?? "";
  byId("how").textContent = !item ? ""
    : changing ? `Change this decision. It is now: ${named(item.labels)}`
    : item.picked === "random" ? "Drawn at random to measure the model, so there is no suggestion"
    : status.review ? "Handed over by the model" : "Chosen to teach the model";
  byId("id").textContent = item?.id ?? "";
  byId("text").textContent = item?.text ?? (status.searching
    ? "Looking for rows that the model hands over…" : "No text is left. Press Finish.");
  byId("text").classList.toggle("long", item?.text.length > LONG_TEXT);
  byId("text").scrollTop = 0;
  byId("controls").hidden = !item;
  byId("back").hidden = !changing;
  for (const id of ["skip", "no-tag", "several"]) byId(id).disabled = !item;
  byId("query").value = "";
  listOptions();
  if (item && HAS_KEYBOARD && !(document.activeElement === byId("search") && !changing)) {
    byId("query").focus({ preventScroll: true });
  }
  if (changing) byId("card").scrollIntoView({ block: "nearest" });
}

// Lower is better: the whole name, its start, the starts of its words, any part, its description.
function matchRank(query, { name, description }) {
  const own = folded(name);
  const parts = query.split(" ");
  return [
    own === query,
    own.startsWith(query),
    parts.every((part) => ` ${own}`.includes(` ${part}`)),
    parts.every((part) => own.includes(part)),
    parts.every((part) => `${own} ${folded(description)}`.includes(part)),
  ].indexOf(true);
}

function listOptions() {
  const typed = byId("query").value.trim();
  const chances = new Map(item?.suggestions);
  const [top, topChance] = item?.suggestions[0] ?? [];
  const likeliest = status.tags && topChance < 0.5 ? null : top; // Then "no tag" may be likelier.
  const byChance = (a, b) => (b.chance ?? -1) - (a.chance ?? -1);
  options = status.classes.map(([name, description]) => ({ name, description, chance: chances.get(name) }));
  const few = options.length <= DIGITS;
  if (!few) options.sort((a, b) => byChance(a, b) || a.name.localeCompare(b.name));
  if (typed) {
    options = options.map((option) => ({ ...option, rank: matchRank(folded(typed), option) }))
      .filter((option) => option.rank >= 0).sort((a, b) => a.rank - b.rank);
    // A new class is never selected at first, so that a typing error does not make one.
    selected = options.length ? 0 : -1;
    if (!options.some((option) => option.name.toLowerCase() === typed.toLowerCase())) {
      options.push({ name: typed, description: "", isNew: true });
    }
  } else {
    // With few classes, each keeps its key from text to text.
    options.forEach((option, place) => (option.digit = (few || option.chance >= 0) && place + 1));
    selected = held.length ? -1 : options.findIndex((option) => option.name === likeliest);
  }
  byId("query").placeholder = !status.classes.length ? "Type the name of a class"
    : options[0]?.digit ? "Press a number, or type a class" : "Type a class, or a new one";
  byId("options").scrollTop = 0;
  showOptions();
}

function showOptions() {
  byId("options").replaceChildren(...options.map(optionRow));
  byId("query").setAttribute("aria-activedescendant", selected < 0 ? "" : `option-${selected}`);
  byId("several").setAttribute("aria-pressed", Boolean(several));
  byId("several-labels").hidden = !several;
  byId("confirm").disabled = !held.length;
  byId("held").replaceChildren(...held.map((name) => {
    const chip = element("button", "", element("bdi", "", name), " ×");
    chip.onclick = () => choose({ name });
    return chip;
  }));
  if (!held.length) byId("held").append(element("span", "muted", "Choose every class that applies."));
}

function optionRow(option, place) {
  const hint = !option.isNew ? option.description
    : place === selected ? "Press Enter to make this new class" : "New class";
  const name = element("span", "name", element("b", "", breakable(option.name)), element("bdi", "muted", hint));
  const row = element("li", held.includes(option.name) ? "held" : "", element("kbd", "", option.digit || ""), name);
  const bar = row.appendChild(element("span", "bar"));
  if (option.chance >= 0) bar.appendChild(element("i", "")).style.width = bar.title = whole(option.chance);
  Object.assign(row, { id: `option-${place}`, role: "option", ariaSelected: place === selected });
  row.onclick = (event) => event.detail < 2 && choose(option); // A double click labels one text.
  return row;
}

function choose({ name }) {
  if (!several) return decide([name]);
  held = held.includes(name) ? held.filter((other) => other !== name) : [...held, name];
  byId("query").value = "";
  listOptions();
}

function select(place) {
  selected = Math.max(0, Math.min(place, options.length - 1));
  showOptions();
  byId(`option-${selected}`)?.scrollIntoView({ block: "nearest" });
}

function enter() {
  if (options[selected]) choose(options[selected]);
  else if (byId("query").value.trim()) select(0);
  else if (several && held.length) decide(held);
}

function toggleSeveral() {
  several = !several;
  listOptions();
}

function escape() {
  if (!byId("query").value && item?.number) return act("next");
  byId("query").value = "";
  listOptions();
}

// Progress and history

function showStatus(next) {
  const before = status;
  const changed = (part) => JSON.stringify(before?.[part]) !== JSON.stringify(next[part]);
  status = next;
  several ??= status.several;
  document.querySelector("main").hidden = byId("finish").hidden = false;
  byId("locked").hidden = true;
  byId("title").textContent = status.review ? "review" : "label";
  const skipped = status.skipped ? `, ${number(status.skipped)} skipped` : "";
  byId("counts").textContent = `${number(status.labelled)} labelled${skipped}, ${number(status.left)} left`;
  byId("files").textContent = status.files;
  byId("undo").disabled = status.last === null;
  byId("no-tag").hidden = byId("several").hidden = status.one_label;
  byId("problem").textContent = status.problem ?? "";
  byId("problem").hidden = !status.problem;
  byId("promise").textContent = status.promise;
  byId("promise").className = status.supported ? "good" : "";
  byId("next-test").textContent = status.outlook;
  byId("offer").hidden = status.review;
  byId("flat").hidden = !status.flat || status.supported || byId("random-only").checked;
  byId("older").hidden = status.history.length < historyLength;
  if (changed("curve")) showCurve(status.curve);
  if (changed("history")) byId("history").replaceChildren(...status.history.map(historyRow));
}

function historyRow({ key, excerpt, labels, picked }) {
  const text = Object.assign(element("span", "excerpt", excerpt), { dir: "auto" });
  const label = element("bdi", labels ? "label agrees" : "label", named(labels));
  const button = element("button", "", label, element("small", "muted", picked === "random" ? "random" : ""), text);
  button.onclick = () => act("open", { key });
  return element("li", "", button);
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS(byId("curve").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function showCurve(curve) {
  const last = curve.at(-1);
  byId("figure").hidden = !last;
  byId("no-curve").textContent = last || status.review ? "" : "A curve appears after about 50 labels.";
  if (!last) return;
  const [left, right, top, bottom] = [42, 334, 8, 130];
  const x = (labels) => left + ((right - left) * labels) / last.labels;
  const y = (share) => bottom - (bottom - top) * share;
  const axes = [0, 0.5, 1].flatMap((share) => [
    shape("line", { class: "grid", x1: left, x2: right, y1: y(share), y2: y(share) }),
    shape("text", { x: left - 4, y: y(share) + 4, "text-anchor": "end" }, whole(share)),
  ]);
  axes.push(shape("text", { x: right, y: bottom + 16, "text-anchor": "end" }, `${number(last.labels)} labels`));
  const names = { accuracy: "Accuracy", answered: `Answered at ${percent(status.precision)}` };
  const lines = Object.keys(names).map((series) => {
    const trace = (which) => curve.map((point) => `${x(point.labels)},${y(point[series][which])}`);
    return shape("g", { class: series },
      shape("polygon", { points: [...trace(1), ...trace(2).reverse()].join(" ") }),
      shape("polyline", { points: trace(0).join(" ") }),
      shape("circle", { cx: right, cy: y(last[series][0]), r: 3 }));
  });
  byId("curve").replaceChildren(...axes, ...lines);
  byId("estimates").replaceChildren(...Object.entries(names).map(([series, name]) => {
    const [estimate, low, high] = last[series].map(whole);
    return element("li", "", element("b", series, name), ` about ${estimate} `, element("span", "muted", `(${low} to ${high})`));
  }));
}

// Keys

function actionInHistory(event) {
  const rows = [byId("search"), ...byId("history").querySelectorAll("button")];
  const place = rows.indexOf(event.target);
  if (place < 0) return undefined;
  const leave = () => {
    byId("search").value = "";
    byId("query").focus();
    refresh();
  };
  const moves = { ArrowDown: () => rows[place + 1]?.focus(), ArrowUp: () => rows[place - 1]?.focus(), Escape: leave };
  return moves[event.key] ?? null;
}

function actionOf(event) {
  const inHistory = actionInHistory(event);
  if (inHistory !== undefined) return inHistory;
  const empty = !byId("query").value;
  if (event.ctrlKey || event.metaKey || event.altKey) return empty && event.key === "z" && !event.altKey ? undo : null;
  if (["Enter", " "].includes(event.key) && event.target.matches("button, [type=checkbox]")) return null;
  const scroll = (pages) => () => byId("text").scrollBy(0, pages * 0.85 * byId("text").clientHeight);
  const always = {
    Enter: enter, Escape: escape, PageDown: scroll(1), PageUp: scroll(-1),
    ArrowDown: () => select(selected + 1), ArrowUp: () => select(selected - 1),
  };
  const whileEmpty = { ArrowLeft: undo, ArrowRight: () => decide(null), "/": () => byId("search").focus() };
  if (!status.one_label) Object.assign(whileEmpty, { 0: () => decide([]), "+": toggleSeveral });
  for (const option of options) if (option.digit) whileEmpty[option.digit] = () => choose(option);
  const action = always[event.key] ?? (empty ? whileEmpty[event.key] : null);
  if (!action && event.key.length === 1) byId("query").focus({ preventScroll: true });
  return action;
}

document.addEventListener("keydown", (event) => {
  if (!status || finished || event.isComposing || event.target === byId("token")) return;
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not label texts that nobody has read.
  if (!busy && (!event.repeat || /Up|Down/.test(event.key))) action();
});

const clicks = {
  undo, finish, skip: () => decide(null), "no-tag": () => decide([]), several: toggleSeveral,
  confirm: () => decide(held), back: () => act("next"),
  older: () => ((historyLength += HISTORY_PAGE), refresh()),
};
for (const [id, action] of Object.entries(clicks)) byId(id).onclick = (event) => event.detail < 2 && action();
// A click leaves the focus in the box, so that Enter does not press that button again.
byId("card").onmousedown = (event) => event.target.closest("button, li") && event.preventDefault();
byId("query").oninput = listOptions;
byId("search").oninput = byId("token").oninput = refresh;
byId("random-only").checked = sessionStorage.getItem("random only") === "true";
byId("random-only").onchange = (event) => {
  sessionStorage.setItem("random only", event.target.checked);
  act("next");
};
setInterval(() => document.hidden || refresh(), POLL_MILLISECONDS);
refresh();
