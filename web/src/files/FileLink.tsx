import { Download, File as FileIcon } from "lucide-react";
import { use, useState, type ReactNode } from "react";
import { Link } from "wouter";
import { spelledOut } from "../content/inert";
import { words } from "../i18n/vocabulary";
import { useAddress } from "../shell/address";
import { fileUrl, InWorkspace, kindOf, nameOf, type Whose } from "./place";
import "./files.css";

/** Opens a file of the workspace over the present page. */
export function FileLink({ path, children }: { path: string; children: ReactNode }): ReactNode {
  const whose = use(InWorkspace);
  const address = useAddress();
  return whose ? (
    <Link href={address.with({ preview: path, of: whose.run ?? whose.agent ?? null })} title={path}>
      {children}
    </Link>
  ) : (
    children
  );
}

export function DownloadLink({ whose, path }: { whose: Whose; path: string }): ReactNode {
  const label = `${words.download} ${nameOf(path)}`;
  return (
    <a className="button quiet" href={fileUrl(whose, path)} download aria-label={label} title={label}>
      <Download />
    </a>
  );
}

/** A file in a chat. A picture is shown too, unless it is `bare`. */
export function FileCard({ path, bare }: { path: string; bare?: boolean }): ReactNode {
  const whose = use(InWorkspace);
  const [failed, setFailed] = useState(false);
  const name = spelledOut(nameOf(path));
  return (
    <span className="card file-card">
      {whose && !bare && !failed && kindOf(path) === "image" && (
        <img src={fileUrl(whose, path, true)} alt={name} loading="lazy" onError={() => setFailed(true)} />
      )}
      <span className="row">
        <FileIcon />
        <span className="clip grow">
          <FileLink path={path}>{name}</FileLink>
        </span>
        {whose && <DownloadLink whose={whose} path={path} />}
      </span>
    </span>
  );
}
