// The second click of a double click would land on whatever took the button's place.
window.cfvqaOnce ??= (event) => {
  if (event.detail > 1 && event.target.closest?.('[class*="st-key-once-"]')) event.stopPropagation();
};
document.addEventListener("click", window.cfvqaOnce, true);
