const PAUSE_MILLISECONDS = 150;
const TERMS_SHOWN = 5;
const FAINTEST = 0.03;

let described = false;
let latest = 0;
let timer;

function describe(model) {
  described = true;
  byId("about").textContent =
    `${model.classes.length.toLocaleString("en")} classes, ` +
    `learnt from ${model.rows.toLocaleString("en")} labelled rows.`;
  const levels = Object.keys(model.coverage).map(Number).filter((p) => p !== model.precision);
  const usual = model.precision ? `${percent(model.precision)} (default)` : "No promise";
  byId("precision").replaceChildren(
    new Option(usual, ""),
    ...levels.map((level) => new Option(percent(level), level)),
  );
}

function showWords(answer) {
  const strongest = answer.segments.reduce((most, s) => Math.max(most, Math.abs(s.weight)), 1e-9);
  const pieces = document.createDocumentFragment();
  for (const { text, weight } of answer.segments) {
    const strength = Math.abs(weight) / strongest;
    const mark = element("mark", weight > 0 ? "for" : "against", text);
    mark.title = signed(weight);
    mark.style.setProperty("--strength", strength);
    pieces.append(strength < FAINTEST ? text : mark);
  }
  byId("marked").replaceChildren(pieces);
  byId("guess").textContent = spelt(answer.guess);
  byId("rival").textContent = spelt(answer.runner_up ?? "another label");
  byId("sides").hidden = !answer.words.length;
  for (const [side, sign] of [["for", 1], ["against", -1]]) {
    const terms = answer.words.filter((word) => word.weight * sign >= 0.005);
    terms.sort((a, b) => (b.weight - a.weight) * sign);
    const rows = terms.slice(0, TERMS_SHOWN).map(({ term, weight }) => {
      const mark = element("mark", side, term);
      mark.style.setProperty("--strength", Math.min(1, Math.abs(weight) / strongest));
      return element("li", "", element("bdi", "", mark), element("span", "muted number", signed(weight)));
    });
    byId(side).replaceChildren(...rows);
  }
}

function showExamples({ neighbors, guess }) {
  const rows = neighbors.map(({ id, label, similarity, text }) => {
    const agrees = spelt(label) === spelt(guess) ? "label agrees" : "label";
    const name = element("span", "", element("bdi", agrees, spelt(label)), element("bdi", "muted", id));
    const nearness = element("span", "muted number", `similarity ${similarity.toFixed(2)}`);
    const row = element("li", "", element("div", "heading", name, nearness));
    if (text !== null) row.append(Object.assign(element("p", "", text), { dir: "auto" }));
    return row;
  });
  byId("examples").replaceChildren(...rows);
  const withheld = neighbors.some(({ text }) => text === null);
  byId("no-examples").textContent = !neighbors.length
    ? "No labelled example resembles this text."
    : withheld ? "This service does not show the examples' texts." : "";
}

function show(answer) {
  const abstained = answer.prediction === null;
  const status = answer.pinned ? "Answered: pinned by a correction" : "Answered";
  const guess = answer.confidence ? `${spelt(answer.guess)}?` : "No answer";
  byId("answer").classList.toggle("abstained", abstained);
  byId("status").textContent = abstained ? `Abstained: ${answer.reason}` : status;
  byId("decision").textContent = abstained ? guess : spelt(answer.prediction);
  byId("confidence").textContent = percent(answer.confidence);
  byId("gauge").style.width = `${answer.confidence * 100}%`;
  showWords(answer);
  showExamples(answer);
}

async function refresh() {
  const turn = ++latest;
  let answer, complaint;
  try {
    if (!described) describe(await call("model"));
    const text = byId("text").value;
    const precision = Number(byId("precision").value) || null;
    if (text.trim()) answer = await call("explain", { text, precision });
  } catch (error) {
    complaint = error.message;
  }
  if (turn !== latest) return; // The text has changed since.
  if (answer) show(answer);
  byId("answer").hidden = !answer;
  notify(complaint ?? answer?.shortfall);
}

document.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(refresh, PAUSE_MILLISECONDS);
});
refresh();
