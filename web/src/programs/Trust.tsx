import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { CommandButton } from "../design/commands";
import { Badge } from "../design/feedback";
import { Check, Choice, TextField } from "../design/fields";
import { FormButton } from "../design/forms";
import { keysOf, messages } from "../i18n/messages";
import { rights, words } from "../i18n/vocabulary";
import type { BoundProgram, Need } from "../wire/schema";

const t = messages({
  add: ["Trust", "信任"],
  title: (name: string) => [`Trust ${name}`, `信任 ${name}`],
  about: [
    "Trust belongs to this one revision. A replacement starts with none, and no grant stands in for it.",
    "信任只属于这一个版本。替换它的版本不会继承，授权也不能代替信任。",
  ],
  right: ["To", "允许它"],
  secret: ["Secret", "密钥"],
  policy: ["Also each later revision that I build", "同样信任我今后构建的每个版本"],
  lasting: ["Later revisions too", "含今后的版本"],
  later: ["Later revisions only", "仅今后的版本"],
});

const examples = { secret_proxy: "NAME@https://api.example.com", secret_release: "NAME", network: "*" };

const same = (a: Need) => (b: Need) => a.right === b.right && a.object === b.object;

export function Trust({ agent, program }: { agent: string; program: BoundProgram }): ReactNode {
  const { name, artifact, trusted, policy, manifest } = program;
  const offered = keysOf(examples).filter((it) => it !== "network" || manifest.kind === "provider");
  const [right, setRight] = useState(offered[0]!);
  const needs = [...trusted, ...policy.filter((need) => !trusted.some(same(need)))];
  return (
    <>
      {needs.map((need) => (
        <div key={`${need.right} ${need.object}`} className="row wrap notes">
          <span>
            {rights[need.right]} {need.object !== "*" && <code>{spelledOut(need.object)}</code>}
          </span>
          {policy.some(same(need)) && <Badge>{trusted.some(same(need)) ? t.lasting : t.later}</Badge>}
          <CommandButton
            label={words.revoke}
            className="quiet"
            command={{ trust_artifact: { agent, artifact, need, trusted: false } }}
          />
        </div>
      ))}
      <div className="row">
        {needs.length === 0 && words.none}
        <FormButton
          icon={Plus}
          className="quiet"
          label={t.add}
          title={t.title(name)}
          submit={t.add}
          command={(entries) => ({
            trust_artifact: {
              agent,
              artifact,
              need: { right, object: entries.optional("object") ?? "*" },
              trusted: true,
              policy: entries.ticked("policy"),
            },
          })}
        >
          <p className="muted">{t.about}</p>
          <Choice
            label={t.right}
            choices={offered.map((it) => [it, rights[it]])}
            value={right}
            onChange={setRight}
          />
          {right !== "network" && <TextField label={t.secret} name="object" placeholder={examples[right]} />}
          <Check label={t.policy} name="policy" />
        </FormButton>
      </div>
    </>
  );
}
