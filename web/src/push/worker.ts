import { language } from "../i18n/messages";

/** An iPad calls itself a Mac. */
export const isApple = /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1;
export const isInstalled = matchMedia("(display-mode: standalone)").matches;

export function deviceName(): string {
  const first = (names: string[]): string | undefined => names.find((it) => navigator.userAgent.includes(it));
  const browser = first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge");
  const system = first(["iPhone", "Android", "Windows", "Linux"]) ?? (isApple ? "iPad" : first(["Mac"]));
  return [system, browser].filter(Boolean).join(" · ") || "Browser";
}

/** The worker cannot read the page's storage, so its address tells it what it needs. */
export async function register(): Promise<ServiceWorkerRegistration> {
  await navigator.serviceWorker.register(
    `/worker.js?${new URLSearchParams({ language, name: deviceName() })}`,
  );
  return navigator.serviceWorker.ready;
}

/** An ordinary tab has no worker until it asks for notifications. */
export async function keepWorkerCurrent(): Promise<void> {
  if ("serviceWorker" in navigator && (isInstalled || (await navigator.serviceWorker.getRegistration())))
    await register();
}
