import { use, useState, type ReactNode } from "react";
import { stringify } from "yaml";
import { Button, DownloadButton, LinkButton } from "../design/buttons";
import { ConfirmButton } from "../design/commands";
import { Closing, DialogButton, LinkedDialog } from "../design/Dialog";
import { Editing } from "../design/Editing";
import { Badge, Callout, Loaded, Problem } from "../design/feedback";
import { Item, List } from "../design/lists";
import { FileButton } from "../files/FilePicker";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import { Code } from "../programs/Code";
import { useStored } from "../programs/drafts";
import { useAddress } from "../shell/address";
import { sendThen, useCommand, useReading, useSnapshot } from "../wire/readings";
import { Sender, unlessTaken } from "../wire/revisions";
import type { Agent, KeptSuite, Suite } from "../wire/schema";
import { EvaluateButton } from "./EvaluateForm";

const t = messages({
  add: ["New suite", "新建用例集"],
  shipped: ["Comes with Abide", "Abide 自带"],
  cases: (n: number) => [`${n} ${n === 1 ? "case" : "cases"}`, `${n} 个用例`],
  removing: [
    "Its cases go. Past evaluations keep their results.",
    "其中的用例将被移除，以往评估的结果会保留。",
  ],
  open: ["Open a file", "打开文件"],
  replaces: (name: string) => [`This takes the place of the suite ${name}.`, `这将替换用例集 ${name}。`],
  about: [
    "A suite is a plain file of test cases, each of which says what an agent must get right.",
    "用例集是由测试用例组成的普通文件，每个用例规定智能体必须做对的一件事。",
  ],
  outdated: [
    "The suite has changed since you began these edits. Saving them replaces that change.",
    "你开始这些修改之后，用例集已有变动。保存会覆盖那些变动。",
  ],
});

const EXAMPLE: Suite = {
  name: "mine",
  cases: [{ name: "it can add", inputs: [{ say: "What is 2 + 2?" }], outcomes: [{ reply: "4" }] }],
};

/** In the address, in place of the name of the suite that is being edited. */
const NEW = "*";

export function Suites({ agent }: { agent: Agent }): ReactNode {
  const address = useAddress();
  const open = address.get("suite") ?? NEW;
  const reading = useReading({ suites: { agent: agent.id } });
  const suites = reading.data?.suites ?? [];
  const edited = suites.find((kept) => kept.agent && kept.suite.name === open)?.suite;
  const shipped = suites.flatMap((kept) => (kept.agent ? [] : kept.suite.name));
  const form = <SuiteForm agent={agent.id} edited={edited} shipped={shipped} />;
  const add = <LinkButton to={address.with({ suite: NEW })} label={t.add} />;
  return (
    <Loaded reading={reading}>
      <List title={words.suites} about={t.about} actions={add}>
        {suites.map((kept) => (
          <SuiteItem key={kept.suite.name} agent={agent} kept={kept} />
        ))}
      </List>
      <LinkedDialog wide by={["suite"]} title={edited?.name ?? t.add}>
        {open === NEW ? form : <Editing thing={{ suite: { agent: agent.id, name: open } }}>{form}</Editing>}
      </LinkedDialog>
    </Loaded>
  );
}

function SuiteItem({ agent, kept }: { agent: Agent; kept: KeptSuite }): ReactNode {
  const address = useAddress();
  const { name, cases } = kept.suite;
  const suite = { agent: agent.id, name };
  return (
    <Item
      title={name}
      marks={!kept.agent && <Badge>{t.shipped}</Badge>}
      actions={
        <>
          <DialogButton wide className="quiet" label={t.cases(cases.length)} title={name}>
            <SuiteFile suite={kept.suite} />
          </DialogButton>
          <EvaluateButton agent={agent} suite={name} />
          {kept.agent && (
            <>
              <LinkButton to={address.with({ suite: name })} label={words.edit} look="quiet" />
              <ConfirmButton command={{ remove_suite: suite }} removes={{ suite }} consequence={t.removing} />
            </>
          )}
        </>
      }
    />
  );
}

function SuiteFile({ suite }: { suite: Suite }): ReactNode {
  const [text] = useState(() => stringify(suite));
  const file = `${suite.name}.yaml`;
  return (
    <>
      <Code path={file} text={text} />
      <DownloadButton to={`data:application/yaml,${encodeURIComponent(text)}`} name={file} />
    </>
  );
}

function SuiteForm({
  agent,
  edited,
  shipped,
}: {
  agent: string;
  edited?: Suite;
  shipped: string[];
}): ReactNode {
  const close = use(Closing);
  const [first] = useState(edited ?? EXAMPLE);
  const base = stringify(first);
  // `name` is for a text that names no suite.
  const [draft, setDraft] = useStored<{ base: string; text: string; name: string }>(
    `suite.${agent}.${edited?.name ?? NEW}`,
  );
  const now = draft ?? { base, text: base, name: first.name };
  const [replacements, setReplacements] = useState(0);
  const replace = (next?: typeof now): void => {
    setDraft(next);
    setReplacements(replacements + 1);
  };
  const sending = useCommand(use(Sender));
  const { data: suite, error } = useSnapshot({ read_suite: { text: now.text, name: now.name } });
  const save = (next: Suite): void => {
    const [name, command] = [next.name.toLowerCase(), { set_suite: { agent, suite: next } }];
    sendThen(
      sending,
      name === edited?.name ? command : unlessTaken({ suite: { agent, name } }, command),
      () => (setDraft(), close()),
    );
  };
  return (
    <>
      {now.base !== base && <Callout tone="warn">{t.outdated}</Callout>}
      <div className="card">
        <Code
          key={replacements}
          path="suite.yaml"
          text={now.text}
          onChange={(text) => setDraft({ ...now, text })}
        />
      </div>
      {suite && shipped.includes(suite.name.toLowerCase()) && (
        <Callout tone="warn">{t.replaces(suite.name)}</Callout>
      )}
      <Problem error={error ?? sending.error} />
      <div className="row wrap">
        <button className="primary" disabled={!suite || sending.isPending} onClick={() => save(suite!)}>
          {words.save}
        </button>
        <FileButton
          label={t.open}
          accept=".yaml,.yml,.json"
          onText={(text, file) => replace({ base, text, name: file.replace(/\.\w+$/, "") })}
        />
        {draft && <Button className="quiet" label={words.discardEdits} onClick={() => replace()} />}
      </div>
    </>
  );
}
