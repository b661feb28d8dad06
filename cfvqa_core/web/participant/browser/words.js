// The page's words, which come from the catalogue's `page` tables.

let words; // { language, strings }

const t = (key, values) => words.strings[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const number = (value, style) => new Intl.NumberFormat(words.language, style).format(value);
