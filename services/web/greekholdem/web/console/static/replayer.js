// Steps through a hand. The server has drawn every step, so this only chooses which one shows.

const frames = [...document.querySelectorAll(".frame")];
const list = document.querySelector(".steps");
const steps = [...list.querySelectorAll("button")];
const [position, back, next, caption] = ["position", "back", "next", "caption"].map((id) =>
  document.getElementById(id),
);

function show(wanted) {
  const at = Math.max(0, Math.min(wanted, frames.length - 1));
  frames.forEach((frame, index) => (frame.hidden = index !== at));
  steps.forEach((step, index) => (step.ariaCurrent = index === at ? "step" : null));
  caption.replaceChildren(...steps[at].cloneNode(true).childNodes);
  position.value = at;
  back.disabled = at === 0;
  next.disabled = at === frames.length - 1;
  list.scrollTop = steps[at].offsetTop - list.clientHeight / 2;
}

const move = (by) => show(position.valueAsNumber + by);

back.addEventListener("click", () => move(-1));
next.addEventListener("click", () => move(1));
position.addEventListener("input", () => move(0));
steps.forEach((step, index) => step.addEventListener("click", () => show(index)));
document.addEventListener("keydown", ({ key, target }) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (by && !target.matches("input")) move(by);
});
show(0);
