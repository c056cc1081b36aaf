const PAUSE_MILLISECONDS = 150;
const SLOW_MILLISECONDS = 1500;
const GIVE_UP_MILLISECONDS = 15000;
const POLL_MILLISECONDS = 2000;
const USUAL_SHORTLIST = 0.95;
const TERMS_SHOWN = 5;
const FAINTEST = 0.03;

let model; // What /model last said.
let failure; // Why the last refresh gave no answer.
let inFlight; // Aborts the refresh that is under way.
let pause;

const isCurrent = (description) => JSON.stringify(description) === JSON.stringify(model);

function describe(description) {
  if (isCurrent(description)) return;
  model = description;
  byId("about").textContent =
    `${model.model ? `Model ${model.model}: ` : ""}${model.classes.length.toLocaleString("en")} classes, ` +
    `learnt from ${model.rows.toLocaleString("en")} labelled rows.`;
  const promise = (level) =>
    `${percent(level)}${model.per_class ? " for each class" : ""}: ` +
    (model.coverage[level] ? `answers ${Math.round(model.coverage[level] * 100)}%` : "not supported");
  const others = Object.keys(model.coverage).map(Number).filter((level) => level !== model.precision);
  const chosen = byId("precision").value;
  byId("precision").replaceChildren(
    new Option(model.precision ? `${promise(model.precision)} (default)` : "No promise", ""),
    ...others.map((level) => new Option(promise(level), level, false, `${level}` === chosen)),
  );
}

function marked(text, weight, strongest) {
  const mark = element("mark", weight > 0 ? "for" : "against", text);
  mark.title = signed(weight);
  mark.style.setProperty("--strength", Math.min(1, Math.abs(weight) / strongest));
  return mark;
}

// The text with its words marked, and the strongest of them on each side.
function evidence({ words, segments }, headings) {
  const strongest = segments.reduce((most, s) => Math.max(most, Math.abs(s.weight)), 1e-9);
  const text = Object.assign(element("p", "marked"), { dir: "auto" });
  for (const { text: piece, weight } of segments) {
    text.append(Math.abs(weight) / strongest < FAINTEST ? piece : marked(piece, weight, strongest));
  }
  const sides = [1, -1].map((sign, side) => {
    const terms = words.filter((word) => word.weight * sign >= 0.005);
    terms.sort((a, b) => (b.weight - a.weight) * sign);
    const rows = terms.slice(0, TERMS_SHOWN).map(({ term, weight }) =>
      element("li", "", element("bdi", "", marked(term, weight, strongest)), element("span", "muted number", signed(weight))),
    );
    const [stance, label] = headings[side];
    return element("div", "", element("h3", "", `${stance} `, element("bdi", "", spelt(label))), element("ul", "", ...rows));
  });
  return element("div", "evidence", text, element("div", "sides", ...sides));
}

function showWords(answer) {
  const blocks = answer.labels.map((own) => {
    const block = evidence(own, [["For", own.label], ["Against", own.label]]);
    const withheld = answer.prediction?.length && !answer.prediction.includes(own.label);
    const remark = element("span", "muted", withheld ? " (guessed, but not sure enough to give)" : "");
    block.prepend(element("h2", "", element("bdi", "", spelt(own.label)), remark));
    return block;
  });
  if (!blocks.length && answer.words.length) {
    blocks.push(evidence(answer, [["For", answer.guess], ["For", answer.runner_up]]));
  }
  byId("words").replaceChildren(...blocks);
  byId("no-words").hidden = blocks.length > 0;
  byId("own-words").hidden = !answer.own_words;
}

function showExamples({ neighbors, guess }) {
  const rows = neighbors.map(({ id, label, similarity, text }) => {
    const agrees = spelt(label) === spelt(guess) || [label].flat().some((one) => [guess].flat().includes(one));
    const chip = element("bdi", agrees ? "label agrees" : "label", spelt(label));
    const nearness = element("span", "muted number", `similarity ${similarity.toFixed(2)}`);
    const row = element("li", "", element("div", "heading", element("span", "", chip, element("bdi", "muted", id)), nearness));
    if (text !== null) row.append(Object.assign(element("p", "", text), { dir: "auto" }));
    return row;
  });
  byId("examples").replaceChildren(...rows);
  const withheld = neighbors.some(({ text }) => text === null);
  byId("no-examples").textContent = !neighbors.length
    ? "No labelled example resembles this text."
    : withheld ? "This service does not show the examples' texts." : "";
}

function showShortlist({ prediction, shortlist }) {
  const labels = (prediction === null && shortlist) || [];
  byId("shortlist").hidden = !labels.length;
  byId("shortlist-share").textContent = percent(model.shortlist ?? USUAL_SHORTLIST);
  byId("choices").replaceChildren(...labels.map((label) => element("li", "label", element("bdi", "", label))));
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
  showShortlist(answer);
  showWords(answer);
  showExamples(answer);
}

async function explain(signal) {
  const request = { text: byId("text").value, precision: Number(byId("precision").value) || null };
  if (!request.text.trim()) return undefined;
  const answer = await call("explain", request, signal);
  if (answer.prediction !== null || answer.shortlist || !model.has_shortlists) return answer;
  return call("explain", { ...request, shortlist: USUAL_SHORTLIST }, signal);
}

function settle(answer, error) {
  if (answer) show(answer);
  byId("answer").hidden = !answer;
  byId("answer").ariaBusy = false;
  notify(error?.message ?? answer?.shortfall);
  failure = error;
}

async function refresh() {
  inFlight?.abort();
  const { signal: outdated } = (inFlight = new AbortController());
  const signal = AbortSignal.any([outdated, AbortSignal.timeout(GIVE_UP_MILLISECONDS)]);
  const slow = setTimeout(() => {
    if (!outdated.aborted) settle(undefined, new Error("The service has not answered yet."));
  }, SLOW_MILLISECONDS);
  let answer, error;
  try {
    do {
      describe(await call("model", null, signal));
      answer = await explain(signal);
    } while (answer && answer.model !== model.model); // It was reloaded between the two.
  } catch (caught) {
    [answer, error] = [undefined, caught];
  }
  clearTimeout(slow);
  if (outdated.aborted) return; // The text has changed since.
  inFlight = undefined;
  settle(answer, error);
}

// Notices a new model, and a service that has stopped or come back, while nobody types.
async function poll() {
  if (!document.hidden && !inFlight && !(failure instanceof TokenError)) {
    const unchanged = await call("model", null, AbortSignal.timeout(POLL_MILLISECONDS)).then(isCurrent, () => false);
    if ((failure || !unchanged) && !inFlight) await refresh();
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

document.addEventListener("input", () => {
  inFlight?.abort();
  byId("answer").ariaBusy = true;
  clearTimeout(pause);
  pause = setTimeout(refresh, PAUSE_MILLISECONDS);
});
refresh().then(() => setTimeout(poll, POLL_MILLISECONDS));
