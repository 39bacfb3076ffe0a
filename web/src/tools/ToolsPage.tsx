import type { ReactNode } from "react";
import { Page } from "../design/layout";
import { Fold } from "../design/lists";
import { messages } from "../i18n/messages";
import { titles } from "../i18n/titles";
import { useAddress } from "../shell/address";
import { SearchedCatalogue } from "./Catalogue";
import ServerQuestions from "./ServerQuestions";
import { Servers } from "./Servers";
import { Skills } from "./Skills";

const t = messages({
  about: [
    "What agents can use beyond their built-in tools. All of it passes the same permissions and budgets.",
    "内置工具之外，智能体还能使用的东西。它们同样受权限和预算约束。",
  ],
  all: ["Every tool", "全部工具"],
  allAbout: ["What an agent can reach, and whether it is allowed", "智能体能用到什么，以及是否被允许"],
});

export default function ToolsPage(): ReactNode {
  return (
    <Page title={titles.tools} about={t.about}>
      <ServerQuestions />
      <Servers />
      <Skills />
      <Fold title={t.all} about={t.allAbout} open={!!useAddress().get("search")}>
        <SearchedCatalogue />
      </Fold>
    </Page>
  );
}
