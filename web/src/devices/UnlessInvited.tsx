import { lazy, type ReactNode, Suspense } from "react";
import { useLocationProperty } from "wouter/use-browser-location";
import { Loading } from "../ui/messages";

const Join = lazy(() => import("./Join"));

/** Shows the form for joining in place of the app, while the address holds an invitation. */
export function UnlessInvited({ children }: { children: ReactNode }) {
  const code = useLocationProperty(() => new URLSearchParams(location.hash.slice(1)).get("join") ?? "");
  if (!code) return children;
  return (
    <Suspense fallback={<Loading />}>
      <Join code={code} />
    </Suspense>
  );
}
