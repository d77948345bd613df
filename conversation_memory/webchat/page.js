// Comforts only: the form works without them.
const form = document.querySelector("form");
const box = document.querySelector("textarea");

document.getElementById("latest")?.scrollIntoView();
form?.addEventListener("submit", () => {
  const waiting = document.getElementById("waiting");
  waiting.textContent = waiting.dataset.text;
});
// Back may bring the page from the browser's memory, with a question that has since been answered.
addEventListener("pageshow", (event) => event.persisted && location.replace(location.href));
box?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    form.requestSubmit(form.querySelector("[value=send]"));
  }
});

// A half-written answer survives a reload, in this tab alone, until the interview moves on.
const place = location.pathname;
const [step, draft] = JSON.parse(sessionStorage.getItem(place) ?? "[]");
if (box && step === form.dataset.step) {
  box.value ||= draft;
} else if (!form?.dataset.step.includes("confirm")) {
  sessionStorage.removeItem(place);
}
if (form?.dataset.step.endsWith("question")) {
  box.addEventListener("input", () => sessionStorage.setItem(place, JSON.stringify([form.dataset.step, box.value])));
}
