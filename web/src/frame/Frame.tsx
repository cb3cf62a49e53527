import "./frame.css";
import { t } from "@lingui/core/macro";
import { SearchX } from "lucide-react";
import { Suspense } from "react";
import { Link, Route, Switch } from "wouter";
import { NewIssue } from "../board/NewIssue";
import { Commands } from "../commands/Commands";
import { useSession } from "../sync/store";
import { Boundary } from "../ui/Boundary";
import { Empty, Loading } from "../ui/messages";
import { Page } from "../ui/Page";
import { useNarrow } from "../ui/useNarrow";
import { BottomBar, Sidebar } from "./Navigation";
import { PAGES } from "./pages";

export function Frame() {
  const narrow = useNarrow();
  return (
    <div className="frame">
      {!narrow && <Sidebar />}
      <div className="stage">
        <CurrentPage />
      </div>
      {narrow && <BottomBar />}
      <NewIssue />
      <Commands />
    </div>
  );
}

function CurrentPage() {
  const complete = useSession((session) => session.complete);
  return (
    <Switch>
      {PAGES.map(({ path, component: Content }) => (
        <Route key={path} path={path}>
          <Boundary key={path}>
            <Suspense fallback={<Loading />}>
              {/* Only the board can be drawn from the first screen. */}
              {complete || path === "/" ? <Content /> : <Loading />}
            </Suspense>
          </Boundary>
        </Route>
      ))}
      <Route component={NoSuchPage} />
    </Switch>
  );
}

function NoSuchPage() {
  return (
    <Page title={t`Not found`}>
      <Empty icon={SearchX} title={t`There is no page at this address`}>
        <Link href="/" className="button">{t`Back to the board`}</Link>
      </Empty>
    </Page>
  );
}
