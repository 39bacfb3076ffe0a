import { Languages, Monitor, Moon, Sun } from "lucide-react";
import { useState, type ReactNode } from "react";
import { chooseLanguage, language, messages } from "../i18n/messages";

const t = messages({
  system: ["Theme: system", "主题：跟随系统"],
  light: ["Theme: light", "主题：浅色"],
  dark: ["Theme: dark", "主题：深色"],
});

const KEY = "abide.theme";
const themes = {
  system: { icon: Monitor, next: "light" },
  light: { icon: Sun, next: "dark" },
  dark: { icon: Moon, next: "system" },
} as const;
type Theme = keyof typeof themes;

export function savedTheme(): Theme {
  const saved = localStorage.getItem(KEY);
  return saved === "light" || saved === "dark" ? saved : "system";
}

export function applyTheme(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
}

export function Preferences(): ReactNode {
  const [theme, setTheme] = useState(savedTheme);
  const { icon: Icon, next } = themes[theme];
  return (
    <div className="row">
      <button
        className="quiet"
        aria-label={t[theme]}
        title={t[theme]}
        onClick={() => {
          localStorage.setItem(KEY, next);
          applyTheme(next);
          setTheme(next);
        }}
      >
        <Icon />
      </button>
      <button className="quiet" onClick={() => chooseLanguage(language === "zh" ? "en" : "zh")}>
        <Languages />
        {language === "zh" ? "English" : "中文"}
      </button>
    </div>
  );
}
