// Scroll to the top of the page whenever the value changes.
export default function ({ parentElement, data }) {
  if (parentElement.lastValue !== data.value) document.querySelector("[data-testid=stMain]")?.scrollTo({ top: 0 });
  parentElement.lastValue = data.value;
}
