// Offer one check at a time. Each is saved before the next is shown, and can be undone.

const NOTHING_LEFT = {
  first: "Nothing urgent is left. To go through the rest, show True answers or Verdicts.",
  answers: "There is no true answer left to check.",
  verdicts: "There is no verdict left to check.",
  done: "There is nothing more that you have checked.",
};

const isVerdict = (check) => "reply" in check;
const nameOf = (check) => JSON.stringify([check.item, check.reply]);

function inWords(check, value) {
  if (value === null) return "nothing";
  if (isVerdict(check)) return value ? "right" : "wrong";
  return value === "" ? "the picture does not tell" : `“${value}”`;
}

async function call(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server cannot be reached. Try again, or reload the page.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

class Checking {
  constructor({ route, query, wanted }) {
    Object.assign(this, { route, query, wanted, queue: [], history: [], left: 0, busy: false });
    this.stage = el("div", { class: "stage" });
    this.form = el("div", { class: "form" });
    this.status = el("p", { class: "status", role: "status" });
    this.root = el("div", { class: "checking", tabindex: "-1", onkeydown: (event) => this.press(event) },
      this.stage, el("div", {}, this.form, this.status));
    this.act(async () => {});
  }

  // Presses that come while one is under way are dropped, since they were meant for another check.
  async act(change) {
    if (this.busy) return;
    this.busy = true;
    try {
      this.status.textContent = (await change()) ?? "";
      this.status.classList.remove("error");
      if (!this.queue.length) await this.fetchMore();
      await this.draw();
    } catch (error) {
      this.status.textContent = error.message;
      this.status.classList.add("error");
    } finally {
      this.busy = false;
    }
  }

  async fetchMore() {
    this.keys = new Map();
    this.form.replaceChildren(el("p", {}, "Finding what to check…"));
    const seen = new Set(this.history.map(({ check }) => nameOf(check)));
    const { total, checks } = await (await call(`${this.route}?${this.query}&passed=${seen.size}`)).json();
    this.queue = checks.filter((check) => !seen.has(nameOf(check)));
    this.left = total - (checks.length - this.queue.length);
  }

  save(check, value) {
    const given = isVerdict(check) ? { truth: check.truth, reply: check.reply, right: value } : { answer: value };
    return call(`${this.route}/${check.item}`, { method: "PUT", body: JSON.stringify(given) });
  }

  // `value` is undefined to skip, and null to take back what was given earlier.
  give(value) {
    this.act(async () => {
      const [check, ...rest] = this.queue;
      const saved = value !== undefined;
      if (saved) await this.save(check, value);
      this.history.push({ check, saved, queue: this.queue, left: this.left });
      // A verdict on this question may rest on the old true answer, so it waits for the next batch.
      this.queue = saved && !isVerdict(check) ? rest.filter((each) => each.item !== check.item) : rest;
      this.left -= 1;
      if (!saved) return "Skipped.";
      return value === null ? "Taken back." : `Saved: ${inWords(check, value)}.`;
    });
  }

  undo() {
    this.act(async () => {
      const { check, saved, queue, left } = this.history.at(-1);
      if (saved) await this.save(check, check.given);
      this.history.pop();
      Object.assign(this, { queue, left });
      return "Undone.";
    });
  }

  picture(check) {
    check.picture ??= el("img", { src: `${this.route}/${check.item}/picture`, alt: "The picture that the question is about" });
    return check.picture;
  }

  async draw() {
    const [check] = this.queue;
    this.queue.slice(1, 4).forEach((each) => this.picture(each));
    const shown = check && (await this.picture(check).decode().then(() => check.picture, () => "This picture cannot be shown."));
    this.stage.replaceChildren(shown ?? "");
    this.stage.hidden = !check;
    this.keys = new Map();
    this.field = null;
    const undo = this.button("Undo", "←", () => this.undo(), !this.history.length);
    const content = check ? this.checkForm(check, undo) : [el("h2", {}, NOTHING_LEFT[this.wanted]), el("div", { class: "row quiet" }, undo)];
    this.form.replaceChildren(...content.filter(Boolean));
    (check?.options?.length === 0 ? this.field : this.root).focus({ preventScroll: true });
  }

  checkForm(check, undo) {
    const task = isVerdict(check) ? "Is this reply right?" : "What is the true answer?";
    const isGiven = check.given !== null;
    return [
      el("p", { class: "task" }, el("b", {}, task), ` ${this.left.toLocaleString("en")} left`),
      el("h2", {}, check.question),
      ...(isVerdict(check) ? this.verdictForm(check) : this.answerForm(check)),
      isGiven && el("p", {}, `You said: ${inWords(check, check.given)}.`),
      el("div", { class: "row quiet" }, undo,
        this.button("Skip", "→", () => this.give(undefined)),
        !isVerdict(check) && this.button("Cannot tell", "?", () => this.give("")),
        isGiven && this.button("Take back", "Delete", () => this.give(null))),
    ];
  }

  verdictForm(check) {
    return [
      el("dl", {}, el("dt", {}, "True answer"), el("dd", {}, check.shownTruth), el("dt", {}, "Reply"), el("dd", { tabindex: "0" }, check.reply)),
      el("div", { class: "row" }, this.button("Right", "Y", () => this.give(true)), this.button("Wrong", "N", () => this.give(false))),
    ];
  }

  answerForm(check) {
    const label = check.options.length ? "Another answer" : check.kept ? `Type an answer, or keep “${check.kept}”` : "Type the answer";
    this.field = el("input", { maxlength: "20000", autocomplete: "off", autocapitalize: "off" });
    const submit = (event) => {
      event.preventDefault();
      const answer = this.field.value.trim() || check.kept;
      if (answer) this.give(answer);
    };
    return [
      el("div", { class: "row" }, check.options.map(([key, answer]) => this.button(answer, key, () => this.give(answer)))),
      el("form", { onsubmit: submit }, el("label", {}, label, this.field), el("button", {}, "Save", el("kbd", {}, "Enter"))),
    ];
  }

  button(label, key, press, disabled = false) {
    if (!disabled) this.keys.set(key.toUpperCase(), press);
    // The second click of a double click would answer the next check.
    const onclick = (event) => event.detail < 2 && press();
    return el("button", { type: "button", disabled, onclick }, label, el("kbd", {}, key));
  }

  press(event) {
    const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
    if (!isUndo && (event.ctrlKey || event.metaKey || event.altKey)) return;
    const key = isUndo ? "←" : ({ ArrowLeft: "←", ArrowRight: "→" }[event.key] ?? event.key.toUpperCase());
    const isTyping = event.target === this.field && (this.field.value || /^\w$/.test(key));
    if (isTyping || !this.keys.has(key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) this.keys.get(key)();
  }
}

export default function ({ parentElement, data }) {
  // Streamlit runs this again whenever it reconnects, and what can be undone must outlast that.
  const list = `${data.route}?${data.query}`;
  if (parentElement.list === list) return;
  parentElement.list = list;
  parentElement.querySelector(".checking")?.remove();
  parentElement.append(new Checking(data).root);
}
