import { Languages, Monitor, Moon, Sun } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Button, IconButton } from "../design/buttons";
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
  const { icon, next } = themes[theme];
  const [other, name] = language === "zh" ? (["en", "English"] as const) : (["zh", "中文"] as const);
  const turn = (): void => {
    localStorage.setItem(KEY, next);
    applyTheme(next);
    setTheme(next);
  };
  return (
    <div className="row">
      <IconButton icon={icon} label={t[theme]} onClick={turn} />
      <Button className="quiet" icon={Languages} label={name} onClick={() => chooseLanguage(other)} />
    </div>
  );
}
