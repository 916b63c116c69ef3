// The page's language, and its words in that language.
import en from "./words-en.js";
import zh from "./words-zh.js";

export const language =
  localStorage.getItem("samesay-language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export const t = language === "zh" ? zh : en;

export const percent = new Intl.NumberFormat(t.locale, { style: "percent" }).format;

export function switchLanguage() {
  localStorage.setItem("samesay-language", language === "zh" ? "en" : "zh");
  location.reload();
}
