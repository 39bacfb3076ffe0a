import { use, type ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { Button } from "../design/buttons";
import { AddButton, Closing, DialogButton } from "../design/Dialog";
import { Check, named, TextField } from "../design/fields";
import { LocalForm } from "../design/forms";
import { FileButton } from "../files/FilePicker";
import { messages } from "../i18n/messages";
import { words } from "../i18n/vocabulary";
import type { ProgramSource } from "../wire/schema";

const t = messages({
  files: ["Files", "文件"],
  add: ["New file", "新建文件"],
  file: ["This file…", "此文件…"],
  path: ["Path", "路径"],
  pathHint: ["Inside the program's folder, such as lib/dates.ts.", "程序文件夹内的路径，例如 lib/dates.ts。"],
  entry: ["The build starts from this file", "构建从此文件开始"],
  taken: ["Another file has this path.", "已有其他文件使用此路径。"],
});

interface FileBarProps {
  source: ProgramSource;
  path: string;
  onChoice(path: string): void;
  onChange(source: ProgramSource): void;
}

export function FileBar(props: FileBarProps): ReactNode {
  const {
    source: { entry, files },
    path,
    onChoice,
  } = props;
  return (
    <>
      <div className="row wrap notes lead" role="group" aria-label={t.files}>
        {[entry, ...Object.keys(files).filter((file) => file !== entry)].map((file) => (
          <button
            key={file}
            className="quiet mono"
            aria-pressed={file === path}
            onClick={() => onChoice(file)}
          >
            {spelledOut(file)}
          </button>
        ))}
      </div>
      <AddButton quiet label={t.add}>
        <FileForm {...props} path={undefined} />
      </AddButton>
      <DialogButton className="quiet" label={t.file} title={path}>
        <FileForm {...props} />
      </DialogButton>
    </>
  );
}

/** Adds a file or, given its path, moves or removes one. */
function FileForm({
  source,
  path,
  onChoice,
  onChange,
}: Omit<FileBarProps, "path"> & { path?: string }): ReactNode {
  const close = use(Closing);
  const { [path ?? ""]: text = "", ...others } = source.files;
  const isEntry = path === source.entry;
  const put = (files: Record<string, string>, shown: string, starts?: boolean): void => {
    onChange({ entry: starts ? shown : source.entry, files });
    onChoice(shown);
    close();
  };
  const add = (content: string, name: string, starts?: boolean): void =>
    put({ ...others, [name]: content }, name, starts);
  const upload = (content: string, name: string): void =>
    add(content, Object.hasOwn(others, name) ? `new-${name}` : name);
  const remove = <Button className="danger" label={words.remove} onClick={() => put(others, source.entry)} />;
  return (
    <LocalForm
      onSubmit={(entries) => add(text, entries.text("path"), isEntry || entries.ticked("entry"))}
      beside={path ? !isEntry && remove : <FileButton label={words.upload} onText={upload} />}
    >
      <TextField
        {...named(t, "path")}
        pattern=".*\S.*"
        defaultValue={path}
        fault={(typed) => Object.hasOwn(others, typed.trim()) && t.taken}
      />
      {path && <Check label={t.entry} name="entry" defaultChecked={isEntry} disabled={isEntry} />}
    </LocalForm>
  );
}
