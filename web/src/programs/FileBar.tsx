import type { ReactNode } from "react";
import { spelledOut } from "../content/inert";
import { AddButton, DialogButton } from "../design/Dialog";
import { Check, TextField } from "../design/fields";
import { FileButton, LocalForm } from "../design/forms";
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
  upload: ["Upload", "上传"],
});

export function FileBar({
  source: { entry, files },
  path,
  onChoice,
  onChange,
}: {
  source: ProgramSource;
  path: string;
  onChoice(path: string): void;
  onChange(source: ProgramSource): void;
}): ReactNode {
  const { [path]: text = "", ...others } = files;
  const put = (source: ProgramSource, shown: string): void => {
    onChange(source);
    onChoice(shown);
  };
  const pathField = (taken: object, value?: string): ReactNode => (
    <TextField
      label={t.path}
      hint={t.pathHint}
      name="path"
      pattern=".*\S.*"
      defaultValue={value}
      onChange={({ target }) =>
        target.setCustomValidity(Object.hasOwn(taken, target.value.trim()) ? t.taken : "")
      }
    />
  );
  return (
    <>
      <div className="row wrap notes lead file-tabs" role="group" aria-label={t.files}>
        {[entry, ...Object.keys(files).filter((file) => file !== entry)].map((file) => (
          <button key={file} className="quiet" aria-pressed={file === path} onClick={() => onChoice(file)}>
            {spelledOut(file)}
          </button>
        ))}
      </div>
      <AddButton quiet label={t.add}>
        {(close) => {
          const add = (content: string, added: string): void => {
            put({ entry, files: { ...files, [added]: content } }, added);
            close();
          };
          return (
            <LocalForm
              onSubmit={(entries) => add("", entries.text("path"))}
              beside={
                <FileButton
                  label={t.upload}
                  accept=""
                  onText={(content, name) => add(content, Object.hasOwn(files, name) ? `new-${name}` : name)}
                />
              }
            >
              {pathField(files)}
            </LocalForm>
          );
        }}
      </AddButton>
      <DialogButton className="quiet" label={t.file} title={path}>
        {(close) => (
          <LocalForm
            onSubmit={(entries) => {
              const moved = entries.text("path");
              const starts = path === entry || entries.text("entry") !== "";
              put({ entry: starts ? moved : entry, files: { ...others, [moved]: text } }, moved);
              close();
            }}
            beside={
              path !== entry && (
                <button
                  type="button"
                  className="danger"
                  onClick={() => {
                    put({ entry, files: others }, entry);
                    close();
                  }}
                >
                  {words.remove}
                </button>
              )
            }
          >
            {pathField(others, path)}
            <Check label={t.entry} name="entry" defaultChecked={path === entry} disabled={path === entry} />
          </LocalForm>
        )}
      </DialogButton>
    </>
  );
}
