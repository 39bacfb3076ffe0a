import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { CopyButton, DownloadButton, LinkButton } from "../design/buttons";
import { DialogButton } from "../design/Dialog";
import { Empty, Loaded } from "../design/feedback";
import { Filter, PageSearch } from "../design/fields";
import { FormButton } from "../design/forms";
import { Card, Page } from "../design/layout";
import { Fold, Item, List } from "../design/lists";
import { FileField } from "../files/FilePicker";
import { keysOf, messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { words } from "../i18n/vocabulary";
import { scopeOf, useScopes } from "../limits/scopes";
import { Notifications } from "../push/Notifications";
import { useAddress } from "../shell/address";
import { useReading, useSnapshot } from "../wire/readings";
import type { Scope, Setting } from "../wire/schema";
import { SettingRows } from "./SettingRow";
import { groupTitles, settingDescription, settingTitle } from "./titles";

const t = messages({
  search: ["Search settings", "搜索设置"],
  scope: ["Whose settings", "设置的范围"],
  common: ["Common", "常用"],
  noMatch: ["No setting matches", "没有匹配的设置"],
  moving: ["Moving in and out", "迁入与迁出"],
  file: ["All settings as one file", "全部设置的文件"],
  export: ["Export", "导出"],
  importHint: ["All of it applies, or none of it.", "要么全部生效，要么全部不生效。"],
  agent: ["An agent from OpenClaw or Hermes", "OpenClaw 或 Hermes 中的智能体"],
  bring: ["Bring it over", "迁入"],
});

export default function SettingsPage(): ReactNode {
  const address = useAddress();
  const [chosen, search] = [address.get("scope") ?? "home", address.get("search") ?? ""];
  return (
    <Page title={titles.settings}>
      <search className="row wrap">
        <PageSearch label={t.search} />
        <Filter name="scope" label={t.scope} choices={useScopes()} />
      </search>
      <Loaded reading={useReading({ settings: { scope: scopeOf(chosen) } })}>
        {({ settings }) => (
          <Groups key={chosen} all={settings} scope={scopeOf(chosen)} search={search.trim().toLowerCase()} />
        )}
      </Loaded>
      <List title={t.moving}>
        <Item title={t.agent} actions={<LinkButton to="/welcome?step=import&only=1" label={t.bring} />} />
        <Item
          title={t.file}
          actions={
            <>
              <DialogButton label={t.export}>
                <Export />
              </DialogButton>
              <FormButton
                label={words.import}
                submit={words.import}
                command={(entries) => ({ import_settings: { toml: entries.exact("text") } })}
              >
                <FileField label="TOML" hint={t.importHint} accept=".toml" />
              </FormButton>
            </>
          }
        />
      </List>
    </Page>
  );
}

function Groups({ all, scope, search }: { all: Setting[]; scope: Scope; search: string }): ReactNode {
  const kind = scope === "home" ? scope : Object.keys(scope)[0]!;
  const fits = (it: Setting): boolean =>
    `${it.key} ${it.title} ${settingTitle(it)} ${settingDescription(it)}`.toLowerCase().includes(search);
  const own = all.filter(({ scopes }) => scopes.includes(kind));
  // A link names one setting by its key, which others' descriptions may quote.
  const named = own.filter(({ key }) => key === search && key.match(/[._]/));
  const found = named.length ? named : own.filter(fits);
  const rows = (shown: Setting[]): ReactNode => (
    <SettingRows scope={scope} keys={shown.map(({ key }) => key)} />
  );
  if (search) return <Card>{found.length ? rows(found) : <Empty icon={SearchX} title={t.noMatch} />}</Card>;
  return (
    <>
      {own.some(({ common }) => common) && (
        <Card title={t.common}>{rows(own.filter(({ common }) => common))}</Card>
      )}
      {scope === "home" && <Notifications />}
      <div className="stack tight">
        {keysOf(groupTitles).map((group) => {
          const rest = own.filter((setting) => setting.group === group && !setting.common);
          return (
            rest.length > 0 && (
              <Fold key={group} title={groupTitles[group]}>
                {rows(rest)}
              </Fold>
            )
          );
        })}
      </div>
    </>
  );
}

function Export(): ReactNode {
  return (
    <Loaded reading={useSnapshot("settings_export")}>
      {({ toml }) => (
        <>
          <pre className="text bounded" tabIndex={0}>
            {toml}
          </pre>
          <div className="row">
            <DownloadButton
              to={`data:application/toml,${encodeURIComponent(toml)}`}
              name="abide.toml"
              look="primary"
            />
            <CopyButton text={toml} />
          </div>
        </>
      )}
    </Loaded>
  );
}
