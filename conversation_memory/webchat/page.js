// Comforts only: the form works without them.
const form = document.querySelector("form");
const box = document.querySelector("textarea");

document.getElementById("latest")?.scrollIntoView();
form?.addEventListener("submit", () => {
  document.getElementById("waiting").textContent = "One moment…";
});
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
