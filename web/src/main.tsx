import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import "@fontsource-variable/inter/wght.css";
import "./design/base.css";
import "./design/controls.css";
import "./design/layout.css";
import { language } from "./i18n/messages";
import { keepWorkerCurrent } from "./push/worker";
import { App } from "./shell/App";
import { applyTheme, savedTheme } from "./shell/Preferences";

document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
applyTheme(savedTheme());
keepWorkerCurrent().catch(console.warn);
createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
