import { Download, SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { DialogButton } from "../design/Dialog";
import { Empty, Loaded } from "../design/feedback";
import { CommandForm, CopyButton, Field, FileButton, SearchBox } from "../design/forms";
import { Card, Page } from "../design/layout";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { scopeOf, ScopeOptions } from "../limits/scopes";
import { Notifications } from "../push/Notifications";
import { useAddress } from "../shell/address";
import { useReading, useSnapshot } from "../wire/readings";
import type { Setting } from "../wire/schema";
import { SettingRow } from "./SettingRow";

const t = messages({
  about: ["How the home and its agents behave.", "主目录及其智能体的行为方式。"],
  search: ["Search settings", "搜索设置"],
  scope: ["Scope", "范围"],
  general: ["general", "常规"],
  export: ["Export", "导出"],
  import: ["Import", "导入"],
  file: ["Choose a file", "选择文件"],
  noMatch: ["No setting matches", "没有匹配的设置"],
  importHint: ["All of it applies, or none of it.", "要么全部生效，要么全部不生效。"],
});

export function SettingsPage(): ReactNode {
  const address = useAddress();
  const chosen = address.get("scope") ?? "home";
  const search = address.get("search") ?? "";
  const scope = scopeOf(chosen);
  const shown = ({ key, description, scopes }: Setting): boolean =>
    scopes.includes(scope === "home" ? "home" : Object.keys(scope)[0]!) &&
    `${key} ${description}`.toLowerCase().includes(search.trim().toLowerCase());
  const groupOf = ({ key }: Setting): string => (key.includes(".") ? key.split(".")[0]! : t.general);
  return (
    <Page
      title={titles.settings}
      about={t.about}
      actions={
        <>
          <DialogButton label={t.export} title={t.export}>
            {() => <Export />}
          </DialogButton>
          <DialogButton label={t.import} title={t.import}>
            {(close) => <Import onDone={close} />}
          </DialogButton>
        </>
      }
    >
      <Notifications />
      <search className="row wrap">
        <SearchBox label={t.search} value={search} onChange={(typed) => address.replace({ search: typed })} />
        <select
          aria-label={t.scope}
          value={chosen}
          onChange={({ target }) => address.replace({ scope: target.value })}
        >
          <ScopeOptions />
        </select>
      </search>
      <Loaded reading={useReading({ settings: { scope } })}>
        {({ settings }) => {
          const found = settings.filter(shown);
          if (found.length === 0)
            return (
              <Card>
                <Empty icon={SearchX} title={t.noMatch} />
              </Card>
            );
          return [...new Set(found.map(groupOf))].map((group) => (
            <Card key={chosen + group} title={group.charAt(0).toUpperCase() + group.slice(1)}>
              <div className="items">
                {found
                  .filter((setting) => groupOf(setting) === group)
                  .map((setting) => (
                    <SettingRow key={setting.key} setting={setting} scope={scope} />
                  ))}
              </div>
            </Card>
          ));
        }}
      </Loaded>
    </Page>
  );
}

function Export(): ReactNode {
  return (
    <Loaded reading={useSnapshot("settings_export")}>
      {({ toml }) => (
        <>
          <pre className="text bounded">{toml}</pre>
          <div className="row">
            <a
              className="button primary"
              download="abide.toml"
              href={`data:application/toml,${encodeURIComponent(toml)}`}
            >
              <Download />
              {words.download}
            </a>
            <CopyButton text={toml} />
          </div>
        </>
      )}
    </Loaded>
  );
}

function Import({ onDone }: { onDone(): void }): ReactNode {
  const [toml, setToml] = useState("");
  return (
    <CommandForm submit={t.import} onDone={onDone} command={() => ({ import_settings: { toml } })}>
      <Field label="TOML" hint={t.importHint}>
        <textarea
          className="mono"
          rows={10}
          required
          spellCheck={false}
          value={toml}
          onChange={({ target }) => setToml(target.value)}
        />
      </Field>
      <div>
        <FileButton label={t.file} accept=".toml" onText={setToml} />
      </div>
    </CommandForm>
  );
}
