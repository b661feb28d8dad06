// The page's words, which come from the catalogue's `page` tables.

let words; // { language, strings }, where strings are by language and then by key

const t = (key, values) => words.strings[words.language][key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const formatNumber = (value, style) => new Intl.NumberFormat(words.language, style).format(value);

function useLanguage(language) {
  if (language in words.strings) words.language = language;
  document.documentElement.lang = words.language;
  document.documentElement.dir = t("language.direction");
  document.title = t("name");
}
