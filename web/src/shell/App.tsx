import { QueryClientProvider } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { useEffect, useSyncExternalStore, type ReactNode } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { Inspector } from "../content/Inspector";
import { LinkButton } from "../design/buttons";
import { Boundary, Empty, later, Loaded, Loading, Problem, Spinner } from "../design/feedback";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { PasteLink } from "../push/PasteLink";
import { host } from "../wire/host";
import { cache, useReading } from "../wire/readings";
import { Gate } from "./Gate";
import { AreaTabs, Navigation } from "./Navigation";
import { areas } from "./pages";
import "./shell.css";

const t = messages({
  signIn: ["Sign in to Abide", "登录 Abide"],
  signInHow: [
    "Run this on the machine where Abide is installed. It opens a link that signs this browser in.",
    "在安装了 Abide 的机器上运行下面的命令，它会打开一个用于登录的链接。",
  ],
  signInElsewhere: [
    "For another device, add --print and open the link there. Each link works once.",
    "如需在其他设备登录，请加上 --print 并在该设备上打开链接。每个链接只能使用一次。",
  ],
  otherBuild: ["This page is from another build", "此页面来自另一个版本"],
  otherBuildHow: [
    "The host still refused it after a reload. Clear the cache of any proxy in front of Abide, then reload.",
    "重新加载后宿主仍然拒绝连接。请清除 Abide 前端代理的缓存，然后重新加载。",
  ],
  offline: ["The host is not answering. Reconnecting…", "宿主没有响应，正在重新连接…"],
  skip: ["Skip to content", "跳到正文"],
  missing: ["There is no page at this address", "此地址没有页面"],
});

const SecretEntryPage = later(() => import("../limits/SecretEntryPage"));

const RELOADED = "abide.reloaded";

export function App(): ReactNode {
  return (
    <QueryClientProvider client={cache}>
      <Switch>
        <Route path="/secret/:name" component={SecretEntryPage} />
        <Route component={Workbench} />
      </Switch>
    </QueryClientProvider>
  );
}

function Workbench(): ReactNode {
  const state = useSyncExternalStore(host.onState, () => host.state);
  const [path] = useLocation();
  const view = path
    .split("/", /^\/(runs|agents|skills|memory|materials|trials|evaluations)/.test(path) ? 3 : 2)
    .join("/");
  useEffect(() => host.start(), []);
  useEffect(() => {
    scrollTo(0, 0);
  }, [view]);
  useEffect(() => {
    if (state === "open") sessionStorage.removeItem(RELOADED);
    if (state === "other_build" && !sessionStorage.getItem(RELOADED)) {
      sessionStorage.setItem(RELOADED, "once");
      location.reload();
    }
  }, [state]);

  if (state === "connecting") return <Loading />;
  if (state === "other_build")
    return (
      <Gate title={t.otherBuild}>
        <p className="muted">{t.otherBuildHow}</p>
      </Gate>
    );
  if (state === "signed_out") {
    return (
      <Gate title={t.signIn}>
        <p className="muted">{t.signInHow}</p>
        <pre className="text">abide open</pre>
        <p className="muted small">{t.signInElsewhere}</p>
        <PasteLink />
      </Gate>
    );
  }
  return (
    <div className="shell">
      <a className="skip button" href="#content">
        {t.skip}
      </a>
      <Navigation />
      <main id="content" tabIndex={-1}>
        <AreaTabs />
        <Boundary
          key={view}
          fallback={(error) => (
            <div className="page">
              <Problem error={error} retry={() => location.reload()} />
            </div>
          )}
        >
          <Switch>
            <Route path="/" component={Front} />
            {areas
              .flatMap(({ entries }) => entries)
              .map(({ route, page }) => (
                <Route key={route} path={route} component={page} />
              ))}
            <Route>
              <Empty icon={Compass} title={t.missing}>
                <LinkButton to="/" label={titles.chat} />
              </Empty>
            </Route>
          </Switch>
          <Inspector />
        </Boundary>
      </main>
      {state === "offline" && (
        <div className="offline row" role="alert">
          <Spinner />
          {t.offline}
        </div>
      )}
    </div>
  );
}

/** A home with no model begins with its first run. */
function Front(): ReactNode {
  return (
    <Loaded reading={useReading("status")}>
      {({ model }) => <Redirect to={model ? "/chat" : "/welcome"} replace />}
    </Loaded>
  );
}
